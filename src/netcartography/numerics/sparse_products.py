"""Products with a sparse matrix that would otherwise pass through a dense one of its size."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.compiling import compiled, subroutine


class Columns(NamedTuple):
    """A CSC matrix with sorted rows, for compiled loops.

    One type of index means one compilation, and an unsigned one spares the test for a negative index.
    """

    starts: Ints
    rows: NDArray[np.uint32]
    values: Floats
    height: int

    @classmethod
    def of(cls, matrix: "Matrix") -> "Columns":
        if isinstance(matrix, Columns):
            return matrix
        matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data, matrix.shape[0])


Matrix: TypeAlias = sparse.csc_array | Columns  # the latter, where one matrix serves many times


@subroutine
def entries_of(columns: Columns, number: int | np.integer) -> tuple[np.uint64, np.uint64]:
    return np.uint64(columns.starts[number]), np.uint64(columns.starts[number + 1])


def weighted_gram(matrix: Matrix, weights: Floats) -> Floats:
    """The lower triangle of A·diag(weights)·Aᵀ, dense, over as many columns as there are weights."""
    columns = Columns.of(matrix)
    gram = np.zeros((columns.height, columns.height))
    _add_outer_products(columns, weights, gram)
    return gram


def quadratic_diagonal(matrix: Matrix, symmetric: Floats, count: int | None = None) -> Floats:
    """The diagonal of Aᵀ·symmetric·A, or its first `count` entries."""
    columns = Columns.of(matrix)
    result = np.empty(len(columns.starts) - 1 if count is None else count)
    _sum_outer_products(columns, np.ascontiguousarray(symmetric), result)
    return result


def factor_covariance(matrix: Matrix, variance: Floats, noise: Floats | None = None) -> Floats:
    """The lower Cholesky factor of A·diag(variance)·Aᵀ + diag(noise)."""
    covariance = weighted_gram(matrix, variance)
    if noise is not None:
        np.fill_diagonal(covariance, covariance.diagonal() * (1 + 1e-9) + noise)
    # The transpose is the upper triangle in Fortran order, which LAPACK factors in place.
    factor, failed = lapack.dpotrf(covariance.T, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("The counters' covariance is not positive definite.")
    return factor.T


def inverse_covariance(matrix: Matrix, variance: Floats, noise: Floats | None = None) -> Floats:
    root = lapack.dtrtri(factor_covariance(matrix, variance, noise).T, lower=False, overwrite_c=True)[0]
    return root @ root.T


@compiled
def _add_outer_products(columns: Columns, weights: Floats, gram: Floats) -> None:
    _, rows, values, _ = columns
    for column in range(len(weights)):
        begin, end = entries_of(columns, column)
        for a in range(begin, end):
            row, factor = rows[a], weights[column] * values[a]
            for b in range(begin, a):
                gram[row, rows[b]] += factor * values[b]
            gram[row, row] += factor * values[a]


@compiled
def _sum_outer_products(columns: Columns, symmetric: Floats, sums: Floats) -> None:
    _, rows, values, _ = columns
    for column in range(len(sums)):
        begin, end = entries_of(columns, column)
        total = 0.0
        for a in range(begin, end):
            row = rows[a]
            inner = 0.5 * symmetric[row, row] * values[a]
            for b in range(begin, a):
                inner += symmetric[row, rows[b]] * values[b]
            total += inner * values[a]
        sums[column] = 2 * total
