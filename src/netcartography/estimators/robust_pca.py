"""Robust PCA of a table."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.estimators.linear_subspace import LinearSubspace, Standardize
from netcartography.methods.robust.model import OutlierKind
from netcartography.methods.robust.outlier_step import Loss
from netcartography.methods.robust.path import RobustificationPath, robustification_path
from netcartography.methods.robust.pca import Rank, robust_pca
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE


class RobustPCA(LinearSubspace):
    """PCA that sets outlying rows or cells aside, and accepts NaN for a missing value.

    It minimises ‖X − 1mᵀ − SUᵀ − O‖² plus a penalty that keeps the outlier matrix O sparse.

    Parameters
    ----------
    n_components : int, None or "nuclear"
        None keeps the components that stand above the noise. "nuclear" takes the rank of stable pursuit.
    outliers : "rows" or "cells"
        Whole rows are wrong (up to a quarter of them), or single cells are (perhaps some in every row).
    loss : "trimmed", "huber" or "log"
        The penalty on O: its count (least trimmed squares), its norms (Huber's loss), or their reweighted form.
    penalty, n_outliers, noise_level : float, optional
        At most one of: λ; the count of outlying rows or cells, or their share; the noise's standard deviation.
        With none, the noise level is estimated.
    false_alarm_rate : float
        The share of ordinary rows that may be flagged, where the threshold comes from the noise level.
    standardize : bool or "auto"
        Give each column its own scale, so that no column's unit matters. "auto" does unless `penalty` or
        `noise_level` is given, as those presume one unit for all columns.
    within_subspace : bool
        Rows far along the subspace are outliers too. False is the model of Mateos and Giannakis alone.
    n_init : int
        The number of starts, for outlying rows. The first is robust, and the others random.
    tol, max_iter
        Stop once the residuals change by this share, or warn after so many rounds.
    random_state : int, RandomState or None
        For the further starts, and for the 20,000 rows on which a longer table's start is found.

    Attributes
    ----------
    components_, mean_, explained_variance_, explained_variance_ratio_, n_components_
        As in scikit-learn's PCA, and in the data's units, but of the rows and cells that are not outliers.
    noise_variance_ : (n_features,) array
    outlier_mask_ : (n_samples,) array
        The training rows that are outliers, or that hold an outlying cell.
    penalty_ : float
        The λ whose threshold is the cutoff off the subspace.
    """

    def __init__(
        self,
        n_components: Rank = None,
        *,
        outliers: OutlierKind = "rows",
        loss: Loss = "trimmed",
        penalty: float | None = None,
        n_outliers: float | None = None,
        noise_level: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        standardize: Standardize = "auto",
        within_subspace: bool = True,
        n_init: int = 1,
        tol: float = 1e-3,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.outliers = outliers
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.noise_level = noise_level
        self.false_alarm_rate = false_alarm_rate
        self.standardize = standardize
        self.within_subspace = within_subspace
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = self._rows(X, reset=True)
        if (empty := np.isnan(rows).all(axis=0)).any():
            name = getattr(self, "feature_names_in_", range(len(empty)))[int(empty.argmax())]
            raise InputError(f"Column {name!r} has no values, so nothing can be said of it. Leave it out.")
        fit = robust_pca(
            rows,
            self.n_components,
            self.outliers,
            self._rule(),
            standardize=self._standardizes(),
            within_subspace=self.within_subspace,
            starts=self.n_init,
            seed=self._seed(),
        )
        self._adopt(fit.model, rows.dtype)
        self.n_iter_ = fit.convergence.iterations
        self.outlier_mask_ = fit.model.place(rows).outlyingness > 1
        return self

    def path(self, X: ArrayLike, n_penalties: int = 30, *, from_fit: bool = False) -> RobustificationPath:
        """The outliers of X at the fitted rank, as the penalty falls from where there are none.

        The loss is Huber's, from plain PCA; or with `from_fit`, this fit's own, from this fit.
        """
        rows = self._rows(X)
        path = robustification_path(rows, self.model_, n_penalties, from_fit=from_fit)
        return replace(path, thresholds=path.thresholds * self._unit, norms=path.norms * self._unit)
