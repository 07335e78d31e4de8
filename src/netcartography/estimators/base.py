"""What the estimators share. They take X and y by those names, as scikit-learn requires."""

from abc import ABC, abstractmethod
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, OutlierMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from netcartography.errors import InputError
from netcartography.methods.robust.reweighting import COVERAGE, OutlierRule, RobustFit
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import require_count, require_positive

FLOATS = [np.float64, np.float32]
RULE_NAMES = {"tolerance": "tol", "max_iterations": "max_iter"}
COUNTS = ("n_components", "n_clusters", "n_neighbors", "n_init", "max_iter", "max_samples")
POSITIVES = ("tol", "alpha", "gamma")


def trimmed_mean(merits: Floats) -> float:
    """Of the best rows only, so that outliers in a held-out fold do not choose the settings."""
    return float(np.sort(merits)[int((1 - COVERAGE) * len(merits)) :].mean())


class RobustEstimator(BaseEstimator):
    """Turns the parameters that every estimator names alike into an `OutlierRule`."""

    def _rule(self) -> OutlierRule:
        """Also checks the parameters that the methods know by other names."""
        given = vars(self)
        require_count(**{name: given[name] for name in COUNTS if given.get(name) not in (None, "nuclear")})
        require_positive(**{name: given.get(name) for name in POSITIVES})
        names = {field.name: RULE_NAMES.get(field.name, field.name) for field in fields(OutlierRule)}
        return OutlierRule(**{field: given[name] for field, name in names.items() if name in given})

    def _seed(self) -> int:
        state = self.random_state
        return int(state) if isinstance(state, Integral) else int(check_random_state(state).randint(2**31 - 1))

    def _rows(self, X: ArrayLike, *, reset: bool = False, dtype: Any = FLOATS) -> np.ndarray:
        if not reset:
            check_is_fitted(self)
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=finite)

    def _record(self, fit: RobustFit[Any]) -> Self:
        self.outlier_mask_, self.penalty_, self.threshold_ = fit.outlying, fit.penalty, fit.threshold
        self.n_iter_ = fit.convergence.iterations
        return self


class RobustTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RobustEstimator):
    n_components_: int

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _scores(self, X: ArrayLike) -> np.ndarray:
        """What `inverse_transform` is given."""
        check_is_fitted(self)
        scores = check_array(X, dtype=FLOATS)
        if scores.shape[1] != self.n_components_:
            raise InputError(f"X has {scores.shape[1]} columns, but there are {self.n_components_} components.")
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class RobustDetector(OutlierMixin, RobustTransformer, ABC):
    """A transformer that is also an outlier detector."""

    @property
    def offset_(self) -> float:
        check_is_fitted(self)
        return -1.0

    @abstractmethod
    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus each row's distance over the cutoff. As elsewhere in scikit-learn, lower is more outlying."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """Negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Ints:
        """−1 for an outlier, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)
