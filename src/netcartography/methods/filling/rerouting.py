"""Complete loads whose routing changes, and the counters that were never polled."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse

from netcartography.methods.conservation import Conservation
from netcartography.methods.filling.held_out import NORMAL_REACH, Completion
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.methods.tomography.gravity import even_flows
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.sparse_products import inverse_covariance

Complete = Callable[[Floats, sparse.csc_array, Bools | None], Completion]  # of loads, their routing and the real gaps

ALL_TABLES = np.ones(3, bool)
CONTEXT = 24  # samples on either side of a reroute
SHIFT_DOUBT = 0.5  # the share by which the traffic that a reroute moves may be misjudged


def complete_under_routings(
    loads: Floats, routings: Sequence[sparse.csc_array], routed_by: Ints, pairs: Ints, complete: Complete
) -> Completion:
    """Row t was routed by `routings[routed_by[t]]`, and the first routing is the usual one.

    `complete` sees only the counters with a reading. The others get a value wherever they are a sum of those.
    """
    polled, usual = ~np.isnan(loads).all(axis=0), routed_by == 0
    readings, seen_by = loads[:, polled], [routing[polled] for routing in routings]
    only_rerouted = np.isnan(readings[usual]).all(axis=0)
    overall = complete(np.where(usual[:, None] | only_rerouted, readings, np.nan), seen_by[0], np.isnan(readings))
    tables = np.full((3, *loads.shape), np.nan)
    tables[:, :, polled] = overall.loads, overall.low, overall.high
    for number, routing in enumerate(routings):
        rows = routed_by == number
        if number:
            tables[np.ix_(ALL_TABLES, rows, polled)] = _complete_rerouted(
                readings, rows, overall.loads, seen_by[0], seen_by[number], pairs, complete
            )
        if not polled.all():
            known = tables[np.ix_(ALL_TABLES, rows, polled)]
            tables[np.ix_(ALL_TABLES, rows, ~polled)] = _sums_of_polled(known, seen_by[number], routing[~polled])
    return replace(overall, loads=tables[0], low=tables[1], high=tables[2])


def _complete_rerouted(
    readings: Floats,
    rows: Bools,
    usual_loads: Floats,
    usual: sparse.csc_array,
    rerouted: sparse.csc_array,
    pairs: Ints,
    complete: Complete,
) -> Floats:
    """A reroute is too short to learn from, so the samples around it are rewritten as if they had been rerouted too."""
    lost, usual_loads = np.isnan(readings[rows]), complete_with_interpolation(usual_loads)
    if not lost.any() or not usual.nnz:
        return np.stack([np.where(lost, usual_loads[rows], readings[rows])] * 3)
    near = ndimage.maximum_filter1d(rows, 2 * CONTEXT + 1)
    unit = usual_loads[near].mean() or 1.0
    around = usual_loads[near] / unit
    noise = (0.01 * around.mean(axis=0)) ** 2 + 1e-10
    flows, moved = even_flows(usual, around.mean(axis=0), pairs, noise), rerouted - usual
    gain = inverse_covariance(usual, flows, noise) @ ((usual * flows) @ moved.T).toarray()
    shift = (moved @ flows + (around - usual @ flows) @ gain) * unit
    carrying, inside = rerouted.sum(axis=1) > 0, rows[near]
    context = np.maximum(usual_loads[near] + shift, 0) * carrying
    result = complete(np.where(inside[:, None], readings[near], context), rerouted, None)
    filled, margin = result.loads[inside], (result.high - result.loads)[inside]
    margin = np.hypot(margin, SHIFT_DOUBT * shift[inside] * lost.all(axis=0))
    tables = np.stack([filled, np.maximum(filled - margin, 0), filled + margin])
    return np.where(lost & ~carrying, 0, tables)


def _sums_of_polled(tables: Floats, polled: sparse.csc_array, others: sparse.csc_array) -> Floats:
    """`tables` are the loads of the polled counters and the ends of their ranges."""
    loads, gap_variance = tables[0], ((tables[2] - tables[0]) / NORMAL_REACH) ** 2
    conservation, level = Conservation.of(polled), loads.mean(axis=0) + 1e-6 * (loads.mean() or 1)
    variance = gap_variance + (conservation.noise(loads, level) * loads) ** 2
    weights, determined = conservation.express(others, variance.mean(axis=0))
    sums, margin = np.maximum(loads @ weights, 0), NORMAL_REACH * np.sqrt(variance @ weights**2)
    return np.where(determined, [sums, np.maximum(sums - margin, 0), sums + margin], np.nan)
