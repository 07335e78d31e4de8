"""A stretch of increments, whitened so that any change can be scored against it or taken out of it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from netcartography.methods.changes import kernels
from netcartography.methods.changes.background import Block
from netcartography.methods.changes.causes import Signatures
from netcartography.methods.changes.gaps import factored_gaps
from netcartography.numerics.arrays import Floats, Ints

STUDENT_FREEDOM = 20.0  # a sample in which everything jumps counts for less, as under a multivariate t law
UPHEAVAL = 0.15  # of a sample's full weight


class Background:
    """Blocks, stacked for the kernels."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        routings = list(dict.fromkeys(block.signatures for block in blocks))
        stacked = Signatures(sparse.hstack([each.matrix for each in routings])) if len(routings) > 1 else routings[0]
        self.columns = stacked.columns
        self.offsets = np.array([routings.index(block.signatures) * routings[0].causes for block in blocks], np.int64)
        self.information = np.array([block.information for block in blocks])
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
        self._gaps = factored_gaps(np.isnan(residual) & (weights > 0)[:, None], background.precisions, blocks)
        scores = np.where(np.isnan(residual), 0, residual)
        self._bounds = bounds = np.searchsorted(blocks, np.arange(len(background.blocks) + 1)).tolist()
        for precision, begin, end in zip(background.precisions, bounds, bounds[1:], strict=False):
            scores[begin:end] = scores[begin:end] @ precision
        self._scores = np.ascontiguousarray(self._conditioned(0, scores).T)
        stacks = background.columns, background.offsets[blocks], blocks, background.precisions, background.information
        self._window = kernels.Window(*stacks, self._gaps, self._scores, self.weights)

    def __len__(self) -> int:
        return len(self.residual)

    def block_at(self, time: int) -> Block:
        return self.background.blocks[self.blocks[time]]

    def has_gaps(self, first: int, width: int) -> bool:
        return bool(self._gaps.starts[first + width] > self._gaps.starts[first])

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

    def upheavals(self) -> dict[int, float]:
        """The samples that neither the changes nor the background come close to explaining, with the largest rest."""
        times = np.flatnonzero((self.weights < UPHEAVAL * self._given_weights) & (self._given_weights == 1))
        return {int(time): float(np.nanmax(np.abs(self.residual[time]))) for time in times}

    def take_out(self, column: int, first: int, width: int, size: float) -> None:
        """Remove an edge: a change of `size` spread evenly over `width` increments."""
        responses = np.empty((width, self.residual.shape[1]))
        for block, times in self._parts(first, width):
            rows, shares = block.signatures.column(column)
            step = shares * (size / width)
            self.residual[times, rows] -= step
            responses[times.start - first : times.stop - first] = step @ block.precision[rows]
        self._scores[:, first : first + width] -= self._conditioned(first, responses).T

    def _parts(self, first: int, width: int) -> Iterator[tuple[Block, slice]]:
        for number in range(self.blocks[first], self.blocks[first + width - 1] + 1):
            times = slice(max(first, self._bounds[number]), min(first + width, self._bounds[number + 1]))
            yield self.background.blocks[number], times

    def series(self, columns: Ints, first: int, stop: int) -> tuple[Floats, Floats]:
        """Each column's score and information at each sample. Their ratio estimates its increment."""
        scores, information = np.empty((2, len(columns), stop - first))
        kernels.column_series(self._window, columns, first, scores, information)
        return scores, information

    def best_gains(self, first: int, widths: Ints) -> Floats:
        """The largest squared z-score of an edge, by width and by start from `first` on."""
        gains = np.zeros((len(widths), len(self) - first))
        kernels.best_gains(self._window, first, widths, gains)
        return gains

    def gains(self, first: int, width: int) -> Floats:
        """Every column's squared z-score for one edge."""
        scores, known = 0.0, 1e-9
        for block, times in self._parts(first, width):
            scores = scores + block.signatures.transposed @ (self._scores[:, times] @ self.weights[times])
            known = known + block.information * self.weights[times].sum()
        return np.square(scores) / known
