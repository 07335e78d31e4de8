"""What to expect of each flow before a sample's counters are read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.interpolation import complete_with_interpolation, distance_to_reading
from netcartography.methods.tomography.nearest import POWER, nearest_flows, scaled_to_loads
from netcartography.methods.tomography.problem import Problem
from netcartography.methods.tomography.restlessness import flow_variances
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.sparse_products import inverse_covariance

# A flow's size goes as these powers of its deviation from sample to sample, from hour to hour, and of gravity.
SAMPLE_POWER, HOUR_POWER, GRAVITY_POWER = 0.8, 0.45, 0.15
FITFUL_POWER = 0.3  # a flow that is restless only at times is smaller than its deviation suggests
LOCAL_POWER = 0.55  # the part of a window's unusual restlessness that is taken for unusual size
FLUCTUATION_WEIGHT = 0.4  # of a flow's restlessness, against its size, in sharing out a sample's misfit
EVEN_SAMPLES = 40  # a history this short counts for no more than the gravity model
DOUBT_SHARE = 0.35  # of the correction that the counters force, for a range that holds 90% on measured flows
LEAST_DOUBT, GRAVITY_DOUBT = 0.25, 0.6  # as a share of the larger flows: with a long history, and with none
SMALLEST = 1e-9


@dataclass(frozen=True, eq=False)
class Prior:
    """`mean(rows)` has a row per flow. The others have a row per window.

    A sample's flows stray from the mean with variances in proportion to `variance`. `doubt` is the variance of the
    error in the mean itself, which no sample's misfit shows.
    """

    mean: Callable[[Ints], Floats]
    variance: Floats
    doubt: Floats


def restless_prior(problem: Problem) -> Prior:
    """Large flows fluctuate more, so the fluctuations say which flows are large. The mean loads correct the rest."""
    even = even_flows(problem.routing, problem.level, problem.pairs, problem.noise_variance(problem.level))
    by_sample = flow_variances(problem, even, 1)
    by_hour = flow_variances(problem, even, max(min(round(problem.per_day / 24), len(problem.loads) // 12), 2))
    deviation = np.log(by_sample) / 2
    restless = SAMPLE_POWER * deviation + HOUR_POWER * np.log(by_hour) / 2
    usual = restless.mean(axis=0) - FITFUL_POWER * (np.log(by_sample.mean(axis=0)) / 2 - deviation.mean(axis=0))
    # The law is least sure for unsteady flows, and for long ones, whose variance many others mask.
    freedom = np.sqrt((deviation.std(axis=0) + 0.1) * np.maximum(problem.routing.sum(axis=0), 1))
    known, trust = _measured_series(problem), 1 / (1 + (EVEN_SAMPLES / problem.usual.sum()) ** 2)

    sizes = even
    for _ in range(2):
        shape = np.exp(usual - usual.max()) * gravity(sizes, problem.pairs) ** GRAVITY_POWER
        expected, sizes = _settle(problem, known, shape**trust * even ** (1 - trust), freedom, np.ones(len(known)))
    swing = np.exp(trust * LOCAL_POWER * (restless - restless.mean(axis=0)))
    windows = zip(sizes * swing / swing.mean(axis=0), problem.window_weights(np.arange(len(known))), strict=True)
    local = np.array([_settle(problem, known, shape, freedom, weights)[1] for shape, weights in windows])

    def mean(rows: Ints) -> Floats:
        flows = local.T @ (problem.window_weights(rows) * problem.profile[rows].T)
        flows[problem.measured_flows] = known[rows].T
        return flows

    doubt = _doubt(problem, expected, sizes, trust) * local**POWER
    doubt[:, problem.measured_flows] = 0
    return Prior(mean, by_hour**FLUCTUATION_WEIGHT * local ** (POWER * (1 - FLUCTUATION_WEIGHT)), doubt)


def _settle(problem: Problem, known: Floats, shape: Floats, freedom: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Flows of this shape, scaled to a weighted mean of the loads; and the nearest flows that explain that mean."""
    weights = (weights + 1e-6 / len(weights)) * problem.usual
    weights = weights / (weights @ problem.profile)
    loads, expected = weights @ problem.loads, np.zeros(len(shape))
    expected[problem.measured_flows] = np.maximum(weights @ known, SMALLEST)
    free, flows = expected == 0, expected.copy()
    routing, rest = problem.routing[:, free], np.maximum(loads - problem.routing @ expected, 1e-3 * loads + SMALLEST)
    if routing.nnz:
        expected[free] = np.maximum(scaled_to_loads(routing, rest, shape[free]), SMALLEST)
        flows[free] = nearest_flows(routing, rest, expected[free], problem.noise_variance(loads), freedom[free])
    else:
        expected[free] = flows[free] = flows[~free].mean()
    return expected, flows


def _doubt(problem: Problem, expected: Floats, sizes: Floats, trust: float) -> float:
    """The prior is taken to be as wrong where the counters cannot see as where they can.

    The result, times a power of a flow's size, is the variance of its mean. Gravity used up some of the directions
    that the counters see.
    """
    directions = len(problem.level) - problem.conservation.laws.shape[1]
    directions = max(directions - problem.pairs.max() - 1, directions / 3)
    correction = ((sizes - expected) ** 2 / np.sqrt(sizes * expected) ** POWER).sum() / directions
    least = trust * LEAST_DOUBT + (1 - trust) * GRAVITY_DOUBT
    return max(DOUBT_SHARE * correction, least**2 * (sizes**2).sum() / (sizes**POWER).sum())


def gravity_prior(problem: Problem) -> Prior:
    """Each flow is in proportion to all that its source sends and all that its target receives.

    Where no edge counter gives such a total, it is the least-squares estimate from the other counters.
    """
    routing, noise = problem.routing, problem.noise_variance(problem.level)
    sizes = even_flows(routing, problem.level, problem.pairs, noise)
    routers, flows = problem.pairs.max() + 1, np.arange(len(sizes))
    ends = sparse.vstack(
        [sparse.csr_array((np.ones(len(flows)), (end, flows)), (routers, len(flows))) for end in problem.pairs.T]
    )
    totals = np.empty((len(problem.loads), 2 * routers))
    for number, rerouted in enumerate(problem.routings):
        rows, profile = problem.routed_by == number, problem.profile[problem.routed_by == number]
        gain = inverse_covariance(rerouted, sizes, noise) @ ((rerouted * sizes) @ ends.T).toarray()
        totals[rows] = profile * (ends @ sizes) + (problem.loads[rows] - profile * (rerouted @ sizes)) @ gain
    totals = np.maximum(totals, 0)
    known = _measured_series(problem)

    def mean(rows: Ints) -> Floats:
        sent, received = totals[rows, :routers].T, totals[rows, routers:].T
        products = sent[problem.pairs[:, 0]] * received[problem.pairs[:, 1]]
        products *= sent.sum(axis=0) / np.maximum(products.sum(axis=0), 1e-300)
        products[problem.measured_flows] = known[rows].T
        return products

    variance = np.tile(gravity(sizes, problem.pairs), (len(problem.centres), 1))
    return Prior(mean, variance, np.zeros_like(variance))


def gravity(flows: Floats, pairs: Ints) -> Floats:
    """The gravity model with about the same totals at each router."""
    source, target = pairs.T
    products = np.bincount(source, flows)[source] * np.bincount(target, flows)[target]
    return np.maximum(products * flows.sum() / products.sum(), SMALLEST)


def even_flows(routing: sparse.csc_array, loads: Floats, pairs: Ints, noise: Floats) -> Floats:
    """Positive flows that explain one set of loads and are otherwise as near to a gravity model as can be."""
    loads, flows = np.maximum(loads, SMALLEST), np.ones(len(pairs))
    seen = routing.sum(axis=0)
    for _ in range(20):
        ratio = np.log(loads / np.maximum(routing @ flows, SMALLEST))
        flows = gravity(flows * np.exp(routing.T @ ratio / np.where(seen > 0, seen, 1)), pairs)
    return nearest_flows(routing, loads, flows, noise)


def _measured_series(problem: Problem) -> Floats:
    """Bridge short gaps in the measured flows. Deep inside a long one, a flow keeps its usual share of all traffic."""
    share = problem.measured / problem.profile
    if not share.size:
        return share
    nearness = np.exp(-distance_to_reading(share) / (problem.per_day / 4))
    return (
        nearness * complete_with_interpolation(share) + (1 - nearness) * np.nanmean(share, axis=0)
    ) * problem.profile
