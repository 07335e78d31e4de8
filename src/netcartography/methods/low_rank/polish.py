"""A fast finish for the noise-free problem with R = I: alternating projections, for the split and then its dual."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import SingularValueThresholder, polar_factors

FIRST_CUT = 6.0  # root mean square residuals
CUT = 0.3  # of the last step's largest residuals; their mean would not do, as the error gathers in a few lines
SLOWEST = 0.7  # of the residual that a step may leave
OVERSHOOT, HIGHEST_GAIN = 1.1, 1.6
FEWEST_KEPT = 0.5  # of the measured values in any row or column


def polish(
    problem: Problem, start: Iterate, thresholder: SingularValueThresholder, tolerance: float
) -> Iterator[Iterate]:
    """Set aside the entries with large residuals, and fit a matrix of the same rank to the others, in turn.

    Near an exact split this gains a digit in little more than a step. ADMM takes four, and far more if some outliers
    are faint. It ends when it slows, when it sets so much of a line aside that the line's fit would be a guess, or
    when its dual has been tried and has failed to prove it optimal.
    """
    from netcartography.numerics.splitting_steps import outliers, pull_inliers

    data, seen = problem.data, problem.seen
    if not (set_aside := np.count_nonzero(start.sparse)):
        return
    truncation = replace(thresholder, accuracy=np.inf, max_rank=len(start.singular_values))
    needed = [FEWEST_KEPT * np.count_nonzero(seen, axis=axis) for axis in (1, 0)]
    gain = OVERSHOOT / max((np.count_nonzero(seen) - set_aside) / data.size, OVERSHOOT / HIGHEST_GAIN)
    low_rank, work, sparse = start.low_rank.copy(), np.empty_like(data), np.empty_like(data)
    values, cut, last, tried = start.singular_values, FIRST_CUT * start.step / np.sqrt(data.size), np.inf, False

    def dual(point: Iterate) -> Floats:
        nonlocal tried
        tried = True
        return _matching_dual(problem, point, start.dual(start), gain, tolerance)

    while not tried:
        step, largest, by_row, by_column = pull_inliers(data, seen, low_rank, cut, gain, work)
        if (by_row < needed[0]).any() or (by_column < needed[1]).any() or not step < SLOWEST * last:
            return
        yield Iterate(low_rank, values, partial(outliers, data, seen, low_rank, cut, sparse), dual, step)
        values = truncation.apply(work, 0, low_rank)
        cut, last = CUT * largest, step


def _matching_dual(problem: Problem, point: Iterate, dual: Floats, gain: float, tolerance: float) -> Floats:
    """Move `dual` until it is λ₁·sign(A) on A's support, and λ*·UVᵀ along the changes that keep the rank of UΣVᵀ."""
    from netcartography.numerics.splitting_steps import pull_dual

    left, right = polar_factors(point.low_rank, len(point.singular_values))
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
