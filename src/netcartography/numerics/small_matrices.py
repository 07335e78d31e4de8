"""Products and inverses of matrices of some tens of rows, for use inside compiled loops.

At these sizes BLAS and LAPACK spend most of their time on packing and on edges. Here every matrix has spare rows and
columns, up to a multiple of `PADDING`, which may be overwritten and never reach a result. Nothing checks the bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from netcartography.numerics.arrays import Floats
from netcartography.numerics.compiling import subroutine

HEIGHT, PADDING = 4, 8  # the rows and columns of a tile, which just fits the vector registers


def padded(size: int) -> int:
    return -(-size // PADDING) * PADDING


def aligned_zeros(*shape: int) -> Floats:
    """An array that begins on a cache line, so that no row of a tile lies across two."""
    spacious = np.zeros(math.prod(shape) + PADDING)
    return spacious[-spacious.ctypes.data // 8 % PADDING :][: math.prod(shape)].reshape(shape)


@intrinsic
def _add_tile(typing: Any, result: Any, left: Any, right: Any, row: Any, column: Any, depth: Any, scale: Any) -> Any:
    """result[i, j] += scale · Σ left[k, i] · right[k, j] over k < depth, for the tile that begins at (row, column).

    It is spelled in LLVM's vectors because no loop that numba compiles keeps a whole tile in registers.
    """
    vector = ir.VectorType(ir.DoubleType(), PADDING)
    fused = {"flags": ("contract",)}

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, column, depth, scale = arguments[3:]
        rows = [builder.add(row, row.type(offset)) for offset in range(HEIGHT)]

        def cell(argument: int, *index: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, index)

        def add_multiple(pointer: Any, factor: Any, values: Any) -> None:
            factors = vector(None)
            for lane in range(PADDING):
                factors = builder.insert_element(factors, factor, row.type(lane))
            total = builder.fadd(builder.load(pointer, align=8), builder.fmul(factors, values, **fused), **fused)
            builder.store(total, pointer, align=8)

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            values = builder.load(builder.bitcast(cell(2, loop.index, column), vector.as_pointer()), align=8)
            for each, total in zip(rows, sums, strict=True):
                add_multiple(total, builder.load(cell(1, loop.index, each)), values)
        for each, total in zip(rows, sums, strict=True):
            add_multiple(builder.bitcast(cell(0, each, column), vector.as_pointer()), scale, builder.load(total))

    if result.layout == right.layout == "C" and result.dtype == left.dtype == right.dtype == types.float64:
        return types.void(result, left, right, types.intp, types.intp, types.intp, types.float64), emit
    return None


@subroutine
def add_product(
    result: Floats, scale: float, left: Floats, right: Floats, rows: int, columns: int, depth: int, lower: bool
) -> None:
    """Add scale · left[:depth, :rows]ᵀ · right[:depth, :columns]. `lower` leaves the upper triangle undefined."""
    for row in range(0, rows, HEIGHT):
        for column in range(0, row + 1 if lower else columns, PADDING):
            _add_tile(result, left, right, row, column, depth, scale)  # type: ignore[call-arg]


@subroutine
def mirror(matrix: Floats, size: int) -> None:
    """Copy the lower triangle to the upper."""
    for i in range(size):
        for j in range(i):
            matrix[j, i] = matrix[i, j]


@subroutine
def clear(matrix: Floats, rows: int) -> None:
    for i in range(rows):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0


@subroutine
def sweep(matrix: Floats, size: int, count: int, before: Floats, after: Floats, pivot: Floats) -> None:
    """Turn [[A, Bᵀ], [B, C]] into [[−A⁻¹, A⁻¹Bᵀ], [BA⁻¹, C − BA⁻¹Bᵀ]], for a positive definite A of `count` rows.

    Only the lower triangle counts. `HEIGHT` rows are eliminated at a time: `before` and `after` are room for them, and
    `pivot` for their square on the diagonal.
    """
    for start in range(0, count, HEIGHT):
        height = min(HEIGHT, count - start)
        for a in range(height):
            i = np.uint64(start + a)
            for j in range(i):
                before[a, j] = matrix[i, j]
            for j in range(i, np.uint64(size)):
                before[a, j] = matrix[j, i]
            for b in range(HEIGHT):
                pivot[a, b] = before[a, np.uint64(start + b)] if b < height else 0
        for a in range(height):
            scale, pivot[a, a] = 1 / pivot[a, a], 1
            for j in range(HEIGHT):
                pivot[a, j] *= scale
            for b in range(height):
                if b != a:
                    factor, pivot[b, a] = pivot[b, a], 0
                    for j in range(HEIGHT):
                        pivot[b, j] -= factor * pivot[a, j]
        clear(after, HEIGHT)
        add_product(after, 1.0, pivot, before, height, size, height, False)
        add_product(matrix, -1.0, before, after, size, size, height, True)
        for a in range(height):
            i = np.uint64(start + a)
            for b in range(height):
                after[a, np.uint64(start + b)] = -pivot[a, b]
            for j in range(i):
                matrix[i, j] = after[a, j]
            for j in range(i, np.uint64(size)):
                matrix[j, i] = after[a, j]
