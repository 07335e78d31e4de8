"""The leading singular values and vectors of a matrix whose rows are spread over the routers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from netcartography.methods.in_network.masking import Masks
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import SPARE

DEPENDENT = 1e-13  # of the Gram matrix's largest eigenvalue
SINGLE_PRECISION = 100  # floors; the vector of a smaller singular value is sent in four bytes a number


@dataclass(frozen=True, eq=False)
class Subspace:
    """W ≈ UΣVᵀ. `left` is this router's rows of U; all routers hold the same `values` and `right`, Vᵀ.

    `short_side` is the largest rank that W could have. `bounds` are those of the last masked sum.
    """

    masks: Masks
    short_side: int
    left: Floats
    values: Floats
    right: Floats
    bounds: Floats | None = None

    @classmethod
    def empty(cls, masks: Masks, short_side: int, shape: tuple[int, ...]) -> "Subspace":
        return cls(masks, short_side, np.zeros((shape[0], 0)), np.zeros(0), np.zeros((0, shape[1])))

    def rows(self, values: Floats) -> Floats:
        """This router's rows of the matrix that has the leading vectors, and these singular values."""
        return (self.left[:, : len(values)] * values) @ self.right[: len(values)]

    async def follow(
        self,
        rows: Floats,
        width: int,
        floor: float,
        unmasked: ArrayLike = (),
        *,
        exact: bool = False,
        values_only: bool = False,
    ) -> tuple["Subspace", Floats]:
        """One step of subspace iteration from the present V, in one pass of the tree, which also sums `unmasked`.

        With B = WV, the routers add up BᵀB and BᵀW. From those the root has W projected on B's columns, and its SVD.
        Only the part of W outside V is sent, so the rounding of the messages is relative to that and not to W.
        Singular values below `floor` matter little. If `exact`, B spans all of W's columns, not just `width`.
        """
        right = self._widened(self.short_side + SPARE if exact else min(width, self.short_side))
        known = np.maximum(self.values[: len(right)], floor)
        scales = np.pad(known, (0, len(right) - len(known)), "edge") if len(known) else np.ones(len(right))
        along = rows @ right.T
        block = along / scales
        outside = block.T @ (rows - along @ right)

        def decompose(gram: Floats, outside: Floats) -> tuple[np.ndarray, ...]:
            squares, axes = np.linalg.eigh(gram)
            kept = squares > max(DEPENDENT * squares[-1], 0)
            whitening = axes[:, kept] / np.sqrt(squares[kept])
            projected = whitening.T @ (outside + (gram * scales) @ right)
            if values_only:
                return (np.linalg.svdvals(projected)[:1],)
            vectors, values, turn = np.linalg.svd(projected.T, full_matrices=False)
            vectors, values, turn = vectors[:, :width], values[:width], turn[:width]
            large = np.count_nonzero(values > SINGLE_PRECISION * floor)
            return values, whitening @ turn.T, vectors.T[:large], vectors.T[large:].astype(np.float32)

        terms = (block.T @ block, np.int64), (outside, np.int64 if exact else np.int32)
        (values, *vectors), bounds, sums = await self.masks.add_up(terms, decompose, self.bounds, unmasked)
        if values_only:
            return replace(self, values=values), sums
        return Subspace(self.masks, self.short_side, block @ vectors[0], values, np.vstack(vectors[1:]), bounds), sums

    async def spectral_norm(self, rows: Floats, floor: float, exact: bool) -> float:
        """Of another matrix of this shape. Unless `exact`, it is a cheaper estimate from below."""
        fresh = replace(self, values=np.zeros(0), bounds=None)
        found, _ = await fresh.follow(rows, max(len(self.right), 1), floor, exact=exact, values_only=True)
        return float(found.values.max(initial=0))

    def _widened(self, width: int) -> Floats:
        """Every router draws the same new directions, so none need be sent."""
        if width <= len(self.right):
            return self.right[:width]
        samples = self.right.shape[1]
        guesses = np.random.default_rng(width).standard_normal((width - len(self.right), samples)) / np.sqrt(samples)
        return np.vstack([self.right, guesses - guesses @ self.right.T @ self.right])
