"""A fast finish for the noise-free problem with R = I and a limit on the rank: alternating projections."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import SingularValueThresholder

FIRST_CUT = 6.0  # root mean square residuals
CUT = 0.3  # of the last step's largest residuals; their mean would not do, as the error gathers in a few lines
SLOWEST = 0.6  # of the residual that a step may leave
OVERSHOOT, HIGHEST_GAIN = 1.1, 1.6
FEWEST_KEPT = 0.5  # of the measured values in any row or column


def polish(problem: Problem, start: Iterate, thresholder: SingularValueThresholder) -> Iterator[Iterate]:
    """Set aside the entries with large residuals, and fit a matrix of the same rank to the others, in turn.

    Near an exact split this gains a digit in little more than a step, where ADMM takes four, as it has no dual variable
    to carry along. It ends as soon as it slows, or sets so much of a line aside that the line's fit would be a guess.
    """
    from netcartography.numerics.splitting_steps import pull_inliers

    data, seen = problem.data, problem.seen
    truncation = replace(thresholder, accuracy=np.inf, max_rank=len(start.singular_values))
    needed = [FEWEST_KEPT * np.count_nonzero(seen, axis=axis) for axis in (1, 0)]
    kept = np.count_nonzero(seen) - np.count_nonzero(start.sparse)
    cut, gain = FIRST_CUT * start.step / np.sqrt(data.size), OVERSHOOT / max(kept / data.size, OVERSHOOT / HIGHEST_GAIN)
    low_rank, values, work, last = start.low_rank.copy(), start.singular_values, np.empty_like(data), np.inf
    sparse = np.empty_like(data)
    while True:
        step, largest, by_row, by_column = pull_inliers(data, seen, low_rank, cut, gain, work)
        if (by_row < needed[0]).any() or (by_column < needed[1]).any() or not step < SLOWEST * last:
            return
        yield Iterate(low_rank, values, partial(_set_aside, problem, low_rank, cut, sparse), start.dual, step)
        values = truncation.apply(work, 0, low_rank)
        cut, last = CUT * largest, step


def _set_aside(problem: Problem, low_rank: Floats, cut: float, out: Floats) -> tuple[Floats, Floats]:
    from netcartography.numerics.splitting_steps import outliers

    sparse = outliers(problem.data, problem.seen, low_rank, cut, out)
    return sparse, sparse
