"""Robust PCA of a stream."""

import json
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from netcartography.errors import InputError
from netcartography.estimators.linear_subspace import LinearSubspace, Standardize
from netcartography.methods.robust.model import OutlierKind
from netcartography.methods.robust.online import SubspaceTracker, TrackerSettings
from netcartography.methods.robust.outlier_step import Loss
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.numerics.state import StateFile, load_state, save_state

STATE_KIND, STATE_VERSION = "online robust PCA", 1


class OnlineRobustPCA(LinearSubspace):
    """`RobustPCA` for rows that arrive over time, in constant memory. The parameters not listed are as there.

    Parameters
    ----------
    n_components : int or None
        None chooses it from the first `warm_up` rows, and keeps it.
    forgetting : float
        Each row multiplies the weight of the earlier ones by this. 0.999 remembers about a thousand rows.
    order : "second" or "first"
        Recursive least squares, or a gradient step, which is cheaper and adapts more slowly where there are gaps.
    warm_up : int
        These first rows get a batch fit, which sets the rank and the columns' scales.
    batch_size : int or None
        The most rows that share one update. None is a tenth of the rows remembered, and 1 is row by row.

    Attributes
    ----------
    stream_scores_ : array
        `score_samples` of the rows of the last call, each judged before it was learned from.
    n_samples_seen_ : int
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        forgetting: float = 1.0,
        order: Literal["second", "first"] = "second",
        outliers: OutlierKind = "rows",
        loss: Loss = "trimmed",
        penalty: float | None = None,
        noise_level: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        standardize: Standardize = "auto",
        warm_up: int = 200,
        batch_size: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.forgetting = forgetting
        self.order = order
        self.outliers = outliers
        self.loss = loss
        self.penalty = penalty
        self.noise_level = noise_level
        self.false_alarm_rate = false_alarm_rate
        self.standardize = standardize
        self.warm_up = warm_up
        self.batch_size = batch_size

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Start afresh, and take the rows in order."""
        return self._take(X, afresh=True)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        return self._take(X, afresh=not hasattr(self, "tracker_"))

    def _take(self, X: ArrayLike, afresh: bool) -> Self:
        rows = self._rows(X, reset=afresh)
        tracker = SubspaceTracker(self._settings()) if afresh else self.tracker_
        scores = tracker.update(rows)
        if tracker.model is None:
            raise InputError("Every value is missing. Give at least one measurement.")
        self.tracker_: SubspaceTracker = tracker
        self.n_samples_seen_: int = len(rows) + (0 if afresh else self.n_samples_seen_)
        self.stream_scores_ = -scores
        self._adopt(tracker.model, rows.dtype)
        return self

    def save(self, path: StateFile) -> None:
        """Write the parameters and the state as plain arrays, which later releases can read."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", ())
        own = {"parameters": self.get_params(), "seen": self.n_samples_seen_, "names": list(names)}
        text = json.dumps(own | {"dtype": self.components_.dtype.name}, default=np.generic.item)
        save_state(path, STATE_KIND, STATE_VERSION, {"estimator": text, **self.tracker_.state()})

    @classmethod
    def load(cls, path: StateFile) -> Self:
        state = load_state(path, STATE_KIND, STATE_VERSION)
        own = json.loads(state["estimator"].item())
        resumed = cls(**own["parameters"])
        resumed.tracker_ = SubspaceTracker.from_state(resumed._settings(), state)
        assert resumed.tracker_.model is not None
        resumed._adopt(resumed.tracker_.model, np.dtype(own["dtype"]))
        resumed.n_samples_seen_, resumed.n_features_in_ = own["seen"], len(resumed.mean_)
        if own["names"]:
            resumed.feature_names_in_ = np.array(own["names"], object)
        return resumed

    def _settings(self) -> TrackerSettings:
        return TrackerSettings(
            rank=self.n_components,
            kind=self.outliers,
            rule=self._rule(),
            forgetting=self.forgetting,
            order=self.order,
            standardize=self._standardizes(),
            warm_up=self.warm_up,
            batch_size=self.batch_size,
        )
