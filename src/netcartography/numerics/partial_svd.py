"""The leading singular values of a matrix, and thresholding by them."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import linalg

from netcartography.numerics.arrays import Floats

EPSILON = float(np.finfo(float).eps)
SPARE = 6  # directions followed beyond the rank, so that a rising singular value is seen in time
WIDEST = 0.3  # of the short side; beyond it the whole Gram matrix is cheaper than a subspace


def spectral_norm(matrix: Floats) -> float:
    wide = _wide(matrix)
    last = len(wide) - 1
    return float(np.sqrt(max(linalg.eigvalsh(wide @ wide.T, subset_by_index=(last, last), check_finite=False)[0], 0)))


def left_singular_pairs(matrix: Floats, floor: float = 0.0, accuracy: float = np.inf) -> tuple[Floats, Floats]:
    """The left singular vectors, as columns, and the singular values, largest first.

    They come from the Gram matrix, unless squaring would leave values near `floor` with a relative error above
    `accuracy`.
    """
    if len(matrix) <= matrix.shape[1]:
        squares, vectors = np.linalg.eigh(matrix @ matrix.T)
        if accuracy == np.inf or EPSILON * squares[-1] <= accuracy * floor**2:
            return np.ascontiguousarray(vectors[:, ::-1]), np.sqrt(np.maximum(squares[::-1], 0))
        matrix = np.transpose(np.linalg.qr(matrix.T, mode="r"))
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors, values


def polar_factors(matrix: Floats, rank: int) -> tuple[Floats, Floats]:
    """Orthonormal columns and rows whose product is UVᵀ, for a matrix UΣVᵀ of exactly that rank."""
    left = _orthonormal(matrix @ np.random.default_rng(0).standard_normal((matrix.shape[1], rank)))
    return left, linalg.polar(matrix.T @ left)[0].T


def threshold_by_full_svd(matrix: Floats, threshold: float) -> tuple[Floats, Floats]:
    """The textbook form of `SingularValueThresholder.apply`."""
    left, values, right = np.linalg.svd(_wide(matrix).T, full_matrices=False)  # LAPACK is faster on the tall form
    shrunk = values[values > threshold] - threshold
    left, right = left[:, : len(shrunk)] * shrunk, right[: len(shrunk)]
    return (left @ right if len(matrix) > matrix.shape[1] else right.T @ left.T), shrunk


@dataclass(eq=False)
class SingularValueThresholder:
    """Soft-thresholds the singular values of a sequence of matrices of one shape, each close to the one before.

    While few values pass, it takes one step of subspace iteration from the last matrix's singular vectors. That is
    exact only in the limit, so a caller must judge its own convergence by other means, such as a duality gap.
    """

    accuracy: float
    max_rank: int | None = None
    truncated: bool = False  # whether `max_rank` cut the last result short
    _right: Floats | None = None
    _width: int = 2 * SPARE
    _spare: bool = True
    _random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def truncation(self, rank: int) -> "SingularValueThresholder":
        """A copy that follows just so many of the leading directions, for use with a threshold of zero."""
        right = None if self._right is None else self._right[:rank]
        return replace(self, accuracy=np.inf, max_rank=rank, _right=right, _width=rank, _spare=False)

    def apply(self, matrix: Floats, threshold: float, out: Floats) -> Floats:
        """Write the thresholded matrix to `out`, and return its singular values that are not zero."""
        wide = _wide(matrix)
        while True:
            if self._width > WIDEST * len(wide):
                basis, small = None, wide
            else:
                basis = self._leading_subspace(wide)
                small = basis.T @ wide
            left, values = left_singular_pairs(small, threshold, self.accuracy)
            rank = int(np.count_nonzero(values[: self.max_rank] > threshold))
            if not self._spare:
                break
            if basis is None or rank + SPARE // 2 <= self._width:
                self._width = rank + SPARE + rank // 10
                break
            self._right, self._width = left.T @ small, self._wider()

        self.truncated = bool(rank < len(values) and values[rank] > threshold)
        followed = self._width <= WIDEST * len(wide)
        right = left[:, : self._width if followed else rank].T @ small
        self._right = right if followed else None
        shrunk = values[:rank] - threshold
        left = left[:, :rank] * (shrunk / values[:rank])
        left = left if basis is None else basis @ left
        factors = (left, right[:rank]) if wide is matrix else (right[:rank].T, left.T)
        np.matmul(*factors, out=out)
        return shrunk

    def _wider(self) -> int:
        """A limit on the rank is likely to be reached, and need not be passed by much."""
        if self.max_rank is None:
            return 2 * self._width
        return min(10 * self._width, self.max_rank + SPARE + self.max_rank // 10)

    def _leading_subspace(self, wide: Floats) -> Floats:
        known = np.empty((0, wide.shape[1])) if self._right is None else self._right
        right = np.vstack([known, self._random.standard_normal((self._width - len(known), wide.shape[1]))])
        if 2 * len(known) <= self._width:  # mostly guesses, which need a further step
            right = _orthonormal(wide @ right.T).T @ wide
        return _orthonormal(wide @ right.T)


def _orthonormal(columns: Floats) -> Floats:
    return linalg.qr(columns, mode="economic", check_finite=False)[0]


def _wide(matrix: Floats) -> Floats:
    return matrix if len(matrix) <= matrix.shape[1] else matrix.T
