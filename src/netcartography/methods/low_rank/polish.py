"""A fast finish for the noise-free problem with R = I: alternating projections, for the split and then its dual."""

from functools import partial

import numpy as np

from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import SingularValueThresholder, polar_factors

FIRST_CUT = 6.0  # root mean square residuals
CUT = 0.3  # of the last step's largest residuals; their mean would not do, as the error gathers in a few lines
SLOWEST = 0.7  # of the residual that a step may leave
FINE = 3e-9  # digits come so cheaply here that it goes this far whatever the tolerance
OVERSHOOT, HIGHEST_GAIN = 1.1, 1.6
FEWEST_KEPT = 0.5  # of the measured values in any row or column


def polish(problem: Problem, start: Iterate, thresholder: SingularValueThresholder, tolerance: float) -> Iterate | None:
    """Set aside the entries with large residuals, and fit a matrix of the same rank to the others, in turn.

    Near an exact split this gains a digit in little more than a step. ADMM takes four, and far more if some outliers
    are faint. It gives up if it slows short of the tolerance, or sets so much of a line aside that the line's fit would
    be a guess. The result is only a candidate, for the problem to judge.
    """
    from netcartography.numerics.splitting_steps import outliers, pull_inliers

    data, seen, values = problem.data, problem.seen, start.singular_values
    if not (set_aside := np.count_nonzero(start.sparse)):
        return None
    truncation = thresholder.truncation(len(values))
    needed = [FEWEST_KEPT * np.count_nonzero(seen, axis=axis) for axis in (1, 0)]
    gain = OVERSHOOT / max((np.count_nonzero(seen) - set_aside) / data.size, OVERSHOOT / HIGHEST_GAIN)
    size = float(np.linalg.norm(values))
    enough = tolerance / 4 * min(size, float(np.linalg.norm(start.sparse)))
    cut, least_cut = FIRST_CUT * start.step / np.sqrt(data.size), 2 * enough / np.sqrt(data.size)
    low_rank, work, last = start.low_rank.copy(), np.empty_like(data), np.inf
    while True:
        step, largest, by_row, by_column = pull_inliers(data, seen, low_rank, cut, gain, work)
        if (by_row < needed[0]).any() or (by_column < needed[1]).any():
            return None
        if not min(enough, FINE * size) < step < SLOWEST * last:
            break
        values = truncation.apply(work, 0, low_rank)
        cut, last = max(CUT * largest, least_cut), step
    if step > enough:
        return None
    sparse = outliers(data, seen, low_rank, cut, work)
    return Iterate(low_rank, values, (sparse, sparse), partial(_matching_dual, problem, start, gain, tolerance), 0.0)


def _matching_dual(problem: Problem, start: Iterate, gain: float, tolerance: float, point: Iterate) -> Floats:
    """Move the start's dual until it is λ₁·sign(A) on A's support, and λ*·UVᵀ where X = UΣVᵀ can move at its rank."""
    from netcartography.numerics.splitting_steps import pull_dual

    left, right = polar_factors(point.low_rank, len(point.singular_values))
    dual = start.dual(start)
    change, last = np.zeros_like(dual), np.inf
    while True:
        pull_dual(problem.seen, point.sparse, problem.sparse_weight, change, gain, dual)
        along_left = left.T @ dual
        within = problem.nuclear_weight * right - along_left
        across = left @ (along_left @ right.T) - dual @ right.T
        distance = np.hypot(np.linalg.norm(within), np.linalg.norm(across))
        if not tolerance * problem.nuclear_weight / 2 < distance < SLOWEST * last:
            return dual
        np.matmul(np.hstack([left, across]), np.vstack([within, right]), out=change)
        last = distance
