"""The inner loops of entropy-penalised least squares."""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Floats, Ints


@njit(cache=True)
def fit_nearly_independent_flows(
    loads: Floats,
    rows: tuple[Ints, Ints, Floats],
    pairs: Ints,
    weight: float,
    flows: Floats,
    gravity: Floats,
    tolerance: float,
    max_sweeps: int,
) -> tuple[int, float]:
    """Lower ½‖y − SRz‖² + weight·KL(z ‖ g) over the flows z and the gravity model g, in place, from z = g.

    A negative load is a missing one. `rows` is R as CSR.
    With g fixed the optimum is z = g·exp(Rᵀu), where weight·u is the residual; with z fixed, g
    has z's totals per source and per target. Returns the number of sweeps over u, and the share of all traffic that
    the last step moved.
    """
    prices = np.zeros(len(loads))
    before = np.empty_like(flows)
    moved = shifted = 1.0
    for sweep in range(max_sweeps):
        before[:] = flows
        _sweep_prices(loads, rows, weight, prices, flows)
        moved = np.abs(flows - before).sum() / max(flows.sum(), weight)
        # Moving g before z has settled makes the two spiral outwards.
        if moved <= 0.03 * max(shifted, tolerance):
            before[:] = flows
            _match_totals(pairs, flows, gravity)
            shifted = np.abs(flows - before).sum() / max(flows.sum(), weight)
            if max(moved, shifted) <= tolerance:
                return sweep + 1, max(moved, shifted)
    return max_sweeps, max(moved, shifted)


@njit(cache=True, fastmath=True)
def _sweep_prices(loads: Floats, rows: tuple[Ints, Ints, Floats], weight: float, prices: Floats, flows: Floats) -> None:
    """A Newton step in each observed link's u."""
    starts, members, shares = rows
    for link in range(len(loads)):
        if loads[link] < 0:
            continue
        load = slope = largest = 0.0
        for entry in range(starts[link], starts[link + 1]):
            carried = shares[entry] * flows[members[entry]]
            load, slope, largest = load + carried, slope + shares[entry] * carried, max(largest, shares[entry])
        step = (loads[link] - load - weight * prices[link]) / (slope + weight)
        step /= max(1.0, abs(step) * largest)  # the full step overshoots on an exponential
        prices[link] += step
        half = np.exp(step / 2)  # most shares are 1 or ½
        for entry in range(starts[link], starts[link + 1]):
            share = shares[entry]
            flows[members[entry]] *= half * half if share == 1 else half if share == 0.5 else np.exp(share * step)


@njit(cache=True)
def _match_totals(pairs: Ints, flows: Floats, gravity: Floats) -> None:
    """One round of proportional fitting of g to z. Then z follows g, as u is unchanged."""
    factors = np.ones(len(flows))
    totals = np.empty((2, pairs.max() + 1))
    for end in range(2):
        totals[:] = 1e-300
        for flow in range(len(flows)):
            totals[0, pairs[flow, end]] += flows[flow]
            totals[1, pairs[flow, end]] += gravity[flow] * factors[flow]
        totals[0] /= totals[1]
        for flow in range(len(flows)):
            factors[flow] *= totals[0, pairs[flow, end]]
    gravity *= factors
    flows *= factors
