"""What to expect of each flow before a sample's counters are read: large flows fluctuate more."""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.tomography.gravity import even_flows, gravity
from netcartography.methods.tomography.nearest import POWER, SMALLEST, nearest_flows, scaled_to_loads
from netcartography.methods.tomography.problem import Prior, Problem
from netcartography.methods.tomography.restlessness import Fluctuations
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.sparse_products import inverse_covariance

SPANS = 1, 4, 16  # samples over which fluctuations are measured
# A flow's size goes as a power of its deviation over those spans, times a power of gravity. Networks differ in the
# first, so it is fitted to the mean loads, about which the law is taken to scatter by this share of the larger flows.
USUAL_POWER, POWER_DOUBT, SCATTER = 1.2, 0.25, 0.3
GRAVITY_POWER = 0.15
LOCAL_POWERS = 0.5, 0.25, 0.0  # for each span, how much of a window's unusual deviation is taken for unusual size
FLUCTUATION_WEIGHT = 0.4  # of a flow's restlessness, against its size, in sharing out a sample's misfit
EVEN_SAMPLES = 40  # a history this short counts for no more than the gravity model
DOUBT_SHARE = 0.35  # of the correction that the counters force, for a range that holds 90% on measured flows
# As a share of the larger flows: with a long history and a counter to each flow, and with no history. The first grows
# as a power of the flows to a counter, since their variances become harder to tell apart.
LEAST_DOUBT, CROWDING_POWER, GRAVITY_DOUBT = 0.21, 0.4, 0.6
LEAST_CALM = 0.05  # the share of a load that is left when its bursts are taken out


def restless_prior(problem: Problem) -> Prior:
    """The fluctuations say which flows are large, and the mean loads correct the rest.

    Bursts say little about a flow's usual size, so they are taken out first and put back last.
    """
    even = even_flows(problem.routing, problem.level, problem.pairs, problem.noise_variance(problem.level))
    by_sample = Fluctuations.learn(problem, problem.loads, even, 1)
    bursts = by_sample.bursts(problem)
    calm = _Calm(
        problem,
        np.maximum(problem.loads - (bursts @ problem.routing.T).toarray(), LEAST_CALM * problem.loads),
        np.maximum(problem.known - bursts[:, problem.measured_flows].toarray(), LEAST_CALM * problem.known),
    )
    spans = [max(min(span, len(calm.loads) // 12), 1) for span in SPANS]

    # The law is least sure for long flows, whose variance many others mask, and for unsteady ones.
    freedom = np.sqrt(np.maximum(problem.routing.sum(axis=0), 1))
    longer = [Fluctuations.learn(problem, calm.loads, even, span).overall for span in spans[1:]]
    overall = np.log([by_sample.overall, *longer]) / 2
    _, sizes = calm.sizes(overall.mean(axis=0), even, even, freedom)
    deviation = np.log([Fluctuations.learn(problem, calm.loads, sizes, span).by_window(problem) for span in spans]) / 2
    freedom *= (deviation[0].std(axis=0) + 0.1) ** 0.75
    expected, sizes = calm.sizes(deviation.mean(axis=(0, 1)), sizes, even, freedom)

    swing = np.exp(calm.trust * np.tensordot(LOCAL_POWERS, deviation - deviation.mean(axis=1, keepdims=True), 1))
    weights = problem.window_weights(np.arange(len(calm.loads)))
    windows = zip(sizes * swing / swing.mean(axis=0), weights, strict=True)
    local = np.array([calm.settle(shape, freedom, window)[1] for shape, window in windows])

    def mean(rows: Ints) -> Floats:
        flows = local.T @ (problem.window_weights(rows) * problem.profile[rows].T) + bursts[rows].T
        flows[problem.measured_flows] += problem.freshness[rows].T * (
            problem.known[rows].T - flows[problem.measured_flows]
        )
        return flows

    doubt = _doubt(problem, expected, sizes, calm.trust) * local**POWER
    doubt[:, problem.measured_flows] *= weights @ (1 - problem.freshness) / weights.sum(axis=1, keepdims=True)
    variance = np.exp(2 * FLUCTUATION_WEIGHT * deviation[1]) * local ** (POWER * (1 - FLUCTUATION_WEIGHT))
    return Prior(mean, variance, doubt)


@dataclass(frozen=True, eq=False)
class _Calm:
    """The problem's `loads` and `known` flows without their bursts."""

    problem: Problem
    loads: Floats
    known: Floats

    @property
    def trust(self) -> float:
        return 1 / (1 + (EVEN_SAMPLES / self.problem.usual.sum()) ** 2)

    def sizes(self, log_deviation: Floats, sizes: Floats, even: Floats, freedom: Floats) -> tuple[Floats, Floats]:
        """Improve on `sizes`: what the law expects of each flow, and the nearest flows that explain the mean loads."""
        power = USUAL_POWER
        for step in range(3):
            attraction = GRAVITY_POWER * np.log(gravity(sizes, self.problem.pairs))
            if step:
                power = _fitted_power(self.problem, log_deviation, np.log(sizes) - attraction, sizes, freedom)
            law = power * log_deviation + attraction
            shape = np.exp(self.trust * (law - law.max())) * even ** (1 - self.trust)
            expected, sizes = self.settle(shape, freedom, np.ones(len(self.loads)))
        return expected, sizes

    def settle(self, shape: Floats, freedom: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Flows of this shape, scaled to a weighted mean of the loads; and the nearest flows that explain that mean."""
        problem = self.problem
        weights = (weights + 1e-6 / len(weights)) * problem.usual
        staleness = 1.001 - np.average(problem.freshness, axis=0, weights=weights)
        weights = weights / (weights @ problem.profile)
        loads, expected = weights @ self.loads, np.zeros(len(shape))
        expected[problem.measured_flows] = np.maximum(weights @ self.known, SMALLEST)
        free, freedom = expected == 0, freedom.copy()
        freedom[problem.measured_flows] *= staleness
        carried = problem.routing @ expected
        rest = np.maximum(loads - carried, 1e-3 * loads + SMALLEST)
        if (routing := problem.routing[:, free]).nnz:
            expected[free] = np.maximum(scaled_to_loads(routing, rest, shape[free]), SMALLEST)
        else:
            expected[free] = expected[~free].mean()
        return expected, nearest_flows(
            problem.routing, carried + rest, expected, problem.noise_variance(loads), freedom
        )


def _fitted_power(problem: Problem, log_deviation: Floats, log_size: Floats, sizes: Floats, freedom: Floats) -> float:
    """The slope of `log_size` on `log_deviation`, by least squares on only what the counters see of them."""
    variance = freedom * sizes**POWER
    variance *= SCATTER**2 * (sizes**2).sum() / variance.sum()
    precision = inverse_covariance(problem.routing, variance, problem.noise_variance(problem.level))
    terms = np.column_stack([log_deviation, np.ones(len(sizes)), log_size - USUAL_POWER * log_deviation])
    seen = problem.routing @ (sizes[:, None] * terms)
    normal = seen[:, :2].T @ precision @ seen
    return USUAL_POWER + np.linalg.solve(normal[:, :2] + np.diag([POWER_DOUBT**-2, 1e-4]), normal[:, 2])[0]


def _doubt(problem: Problem, expected: Floats, sizes: Floats, trust: float) -> float:
    """The prior is taken to be as wrong where the counters cannot see as where they can.

    The result, times a power of a flow's size, is the variance of its mean. Gravity used up some of the directions
    that the counters see.
    """
    directions = len(problem.level) - problem.conservation.laws.shape[1]
    least = min(LEAST_DOUBT * (len(sizes) / max(directions, 1)) ** CROWDING_POWER, GRAVITY_DOUBT)
    directions = max(directions - problem.pairs.max() - 1, directions / 3)
    correction = ((sizes - expected) ** 2 / np.sqrt(sizes * expected) ** POWER).sum() / directions
    least = trust * least + (1 - trust) * GRAVITY_DOUBT
    return max(DOUBT_SHARE * correction, least**2 * (sizes**2).sum() / (sizes**POWER).sum())
