"""What a fitted linear subspace offers, whether it came from a table or from a stream."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from netcartography.errors import InputError
from netcartography.estimators.base import RobustDetector, trimmed_mean
from netcartography.methods.robust.model import RobustModel
from netcartography.methods.robust.outlier_step import penalty_of
from netcartography.numerics.arrays import Floats

Standardize = bool | Literal["auto"]


def _labelled_like(given: object, values: np.ndarray) -> np.ndarray | pd.DataFrame:
    return pd.DataFrame(values, given.index, given.columns, copy=False) if isinstance(given, pd.DataFrame) else values


class LinearSubspace(RobustDetector):
    standardize: Standardize
    penalty: float | None
    noise_level: float | None

    def _standardizes(self) -> bool:
        if self.standardize not in (True, False, "auto"):
            raise InputError(f"standardize is {self.standardize!r}. Give True, False or 'auto'.")
        unitless = self.penalty is None and self.noise_level is None
        return unitless if self.standardize == "auto" else bool(self.standardize)

    def _adopt(self, model: RobustModel, dtype: np.dtype) -> None:
        subspace, scale = model.subspace, model.scaling.scale
        components, variances, self._to_components = subspace.axes(scale)
        self.model_, self.n_components_ = model, subspace.rank
        self.components_, self.mean_ = components.astype(dtype), model.scaling.undo(subspace.mean).astype(dtype)
        self.explained_variance_ = variances
        self.noise_variance_ = subspace.noise * scale**2
        self.explained_variance_ratio_ = variances / max(subspace.total_variance(scale), variances.sum())
        # With a scale per column, a penalty has meaning only in the scaled units.
        self._unit = 1.0 if self._standardizes() else float(scale[0])
        self.penalty_ = penalty_of(model.off_cutoff * self._unit, model.loss)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The rows' coordinates on `components_`. Gaps and outlying cells have no say in them."""
        rows = self._rows(X)
        return (self.model_.place(rows).scores @ self._to_components).astype(rows.dtype, copy=False)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The points of the subspace that have these coordinates."""
        scores = self._scores(X)
        return (scores @ self.components_ + self.mean_).astype(scores.dtype, copy=False)

    def distances(self, X: ArrayLike) -> Floats:
        """Two columns: each row's distance off the subspace and within it, over their cutoffs."""
        rows = self._rows(X)
        placed = self.model_.place(rows)
        return np.column_stack([placed.off, placed.within])

    def outlier_matrix(self, X: ArrayLike) -> np.ndarray | pd.DataFrame:
        """O, in the data's units: zero but for the rows or cells that lie too far off the subspace."""
        rows = self._rows(X)
        return _labelled_like(X, self.model_.outliers(rows))

    def clean(self, X: ArrayLike) -> np.ndarray | pd.DataFrame:
        """X with its gaps filled and its outliers mended. Every other value is unchanged."""
        rows = self._rows(X)
        return _labelled_like(X, self.model_.clean(rows))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-likelihood of the better three quarters of the rows, for choosing settings on held-out data."""
        rows = self._rows(X)
        return trimmed_mean(self.model_.log_likelihoods(rows))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus the larger of each row's `distances`: below −1 for an outlier."""
        return -self.distances(X).max(axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
