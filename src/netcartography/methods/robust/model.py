"""A fitted robust PCA, and what it says about any rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from netcartography.methods.robust.cells import project_cells
from netcartography.methods.robust.outlier_step import Loss, outlier_part
from netcartography.methods.robust.scales import NEGLIGIBLE, Scaling
from netcartography.methods.robust.subspace import Subspace, blocks
from netcartography.numerics.arrays import Floats

OutlierKind = Literal["rows", "cells"]
MOST_STRAYS = 3  # cells of one row


@dataclass(frozen=True, eq=False)
class Placement:
    """Where rows lie. `off` and `within` are their distances, each over its cutoff."""

    scores: Floats
    off: Floats
    within: Floats

    @property
    def outlyingness(self) -> Floats:
        """Above 1 for an outlier."""
        return np.maximum(self.off, self.within)


@dataclass(frozen=True, eq=False)
class RobustModel:
    """`subspace` and `off_cutoff` are in the working units of `scaling`; the methods take and give the data's units.

    For outlying cells, a row's distance off the subspace is that of its farthest cell.
    """

    scaling: Scaling
    subspace: Subspace
    off_cutoff: float
    within_cutoff: float
    kind: OutlierKind
    loss: Loss

    def project(self, working: Floats) -> tuple[Placement, Floats]:
        """Also the residuals."""
        if self.kind == "cells":
            scores, residuals = project_cells(self.subspace, working, self.off_cutoff, self.loss)
            off = np.abs(residuals).max(axis=1)
        else:
            scores, residuals = self.subspace.project(working)
            off = self.subspace.off(working, residuals)
        return Placement(scores, off / self.off_cutoff, self.subspace.within(scores) / self.within_cutoff), residuals

    def _in_blocks(self, data: np.ndarray) -> Iterator[tuple[slice, Placement, Floats]]:
        for rows in blocks(*data.shape):
            yield rows, *self.project(self.scaling.apply(data[rows]))

    def place(self, data: np.ndarray) -> Placement:
        whole = Placement(np.empty((len(data), self.subspace.rank)), np.empty(len(data)), np.empty(len(data)))
        for rows, part, _ in self._in_blocks(data):
            whole.scores[rows], whole.off[rows], whole.within[rows] = part.scores, part.off, part.within
        return whole

    def log_likelihoods(self, data: np.ndarray) -> Floats:
        """Under probabilistic PCA. An outlying cell counts as if it lay at the cutoff."""
        result = np.empty(len(data))
        for rows in blocks(*data.shape):
            working = self.scaling.apply(data[rows])
            if self.kind == "cells":
                residuals = self.project(working)[1]
                working -= outlier_part(residuals, np.abs(residuals), self.off_cutoff, "huber")
            result[rows] = self.subspace.log_likelihoods(working) - ~np.isnan(working) @ np.log(self.scaling.scale)
        return result

    def outliers(self, data: np.ndarray) -> np.ndarray:
        """O: the part of each row off the subspace that is put down to an outlier."""
        result = np.empty(data.shape, data.dtype)
        for rows, part, residuals in self._in_blocks(data):
            result[rows] = self._removed(part, residuals) * self.scaling.scale
        return result

    def clean(self, data: np.ndarray) -> np.ndarray:
        """The data less its outliers, with the gaps filled. Every other value is returned exactly as it came.

        A row that stands out by a few stray cells has those filled like gaps. One that lies too far along the subspace
        is drawn in to the cutoff.
        """
        result = np.empty(data.shape, data.dtype)
        for rows in blocks(*data.shape):
            working = self._without_strays(self.scaling.apply(data[rows]))
            part, residuals = self.project(working)
            removed, missing = self._removed(part, residuals), np.isnan(working)
            reach = np.maximum(part.within, 1)[:, None] if self.kind == "rows" else np.ones((len(missing), 1))
            mended = self.scaling.undo(self.subspace.fitted(part.scores / reach) + (residuals - removed))
            result[rows] = np.where(missing | (removed != 0) | (reach > 1), mended, data[rows])
        return result

    def blame(self, data: np.ndarray) -> tuple[Floats, Floats]:
        """For each cell, how much it sets its row apart, in standard deviations and signed; and the value expected.

        Where the row is farther off the subspace than along it, that is the value that its other cells predict.
        Otherwise it is the mean.
        """
        subspace, working = self.subspace, self.scaling.apply(data)
        trusted = self._without_strays(working)
        placed, residuals = self.project(trusted)
        errors, spreads = residuals, np.full(data.shape[1], np.sqrt(subspace.noise))
        if self.kind == "rows":
            errors, spreads = (
                subspace.prediction_errors(placed.scores, residuals),
                spreads / np.sqrt(subspace.precisions),
            )
        strays = np.isnan(trusted) & ~np.isnan(working)
        errors = np.where(strays, working - subspace.fitted(placed.scores), errors)
        along = ((placed.within > placed.off) & ~strays.any(axis=1))[:, None]
        errors = np.where(along, working - subspace.mean, errors)
        spreads = np.maximum(np.where(along, subspace.spreads, spreads), NEGLIGIBLE)
        return np.where(np.isnan(working), 0, errors / spreads), self.scaling.undo(working - errors)

    def _without_strays(self, working: Floats) -> Floats:
        """With gaps in place of the few cells, if there are such, that alone put a row off the subspace.

        Least squares would smear one mistyped value over its whole row.
        """
        if self.kind == "cells":
            return working
        placed, subspace, result = self.project(working)[0], self.subspace, working.copy()
        rows = np.flatnonzero(placed.off > 1)
        # The rest of a wild row may pass the cutoff a little, as any ordinary row may.
        enough = np.clip(placed.outlyingness / 2, 1, 2)
        trial = working[rows]
        for _ in range(min(MOST_STRAYS, (subspace.freedom + 1) // 2)):
            sizes = np.abs(subspace.prediction_errors(*subspace.project(trial))) * np.sqrt(subspace.precisions)
            trial[np.arange(len(rows)), np.where(np.isnan(trial), -1, sizes).argmax(axis=1)] = np.nan
            explained = self.project(trial)[0].outlyingness <= enough[rows]
            result[rows[explained]] = trial[explained]
            rows, trial = rows[~explained], trial[~explained]
        return result

    def _removed(self, placement: Placement, residuals: Floats) -> Floats:
        if self.kind == "cells":
            return outlier_part(residuals, np.abs(residuals), self.off_cutoff, self.loss)
        return outlier_part(residuals, placement.off[:, None], 1.0, self.loss)
