"""A·diag(v)·Aᵀ and the diagonal of Aᵀ·M·A, for compiled loops that need them at every sample with one small A.

The square matrices are lower triangles, padded as in `small_matrices`.
"""

from typing import NamedTuple

import numpy as np

from netcartography.numerics.arrays import Floats
from netcartography.numerics.compiling import subroutine
from netcartography.numerics.small_matrices import add_product, clear, padded

WIDE = 16  # a column with more entries than this is cheaper in a matrix product than entry by entry


class OuterProducts(NamedTuple):
    """The columns of A, called sources. The `wide` ones are kept as the rows of `wide_shapes`.

    For the others, entries `begins[source]` to `begins[source + 1]` give the flat position and the value of each cell
    in the lower triangle of its outer product.
    """

    begins: np.ndarray
    positions: np.ndarray
    values: Floats
    wide: np.ndarray
    wide_shapes: Floats


def index_sources(shapes: Floats) -> OuterProducts:
    is_wide = np.count_nonzero(shapes, axis=0) > WIDE
    source, column = np.nonzero((shapes * ~is_wide).T)
    partners = np.arange(len(source)) - np.searchsorted(source, source) + 1
    first = np.repeat(np.arange(len(source)), partners)
    second = first - (np.arange(len(first)) - np.searchsorted(first, first))
    share, width, wide = shapes[column, source], padded(len(shapes)), np.flatnonzero(is_wide)
    wide_shapes = np.zeros((padded(len(wide)), width))
    wide_shapes[: len(wide), : len(shapes)] = shapes.T[wide]
    return OuterProducts(
        np.searchsorted(source[first], np.arange(shapes.shape[1] + 1)).astype(np.uint64),
        (column[first] * width + column[second]).astype(np.uint32),
        share[first] * share[second],
        wide.astype(np.uint32),
        wide_shapes,
    )


@subroutine
def spread(sources: OuterProducts, variance: Floats, matrix: Floats, size: int, room: Floats) -> None:
    """Add A·diag(variance)·Aᵀ to the matrix. `room` is as large as `wide_shapes`."""
    begins, positions, values, wide, wide_shapes = sources
    for k in range(len(wide)):
        for j in range(room.shape[1]):
            room[k, j] = variance[wide[k]] * wide_shapes[k, j]
    add_product(matrix, 1.0, room, wide_shapes, size, size, len(wide), True)
    flat = matrix.ravel()
    for source in range(len(variance)):
        factor = variance[source]
        for entry in range(begins[source], begins[source + 1]):
            flat[positions[entry]] += factor * values[entry]


@subroutine
def project(sources: OuterProducts, matrix: Floats, size: int, result: Floats, room: Floats) -> None:
    """The diagonal of Aᵀ·matrix·A. The matrix must be zero above its diagonal."""
    begins, positions, values, wide, wide_shapes = sources
    # With its diagonal halved, a lower triangle gives half of each sum.
    for i in range(size):
        matrix[i, i] *= 0.5
    flat = matrix.ravel()
    for source in range(len(result)):
        total = 0.0
        for entry in range(begins[source], begins[source + 1]):
            total += flat[positions[entry]] * values[entry]
        result[source] = 2 * total
    clear(room, len(wide))
    add_product(room, 1.0, wide_shapes.T, matrix, len(wide), size, size, False)
    for k in range(len(wide)):
        total = 0.0
        for j in range(size):
            total += room[k, j] * wide_shapes[k, j]
        result[wide[k]] = 2 * total
    for i in range(size):
        matrix[i, i] *= 2
