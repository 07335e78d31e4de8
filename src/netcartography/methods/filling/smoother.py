"""Complete link loads with a Kalman smoother whose sources are the flows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from netcartography.methods.filling.glitches import find_glitches
from netcartography.methods.filling.held_out import Completion, calibrated, choose_held_out, usual_steps
from netcartography.methods.filling.learning import Posterior, learn_and_smooth
from netcartography.methods.filling.neighbourhoods import leading_flows, neighbourhoods
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.validation import RoutingLike, checked_routing, checked_training_data, require_positive

LARGEST_EXACT = 160
GROUP_SIZE, LEAN_GROUP_SIZE, LEAN_FROM = 64, 48, 320  # counters
MOST_FLOWS = 1500
FEWEST_PASSES, MOST_PASSES = 2, 7
SPARE_WORK = 3.5e7  # samples × counters², summed over the groups, for the passes beyond the fewest
MOST_THREADS = 4


def complete_with_smoother(
    data: ArrayLike, routing: RoutingLike | None = None, *, samples_per_day: float = 288, gaps: Bools | None = None
) -> Completion:
    """Fill the gaps of every column that has a reading, with 90% ranges and the error on held-out readings.

    Each flow follows a slow random walk plus one-sample spikes, on top of what repeats daily or hourly. The variance
    of each is learned for every sample, so a burst that some counters saw is put on the lost counters of its path.
    `gaps` marks the cells to fill, if not all that are NaN; the others may stay NaN.
    """
    loads = checked_training_data(data)
    require_positive(samples_per_day=samples_per_day)
    polled = ~np.isnan(loads).all(axis=0)
    matrix = None if routing is None else checked_routing(routing, loads.shape[1])[polled]
    gaps, glitches = np.isnan(loads) if gaps is None else gaps, find_glitches(loads, routed=routing is not None)
    trusted, wanted = np.where(glitches, np.nan, loads), gaps[:, polled].sum(axis=0) > 0
    held_out = choose_held_out(trusted, gaps)
    mean, variance, noise = np.full((3, *loads.shape), np.nan)
    if wanted.any():
        posterior = _smooth_polled(trusted[:, polled], held_out[:, polled], wanted, matrix, samples_per_day)
        mean[:, polled], variance[:, polled], noise[:, polled] = posterior.mean, posterior.variance, posterior.noise
    return calibrated(loads, held_out, mean, variance, noise)


@dataclass(frozen=True, eq=False)
class _Flows:
    """The routing in units of each counter's usual step, and a first guess at the variance of each flow's steps."""

    routing: sparse.csc_array
    variance: Floats

    def of(self, counters: Ints) -> tuple[Floats, Floats]:
        routing = self.routing[counters]
        if len(counters) < self.routing.shape[0] or routing.shape[1] > MOST_FLOWS:
            flows, variance = leading_flows(routing, self.variance)
        else:
            flows, variance = routing.toarray(), self.variance
        lengths = np.linalg.norm(flows, axis=0)
        flows, variance = flows[:, lengths > 0] / lengths[lengths > 0], (variance * lengths**2)[lengths > 0]
        return flows, _matched_variance(flows, variance)


def _smooth_polled(
    loads: Floats, held_out: Bools, wanted: Bools, routing: sparse.csc_array | None, per_day: float
) -> Posterior:
    unit = usual_steps(loads)
    scaled, (times, size) = loads / unit, loads.shape
    flows = None
    if routing is not None and routing.nnz:
        in_steps = sparse.csc_array(sparse.diags_array(unit.mean() / unit) @ routing)
        flows = _Flows(in_steps, _matched_variance(in_steps, np.ones(routing.shape[1])))
    groups = [np.arange(size)]
    if size > LARGEST_EXACT:
        groups = neighbourhoods(
            _step_covariance(scaled, flows), wanted, GROUP_SIZE if size < LEAN_FROM else LEAN_GROUP_SIZE
        )
    passes = min(FEWEST_PASSES + int(SPARE_WORK / (times * sum(len(group) ** 2 for group in groups))), MOST_PASSES)

    def smooth_group(group: Ints) -> Posterior:
        shapes, variance = flows.of(group) if flows else (None, None)
        return learn_and_smooth(scaled[:, group], held_out[:, group], shapes, variance, per_day, passes)

    # Matrices this small gain nothing from threads inside BLAS, so its threads go to the groups.
    threads = min([MOST_THREADS, *(pool["num_threads"] for pool in threadpool_info())])
    weight, mean, noise = np.zeros((3, times, size))
    variance = np.full((times, size), np.inf)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for group, posterior in zip(groups, pool.map(smooth_group, groups), strict=True):
            # Groups share readings, so their estimates are far from independent: the surest one dominates.
            sureness = (posterior.variance + 1e-9) ** -2
            weight[:, group] += sureness
            mean[:, group] += sureness * posterior.mean
            noise[:, group] += sureness * posterior.noise
            variance[:, group] = np.minimum(variance[:, group], posterior.variance)
    weight[weight == 0] = np.nan
    return Posterior(mean / weight * unit, variance * unit**2, noise / weight * unit**2)


def _matched_variance(flows: Floats | sparse.csc_array, variance: Floats) -> Floats:
    """Scale the flows' variances until each counter's steps have about the variance of its unit."""
    squares = flows**2
    reach = np.maximum(squares.sum(axis=0), 1e-300)
    for _ in range(30):
        variance = variance * ((1.5 / np.maximum(squares @ variance, 1e-12)) @ squares) / reach
    return variance


def _step_covariance(scaled: Floats, flows: _Flows | None) -> Floats:
    if flows:
        covariance = ((flows.routing * flows.variance) @ flows.routing.T).toarray()
        return covariance + 0.03 * np.eye(len(covariance))
    steps = np.clip(np.diff(complete_with_interpolation(scaled), axis=0), -5, 5)
    return steps.T @ steps / len(steps) + (0.03 + steps.shape[1] / len(steps)) * np.eye(steps.shape[1])
