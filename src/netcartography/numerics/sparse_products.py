"""Products with a sparse matrix that would otherwise pass through a dense one of its size."""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.linalg import lapack

from netcartography.numerics.arrays import Floats


def weighted_gram(matrix: sparse.csc_array, weights: Floats) -> Floats:
    """A·diag(weights)·Aᵀ, dense."""
    half = np.zeros((matrix.shape[0],) * 2)
    _add_outer_products(*_parts(matrix), weights, half)
    return half + half.T


def quadratic_diagonal(matrix: sparse.csc_array, symmetric: Floats) -> Floats:
    """The diagonal of Aᵀ·symmetric·A."""
    result = np.empty(matrix.shape[1])
    _sum_outer_products(*_parts(matrix), np.ascontiguousarray(symmetric), result)
    return result


def factor_covariance(matrix: sparse.csc_array, variance: Floats, noise: Floats) -> Floats:
    """The lower Cholesky factor of A·diag(variance)·Aᵀ + diag(noise), for a positive noise."""
    covariance = weighted_gram(matrix, variance)
    np.fill_diagonal(covariance, covariance.diagonal() * (1 + 1e-9) + noise)
    return np.linalg.cholesky(covariance).astype(np.float64, copy=False)


def inverse_covariance(matrix: sparse.csc_array, variance: Floats, noise: Floats) -> Floats:
    root = lapack.dtrtri(factor_covariance(matrix, variance, noise).T, lower=False, overwrite_c=True)[0]
    return root @ root.T


def _parts(matrix: sparse.csc_array) -> tuple[np.ndarray, np.ndarray, Floats]:
    """One type of index means one compilation, and an unsigned one spares the test for a negative index."""
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data


@njit(cache=True, nogil=True)
def _add_outer_products(begins: np.ndarray, rows: np.ndarray, values: Floats, weights: Floats, half: Floats) -> None:
    for column, weight in enumerate(weights):
        for a in range(begins[column], begins[column + 1]):
            target, factor = half[rows[a]], weight * values[a]
            for b in range(begins[column], a):
                target[rows[b]] += factor * values[b]
            target[rows[a]] += 0.5 * factor * values[a]


@njit(cache=True, nogil=True)
def _sum_outer_products(begins: np.ndarray, rows: np.ndarray, values: Floats, symmetric: Floats, sums: Floats) -> None:
    for column in range(len(sums)):
        total = 0.0
        for a in range(begins[column], begins[column + 1]):
            source = symmetric[rows[a]]
            inner = 0.5 * source[rows[a]] * values[a]
            for b in range(begins[column], a):
                inner += source[rows[b]] * values[b]
            total += inner * values[a]
        sums[column] = 2 * total
