"""How much each flow fluctuates, from how the counters fluctuate together.

Independent flows with variances v give the counters the covariance R·diag(v)·Rᵀ. That has far more entries than
there are counters, so it identifies v where the loads cannot identify the flows (Vardi 1996; Cao and others 2000).
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from netcartography.methods.tomography.bursts import find_bursts
from netcartography.methods.tomography.nearest import scaled_to_loads
from netcartography.methods.tomography.problem import Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.sparse_products import inverse_covariance, quadratic_diagonal

ROUNDS, STEPS = 3, 3
WINDOW_STEPS = 3
MOST_PATTERNS, COUNTERS_PER_PATTERN = 3, 12
# The pull towards a variance in proportion to the flow's size, in samples' worth of evidence and as a share of all of
# it. The share allows for flows that are not quite independent, which no length of history mends.
PRIOR_SAMPLES, PRIOR_SHARE = 0.5, 0.001
WILD_DEVIATIONS, WILD_SPARED = 2.3, 1.2
BURST_DEVIATIONS, BURST_SPARED, BASELINE_HOURS = 3.0, 0.5, 5


@dataclass(frozen=True, eq=False)
class Fluctuations:
    """The `changes` of the counters around the `rows`, and the `variance` of the `sources` that cause them.

    The sources are the flows, then a few patterns that many flows follow together.
    """

    changes: Floats
    rows: Floats
    sources: sparse.csc_array
    variance: Floats
    noise: Floats
    flows: int

    @classmethod
    def learn(cls, problem: Problem, loads: Floats, sizes: Floats, span: int) -> "Fluctuations":
        """Of changes between means of `span` samples. With too little history, the result follows the `sizes`."""
        changes, rows = _changes(problem, loads, span)
        if len(changes) < 2 or not changes.any():
            return cls(changes[:0], rows[:0], problem.routing, sizes * 1e-3, problem.level, len(sizes))
        typical = np.abs(changes).mean(axis=0) + 1e-4 * problem.level
        noise = (problem.conservation.noise(changes, problem.level) * problem.level) ** 2
        patterns = _common_patterns(changes / typical) * typical[:, None]
        sources = sparse.hstack([problem.routing, sparse.csc_array(patterns)], format="csc")
        expected = scaled_to_loads(problem.routing**2, typical**2, sizes)
        variance = expected = np.append(expected, [0.1] * patterns.shape[1])
        tamed, pull = changes, PRIOR_SAMPLES + PRIOR_SHARE * len(changes)
        for step in range(ROUNDS * STEPS):
            precision = inverse_covariance(sources, variance, noise)
            if step % STEPS == 1:
                # One wild change of a flow would inflate the variance of every flow that shares its counters.
                wild = find_bursts(problem.routing, precision, changes, WILD_DEVIATIONS, WILD_SPARED)
                tamed = changes - (wild @ problem.routing.T).toarray()
            surprise, seen = _evidence(sources, tamed, np.ones(len(changes)), variance, precision)
            expected = expected * np.exp(np.average(np.log(variance / expected), weights=seen))
            likeliest = variance * np.maximum(surprise / seen, 1e-9)
            variance = expected * (likeliest / expected) ** (seen / (seen + pull))
        return cls(tamed, rows, sources, variance, noise, len(sizes))

    @property
    def overall(self) -> Floats:
        return self.variance[: self.flows]

    def by_window(self, problem: Problem) -> Floats:
        """Each flow's variance in each window, shape (windows, flows)."""
        variances = np.tile(self.variance, (len(problem.centres), 1))
        for variance, weights in zip(variances, problem.window_weights(self.rows), strict=True):
            for _ in range(WINDOW_STEPS if weights.any() else 0):
                precision, inside = inverse_covariance(self.sources, variance, self.noise), weights > 0
                surprise, seen = _evidence(self.sources, self.changes[inside], weights[inside], variance, precision)
                variance[:] = (variance * surprise + PRIOR_SAMPLES * self.variance) / (seen + PRIOR_SAMPLES)
        return variances[:, : self.flows]

    def bursts(self, problem: Problem) -> sparse.csr_array:
        """What single flows add for a while to the running median of the loads. Shape (samples, flows)."""
        rows, excess = np.flatnonzero(problem.usual), np.zeros_like(problem.loads)
        if not len(self.changes):
            return sparse.csr_array((len(excess), self.flows))
        width = min(int(BASELINE_HOURS * problem.per_day / 24), len(rows)) | 1
        for counter, shares in enumerate((problem.loads / problem.profile)[rows].T):
            excess[rows, counter] = shares - ndimage.median_filter(shares, width)
        # Medians do not add up, so they break the sums between counters.
        noise = self.noise + (0.2 * np.median(np.abs(excess[rows]), axis=0)) ** 2
        precision = inverse_covariance(problem.routing, 2 * self.overall, noise)
        surprise = np.median(np.einsum("tc,tc->t", excess[rows] @ precision, excess[rows])) / len(noise)
        found = find_bursts(problem.routing, precision / max(surprise, 0.1), excess, BURST_DEVIATIONS, BURST_SPARED, 0)
        return sparse.csr_array(found * problem.profile)


def _changes(problem: Problem, loads: Floats, span: int) -> tuple[Floats, Floats]:
    """Differences between neighbouring means of `span` samples under the usual routing, and their middles."""
    first = np.arange(0, len(loads) - 2 * span + 1, max(span // 2, 1))
    rerouted = np.append(0, np.cumsum(~problem.usual))
    first = first[rerouted[first + 2 * span] == rerouted[first]]
    total = np.pad(np.cumsum(loads / problem.profile, axis=0), ((1, 0), (0, 0)))
    return (total[first + 2 * span] - 2 * total[first + span] + total[first]) / span, first + span - 0.5


def _common_patterns(changes: Floats) -> Floats:
    """Flows that move together would pass for one large flow, unless a source of their own accounts for them."""
    tamed = changes / np.sqrt((changes**2).mean(axis=1, keepdims=True) + 0.5)
    return np.linalg.eigh(tamed.T @ tamed)[1][:, ::-1][
        :, : min(changes.shape[1] // COUNTERS_PER_PATTERN, MOST_PATTERNS)
    ]


def _evidence(
    sources: sparse.csc_array, changes: Floats, weights: Floats, variance: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Each source's summed squared estimate over its variance, and how many samples' worth of it the counters saw.

    Their ratio is MacKay's fixed-point step towards the most likely variance.
    """
    scores = changes @ precision * np.sqrt(weights)[:, None]
    surprise = variance * np.maximum(quadratic_diagonal(sources, scores.T @ scores), 0)
    return surprise, weights.sum() * np.clip(variance * quadratic_diagonal(sources, precision), 1e-12, 1)
