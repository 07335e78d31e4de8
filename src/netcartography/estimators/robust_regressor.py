"""Linear regression with outlying rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from netcartography.estimators.base import RobustEstimator
from netcartography.methods.robust.outlier_step import Loss
from netcartography.methods.robust.regression import robust_regression
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.numerics.arrays import Floats


class RobustRegressor(MultiOutputMixin, RegressorMixin, RobustEstimator):
    """Least squares that sets outlying rows aside. The parameters are those of `RobustPCA`, in the unit of y.

    The default loss withstands rows that are wild in X too; Huber's does not. After `fit` it has `coef_`,
    `intercept_`, `outlier_mask_` and `penalty_`.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        loss: Loss = "trimmed",
        penalty: float | None = None,
        n_outliers: float | None = None,
        noise_level: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        n_init: int = 10,
        tol: float = 1e-4,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.noise_level = noise_level
        self.false_alarm_rate = false_alarm_rate
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True, multi_output=True)
        fit = robust_regression(
            features,
            np.asarray(targets, float).reshape(len(targets), -1),
            self._rule(),
            intercept=self.fit_intercept,
            starts=self.n_init,
            seed=self._seed(),
        )
        which = 0 if targets.ndim == 1 else slice(None)
        self.coef_, self.intercept_ = fit.model.coefficients[which], fit.model.intercepts[which]
        return self._record(fit)

    def predict(self, X: ArrayLike) -> Floats:
        return self._rows(X) @ self.coef_.T + self.intercept_
