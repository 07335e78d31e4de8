"""The lasso on a Gram matrix, solved exactly by an active-set method.

Coordinate descent crawls when columns are nearly parallel, as dictionary atoms and overlapping paths are. An
active-set method does not, and from a warm start it often needs one Cholesky factorisation and one check.
"""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Bools, Floats, Ints

SMALLEST_PIVOT = 1e-13  # relative to the diagonal
SLACK = 1e-11  # relative to the largest correlation; keeps rounding from adding and dropping one column for ever


@njit(cache=True, fastmath=True)
def solve_gram_lasso(gram: Floats, correlation: Floats, weight: float, coefficients: Floats) -> bool:
    """Minimise ½ wᵀGw − cᵀw + weight·‖w‖₁ in place, from the w given. G may be singular. True once optimal."""
    size = len(coefficients)
    active, signs = np.empty(size, np.int64), np.empty(size)
    factor, step, pull = np.empty((size, size)), np.empty(size), np.empty(size)
    count = factored = 0
    for column in range(size):
        if gram[column, column] <= 0:
            coefficients[column] = 0.0
        elif coefficients[column] != 0:
            active[count], signs[count] = column, np.sign(coefficients[column])
            count += 1
    slack = SLACK * np.abs(correlation).max()
    for _ in range(50 + 20 * size):
        _extend_cholesky(gram, active, factor, factored, count)
        for i in range(count):
            total = correlation[active[i]] - weight * signs[i]
            for j in range(count):
                total -= gram[active[i], active[j]] * coefficients[active[j]]
            step[i] = total
        _solve_cholesky(factor, step, count)
        length, leaving = 1.0, -1
        for i in range(count):
            if step[i] * signs[i] < 0 and abs(coefficients[active[i]]) <= length * abs(step[i]):
                length, leaving = abs(coefficients[active[i]] / step[i]), i
        for i in range(count):
            coefficients[active[i]] += length * step[i]
        if leaving >= 0:
            coefficients[active[leaving]] = 0.0
            count, factored = count - 1, leaving
            for i in range(leaving, count):
                active[i], signs[i] = active[i + 1], signs[i + 1]
            continue
        entering = _worst_violator(gram, correlation, coefficients, active[:count], weight + slack, pull)
        if entering < 0:
            return True
        active[count], signs[count] = entering, np.sign(pull[entering])
        count, factored = count + 1, count
    return False


@njit(cache=True, fastmath=True)
def solve_masked_lassos(
    atoms: Floats, penalty: Floats, correlations: Floats, observed: Bools, weight: float, codes: Floats
) -> int:
    """A lasso per sample, whose Gram matrix is `penalty` plus that of the observed rows of `atoms`.

    `atoms` is (links, size). Works in place on `codes`, and returns the number of samples left unsolved.
    """
    whole = atoms.T @ atoms + penalty
    gram = np.empty_like(whole)
    unsolved = 0
    for sample in range(len(codes)):
        if observed[sample].all():
            unsolved += not solve_gram_lasso(whole, correlations[sample], weight, codes[sample])
            continue
        # Work from the smaller of the two sets of rows, which is both cheaper and free of cancellation.
        mostly_seen = 2 * observed[sample].sum() > len(atoms)
        rows = atoms[observed[sample] != mostly_seen]
        start, sign = (whole, -1.0) if mostly_seen else (penalty, 1.0)
        np.dot(rows.T, rows, gram)
        for i in range(len(gram)):
            for j in range(len(gram)):
                gram[i, j] = start[i, j] + sign * gram[i, j]
        unsolved += not solve_gram_lasso(gram, correlations[sample], weight, codes[sample])
    return unsolved


@njit(cache=True, fastmath=True)
def _worst_violator(
    gram: Floats, correlation: Floats, coefficients: Floats, active: Ints, bound: float, pull: Floats
) -> int:
    """The idle column whose negative gradient, left in `pull`, exceeds the bound by most; -1 if there is none."""
    for column in range(len(pull)):
        pull[column] = correlation[column]
    for row in active:
        value = coefficients[row]
        for column in range(len(pull)):
            pull[column] -= value * gram[row, column]
    for row in active:
        pull[row] = 0.0
    worst = -1
    for column in range(len(pull)):
        if abs(pull[column]) > bound and gram[column, column] > 0:
            worst, bound = column, abs(pull[column])
    return worst


@njit(cache=True, fastmath=True)
def _extend_cholesky(gram: Floats, active: Ints, factor: Floats, first: int, count: int) -> None:
    """Compute the factor's rows from `first` on. Its diagonal holds reciprocals.

    A dependent column gets a tiny pivot, so the next step runs along the null space until a coefficient leaves.
    """
    for i in range(first, count):
        for j in range(i + 1):
            total = gram[active[i], active[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = total * factor[j, j]
            else:
                factor[i, i] = 1 / np.sqrt(max(total, SMALLEST_PIVOT * gram[active[i], active[i]]))


@njit(cache=True, fastmath=True)
def _solve_cholesky(factor: Floats, vector: Floats, count: int) -> None:
    for i in range(count):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total * factor[i, i]
    for i in range(count - 1, -1, -1):
        value = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * value
