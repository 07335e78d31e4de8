"""Dictionary learning with outlying rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from netcartography.estimators.base import RobustTransformer, trimmed_mean
from netcartography.methods.robust.dictionary import residual_sizes, robust_dictionary
from netcartography.methods.robust.outlier_step import Loss
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.numerics.arrays import Floats


class RobustDictionaryLearning(RobustTransformer):
    """Sparse codes on a dictionary that outlying rows do not sway. NaN is a missing value.

    `n_components` is the number of atoms, by default that of the columns. `alpha` weighs the codes' ℓ₁ norm, as a share
    of the median row's length. The other parameters are those of `RobustPCA`. After `fit` it has `components_`,
    `outlier_mask_` and `penalty_`.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 0.2,
        loss: Loss = "trimmed",
        penalty: float | None = None,
        n_outliers: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        tol: float = 1e-3,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.false_alarm_rate = false_alarm_rate
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = self._rows(X, reset=True, dtype=np.float64)
        self.n_components_ = rows.shape[1] if self.n_components is None else self.n_components
        fit = robust_dictionary(rows, self.n_components_, self.alpha, self._rule(), self._seed())
        self.dictionary_, self.components_ = fit.model, fit.model.atoms
        return self._record(fit)

    def transform(self, X: ArrayLike) -> np.ndarray:
        rows = self._rows(X)
        return (self.dictionary_.encode(rows) * self.dictionary_.scale).astype(rows.dtype, copy=False)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        codes = self._scores(X)
        return (codes @ self.components_).astype(codes.dtype, copy=False)

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus each row's error over the cutoff: below −1 for an outlier."""
        rows = self._rows(X, dtype=np.float64)
        return -residual_sizes(self.dictionary_, rows, self.dictionary_.encode(rows)) / self.threshold_

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean squared error of the better three quarters of the rows."""
        return trimmed_mean(-((self.score_samples(X) * self.threshold_) ** 2))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
