"""The compiled inner loop of weighted least squares for many rows."""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Floats


@njit(cache=True, fastmath=True)
def weighted_grams(weights: Floats, design: Floats, whole: Floats) -> Floats:
    """DᵀWD for each row of `weights`, where D is `design` and `whole` is DᵀD.

    Most weights are usually 1, and it is then quicker to take the others' share off the whole.
    """
    rank = design.shape[1]
    grams = np.zeros((len(weights), rank, rank))
    for row in range(len(weights)):
        gram, full = grams[row], 0
        for column in range(len(design)):
            full += weights[row, column] == 1
        base = 1.0 if 2 * full > len(design) else 0.0
        for column in range(len(design)):
            weight = weights[row, column] - base
            if weight != 0:
                for first in range(rank):
                    scaled = weight * design[column, first]
                    for second in range(rank):
                        gram[first, second] += scaled * design[column, second]
        for first in range(rank):
            for second in range(rank):
                gram[first, second] += base * whole[first, second]
    return grams
