"""A stretch of increments, whitened so that any change can be scored against it or taken out of it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from netcartography.methods.changes import kernels
from netcartography.methods.changes.background import Block
from netcartography.methods.changes.causes import Signatures
from netcartography.methods.changes.gaps import factored_gaps
from netcartography.numerics.arrays import Floats, Ints

STUDENT_FREEDOM = 20.0  # a sample in which everything jumps counts for less, as under a multivariate t law


class Background:
    """Blocks, stacked for the kernels."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        routings = list(dict.fromkeys(block.signatures for block in blocks))
        stacked = Signatures(sparse.hstack([each.matrix for each in routings])) if len(routings) > 1 else routings[0]
        self.columns = stacked.columns
        self.offsets = np.array([routings.index(block.signatures) * routings[0].causes for block in blocks], np.int64)
        self.information = np.stack([block.information for block in blocks], axis=1)
        self.precisions = np.empty((len(blocks), *blocks[0].precision.shape))
        for block, shared in zip(blocks, self.precisions, strict=True):
            shared[:] = block.precision
            vars(block)["precision"] = shared  # the largest arrays here; keep one copy


class Evidence:
    """`residual` holds the increments less the changes taken out, and is updated in place.

    `blocks[t]` is the number of sample t's block. A sample of weight zero is ignored.
    """

    def __init__(self, residual: Floats, weights: Floats, background: Background, blocks: Ints) -> None:
        self.residual, self.background, self.blocks = residual, background, blocks
        self.weights, self._given_weights = weights.copy(), weights
        self._offsets = background.offsets[blocks]
        self._lost = np.isnan(residual) & (weights > 0)[:, None]
        self._gaps = factored_gaps(self._lost, background.precisions, blocks)
        self._information: dict[int, Floats] = {}
        scores = np.where(np.isnan(residual), 0, residual)
        bounds = np.searchsorted(blocks, np.arange(len(background.blocks) + 1))
        for precision, begin, end in zip(background.precisions, bounds, bounds[1:], strict=False):
            scores[begin:end] = scores[begin:end] @ precision
        self._scores = np.ascontiguousarray(self._conditioned(0, scores).T)

    def __len__(self) -> int:
        return len(self.residual)

    def block_at(self, time: int) -> Block:
        return self.background.blocks[self.blocks[time]]

    def _conditioned(self, first: int, scores: Floats) -> Floats:
        if lost := self._gaps.starts[first + len(scores)] - self._gaps.starts[first]:
            kernels.condition(self.background.precisions, self.blocks, self._gaps, first, scores, np.zeros(lost))
        return scores

    def reweigh(self, stop: int | None = None) -> None:
        """Weigh the samples before `stop` by how well the background fits what is left in them."""
        misfit = np.nansum(self._scores.T * self.residual, axis=1) * self._given_weights
        seen = self.residual.shape[1] - np.diff(self._gaps.starts)
        fit = np.minimum(1, (STUDENT_FREEDOM + seen) / (STUDENT_FREEDOM + misfit))
        self.weights[:stop] = (self._given_weights * fit)[:stop]

    def take_out(self, column: int, first: int, width: int, size: float) -> None:
        """Remove an edge: a change of `size` spread evenly over `width` increments."""
        responses = np.empty((width, self.residual.shape[1]))
        for time in range(first, first + width):
            if time == first or self.blocks[time] != self.blocks[time - 1]:
                block = self.block_at(time)
                rows, shares = block.signatures.column(column)
                step = shares * (size / width)
                response = step @ block.precision[rows]
            self.residual[time, rows] -= step
            responses[time - first] = response
        self._scores[:, first : first + width] -= self._conditioned(first, responses).T

    def series(self, column: int, first: int, stop: int) -> tuple[Floats, Floats]:
        """A column's score and information at each sample. Their ratio estimates its increment."""
        background = self.background
        if column not in self._information:
            known, lost = background.information[column, self.blocks], np.zeros(len(self))
            if len(self._gaps.counters):
                kernels.information_lost(
                    background.columns, self._offsets, background.precisions, self.blocks, self._gaps, column, lost
                )
            self._information[column] = np.maximum(known - lost, 1e-9 * known)
        scores, weights = np.empty(stop - first), self.weights[first:stop]
        kernels.column_scores(background.columns, self._offsets, self._scores, column, first, scores)
        return scores * weights, self._information[column][first:stop] * weights

    def gains(self, first: int, stop: int, widths: Ints) -> tuple[Floats, Floats]:
        """The largest squared z-score of the edges inside these samples: by width and start, and by column."""
        background = self.background
        by_edge, by_column = np.zeros((len(widths), stop - first)), np.empty(len(background.information))
        kernels.edge_gains(
            background.columns, self._offsets, self._scores, background.information, self.blocks, self.weights,
            first, widths, by_edge, by_column,
        )  # fmt: skip
        return by_edge, by_column
