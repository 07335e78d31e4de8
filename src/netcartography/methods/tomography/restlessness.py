"""How much each flow fluctuates, from how the counters fluctuate together.

Independent flows with variances v give the counters the covariance R·diag(v)·Rᵀ. That has far more entries than
there are counters, so it identifies v where the loads cannot identify the flows (Vardi 1996; Cao and others 2000).
"""

import numpy as np
from scipy import sparse

from netcartography.methods.tomography.nearest import POWER, scaled_to_loads
from netcartography.methods.tomography.problem import Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.sparse_products import inverse_covariance, quadratic_diagonal

OVERALL_STEPS = 14
WINDOW_STEPS = 4
MOST_PATTERNS, COUNTERS_PER_PATTERN = 5, 12
TAIL = 0.2  # degrees of freedom per counter of the multivariate t that tames bursts
# The pull towards the variance that a flow's size suggests, in samples' worth of evidence and as a share of all of
# it. The share allows for flows that are not quite independent, which no length of history mends.
PRIOR_SAMPLES, PRIOR_SHARE = 0.5, 0.002
WINDOW_PRIOR_SAMPLES = 0.5


def flow_variances(problem: Problem, sizes: Floats, span: int) -> Floats:
    """The variance in each window of each flow's change between means of `span` samples, shape (windows, flows).

    `sizes` is a first guess at the flows. With too little history the result follows it.
    """
    changes, rows = _changes(problem, span)
    if len(changes) < 2 or not changes.any():
        return np.tile(sizes**POWER * 1e-3, (len(problem.centres), 1))
    typical = np.abs(changes).mean(axis=0) + 1e-4 * problem.level
    noise = (problem.conservation.noise(changes, problem.level) * problem.level) ** 2
    patterns = _common_patterns(changes / typical) * typical[:, None]
    sources = sparse.hstack([problem.routing, sparse.csc_array(patterns)], format="csc")
    expected = np.append(scaled_to_loads(problem.routing**2, typical**2, sizes**POWER), [0.1] * patterns.shape[1])

    overall, pull = expected, PRIOR_SAMPLES + PRIOR_SHARE * len(changes)
    for _ in range(OVERALL_STEPS):
        energy, seen = _evidence(sources, changes, np.ones(len(changes)), overall, noise)
        expected = expected * np.exp(np.average(np.log(overall / expected), weights=seen))
        overall = (energy + pull * expected) / (seen + pull)

    variances = np.tile(overall, (len(problem.centres), 1))
    for variance, weights in zip(variances, problem.window_weights(rows), strict=True):
        for _ in range(WINDOW_STEPS):
            energy, seen = _evidence(sources, changes[weights > 0], weights[weights > 0], variance, noise)
            variance[:] = (energy + WINDOW_PRIOR_SAMPLES * overall) / (seen + WINDOW_PRIOR_SAMPLES)
    return variances[:, : len(sizes)]


def _changes(problem: Problem, span: int) -> tuple[Floats, Floats]:
    """Differences between neighbouring means of `span` samples under the usual routing, and their middles."""
    first = np.arange(0, len(problem.loads) - 2 * span + 1, max(span // 2, 1))
    rerouted = np.append(0, np.cumsum(~problem.usual))
    first = first[rerouted[first + 2 * span] == rerouted[first]]
    total = np.pad(np.cumsum(problem.loads / problem.profile, axis=0), ((1, 0), (0, 0)))
    return (total[first + 2 * span] - 2 * total[first + span] + total[first]) / span, first + span - 0.5


def _common_patterns(changes: Floats) -> Floats:
    """Flows that move together would pass for one large flow, unless a source of their own accounts for them."""
    tamed = changes / np.sqrt((changes**2).mean(axis=1, keepdims=True) + 0.5)
    return np.linalg.eigh(tamed.T @ tamed)[1][:, ::-1][
        :, : min(changes.shape[1] // COUNTERS_PER_PATTERN, MOST_PATTERNS)
    ]


def _evidence(
    sources: sparse.csc_array, changes: Floats, weights: Floats, variance: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """Each source's summed squared estimate, and how many samples' worth of it the counters saw.

    Their ratio is MacKay's fixed-point step towards the most likely variance.
    """
    precision = inverse_covariance(sources, variance, noise)
    scores = changes @ precision
    surprise = np.einsum("tc,tc->t", scores, changes) / changes.shape[1]
    scores *= np.sqrt(weights * (1 + TAIL) / (TAIL + surprise))[:, None]
    energy = variance**2 * np.maximum(quadratic_diagonal(sources, scores.T @ scores), 0)
    return energy, weights.sum() * np.clip(variance * quadratic_diagonal(sources, precision), 1e-12, 1)
