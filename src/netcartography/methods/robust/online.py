"""Robust PCA of a stream: judge each sample by the present subspace, then learn from what is not an outlier."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from netcartography.errors import InputError
from netcartography.methods.robust.cells import noise_levels
from netcartography.methods.robust.model import OutlierKind, RobustModel
from netcartography.methods.robust.outlier_step import kept_share, outlier_part
from netcartography.methods.robust.pca import robust_pca
from netcartography.methods.robust.reweighting import DEFAULT_RULE, OutlierRule
from netcartography.methods.robust.scales import NEGLIGIBLE, Scaling, cutoff, median, normal_cutoff
from netcartography.methods.robust.subspace import Subspace
from netcartography.numerics.arrays import Floats
from netcartography.numerics.recursive_least_squares import RecursiveLeastSquares
from netcartography.numerics.state import part_of, with_prefixes
from netcartography.numerics.validation import require_count, require_forgetting

RIDGE = 1e-6  # in samples
LONGEST_BLOCK = 1000
RECENT = 100, 1000  # the fewest and most samples behind the cutoffs


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    """`batch_size` rows share one update. With none, that is a tenth of the rows that the tracker remembers."""

    rank: int | None = None
    kind: OutlierKind = "rows"
    rule: OutlierRule = DEFAULT_RULE
    forgetting: float = 1.0
    order: Literal["second", "first"] = "second"
    standardize: bool = True
    warm_up: int = 200
    batch_size: int | None = None

    def __post_init__(self) -> None:
        require_forgetting(self.forgetting)
        require_count(rank=self.rank, warm_up=self.warm_up, batch_size=self.batch_size)
        if self.order not in ("second", "first"):
            raise InputError(f"order is {self.order!r}. Give 'second' or 'first'.")
        if self.rule.n_outliers is not None:
            raise InputError("A stream has no count of outliers. Give a penalty or a noise level, or neither.")


@dataclass(eq=False)
class SubspaceTracker:
    """Minimises the exponentially weighted cost of `robust_pca`, in memory that does not grow with the stream.

    The first `warm_up` samples get a batch fit, which sets the rank and the units. After that the mean and the basis
    are regressed on the scores: by recursive least squares (second order) or by a gradient step (first order). The
    cutoffs follow the recent distances, so a lasting change is flagged at first and then learned.
    """

    settings: TrackerSettings = field(default_factory=TrackerSettings)
    model: RobustModel | None = None
    _early: Floats | None = None  # the samples so far, until there are `warm_up` of them
    _last: Floats = field(default_factory=lambda: np.empty(0))
    _recent: Floats = field(default_factory=lambda: np.empty((0, 2)))  # distances off and within
    _remembered: float = 0.0  # the sum of the samples' present weights
    _regression: RecursiveLeastSquares | None = None

    def update(self, samples: np.ndarray) -> Floats:
        """Take one sample, or rows of them in order. Returns each one's outlyingness before it was learned from.

        A sample that repeats the one before teaches nothing, so an idle or stuck source does not erase the model.
        """
        samples = np.atleast_2d(samples)
        if len(self._last) not in (0, samples.shape[1]):
            raise InputError(f"The sample has {samples.shape[1]} values, but the tracker has seen {len(self._last)}.")
        if np.isinf(samples).any():
            raise InputError("A sample is infinite. Mark a missing value with NaN.")
        fresh = self._fresh(samples)
        first = 0 if self._remembered else self._warm_up(samples, fresh)
        scores = np.zeros(len(samples))
        if self.model and first:
            scores[:first] = self.model.place(samples[:first]).outlyingness
        while first < len(samples):
            length = self.settings.batch_size or int(np.clip(self._remembered / 10, 1, LONGEST_BLOCK))
            if not fresh[first : first + length].any():
                length = int(fresh[first:].argmax()) or len(fresh)  # the whole idle spell at once
            rows = slice(first, first + length)
            scores[rows], first = self._learn(samples[rows], fresh[rows]), rows.stop
        self._last = np.array(samples[-1], float)
        return scores

    def _fresh(self, samples: np.ndarray) -> np.ndarray:
        before = np.vstack([self._last if len(self._last) else np.full(samples.shape[1], np.nan), samples[:-1]])
        return ((samples != before) & ~np.isnan(samples)).any(axis=1)

    def _warm_up(self, samples: np.ndarray, fresh: np.ndarray) -> int:
        """Returns the number of rows used. The fit is repeated only as the samples grow by a quarter."""
        settings, known = self.settings, 0 if self._early is None else len(self._early)
        rows = np.flatnonzero(fresh)[: settings.warm_up - known]
        if not len(rows):
            return len(samples)
        early = np.vstack([samples[:0] if self._early is None else self._early, samples[rows]], dtype=float)
        done = len(early) == settings.warm_up
        if done or not known or int(np.emath.logn(1.25, len(early))) > int(np.emath.logn(1.25, known)):
            self.model = robust_pca(
                early, settings.rank, settings.kind, settings.rule, standardize=settings.standardize
            ).model
        self._early = None if done else early
        if not done:
            return len(samples)
        assert self.model is not None
        if settings.order == "second":
            self._regression = RecursiveLeastSquares.start(
                _coefficients(self.model.subspace), RIDGE, settings.forgetting
            )
        self._learn(early, np.ones(len(early), bool))
        return int(rows[-1]) + 1

    def _learn(self, samples: np.ndarray, fresh: np.ndarray) -> Floats:
        assert self.model is not None
        model, subspace = self.model, self.model.subspace
        working = model.scaling.apply(samples)
        placed, residuals = model.project(working)
        if not fresh.any():
            return placed.outlyingness
        if model.kind == "cells":
            sizes = np.where(np.isnan(working), np.nan, np.abs(residuals))
            off = noise_levels(sizes, subspace.rank / len(subspace.mean))
            working -= outlier_part(residuals, np.abs(residuals), model.off_cutoff, model.loss)
        else:
            off = placed.off * model.off_cutoff
        weights = fresh * kept_share(placed.within if model.kind == "cells" else placed.outlyingness, 1, model.loss)
        self._remember(np.column_stack([off, placed.within * model.within_cutoff])[fresh])
        if weights.any():
            used = weights > 0
            subspace = self._regress(subspace, working[used], placed.scores[used], weights[used])
        self.model = self._with_cutoffs(model, subspace)
        return placed.outlyingness

    def _regress(self, subspace: Subspace, targets: Floats, scores: Floats, weights: Floats) -> Subspace:
        """The regressors are 1 and the whitened scores, so those of the past have the identity as their moments."""
        forgetting, coefficients = self.settings.forgetting, _coefficients(subspace)
        regressors = np.column_stack([np.ones(len(scores)), scores / np.sqrt(subspace.variances)])
        aged = weights * forgetting ** np.arange(len(weights))[::-1]
        past = self._remembered * forgetting ** len(weights)
        self._remembered = past + aged.sum()
        moments = (past * np.eye(regressors.shape[1]) + (regressors.T * aged) @ regressors) / self._remembered
        if self._regression is None:
            errors = np.nan_to_num(targets - regressors @ coefficients.T, copy=False)
            coefficients += errors.T @ (regressors * aged[:, None]) / (self._remembered * np.linalg.norm(moments, 2))
        else:
            _add_rows(self._regression, regressors, targets, weights)
            coefficients = self._regression.coefficients
        learned = _subspace_of(coefficients, moments, subspace.noise)
        if self._regression is not None:
            _change_regressors(self._regression, learned)
        return learned

    def _remember(self, distances: Floats) -> None:
        memory = 1 / max(1 - self.settings.forgetting, 1 / RECENT[1])
        self._recent = np.vstack([self._recent, distances])[-max(int(memory), RECENT[0]) :]

    def _with_cutoffs(self, model: RobustModel, subspace: Subspace) -> RobustModel:
        off, within = self._recent.T
        rate, typical = self.settings.rule.false_alarm_rate / 2, max(median(off), NEGLIGIBLE)
        if model.kind == "cells":
            noise, threshold = typical**2, normal_cutoff(typical, 1, rate / len(subspace.mean))
        else:
            noise, threshold = typical**2 / max(subspace.freedom, 1), cutoff(off, subspace.freedom, rate)
        return replace(
            model,
            subspace=replace(subspace, noise=noise),
            off_cutoff=model.off_cutoff if self.settings.rule.has_unit else threshold,
            within_cutoff=cutoff(within, subspace.rank, rate),
        )

    def state(self) -> dict[str, np.ndarray]:
        own = {"last": self._last, "recent": self._recent, "remembered": self._remembered}
        parts: dict[str, Any] = {"tracker": own | ({} if self._early is None else {"early": self._early})}
        if self.model:
            model = asdict(self.model)
            parts |= {"scaling": model.pop("scaling"), "subspace": model.pop("subspace"), "model": model}
        if self._regression:
            parts["regression"] = asdict(self._regression)
        return with_prefixes(**parts)

    @classmethod
    def from_state(cls, settings: TrackerSettings, state: Mapping[str, np.ndarray]) -> "SubspaceTracker":
        def part(name: str) -> dict[str, Any]:
            return {key: value if value.ndim else value.item() for key, value in part_of(state, name).items()}

        own, model, regression = part("tracker"), part("model"), part("regression")
        return cls(
            settings,
            RobustModel(Scaling(**part("scaling")), Subspace(**part("subspace")), **model) if model else None,
            own.get("early"),
            own["last"],
            own["recent"],
            own["remembered"],
            RecursiveLeastSquares(**regression) if regression else None,
        )


def _coefficients(subspace: Subspace) -> Floats:
    return np.column_stack([subspace.mean, subspace.basis.T * np.sqrt(subspace.variances)])


def _subspace_of(coefficients: Floats, moments: Floats, noise: float) -> Subspace:
    """The principal axes of the fitted values, given the regressors' moments."""
    spreads, turns = np.linalg.eigh(moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]))
    factor = coefficients[:, 1:] @ (turns * np.sqrt(np.maximum(spreads, 0)))
    axes, values, _ = np.linalg.svd(factor, full_matrices=False)
    return Subspace(coefficients @ moments[0], axes.T, np.maximum(values, NEGLIGIBLE) ** 2, noise)


def _add_rows(regression: RecursiveLeastSquares, regressors: Floats, targets: Floats, weights: Floats) -> None:
    """With no gaps, a block says no more than its projection on the regressors, which has one row for each."""
    (count, inputs), forgetting = regressors.shape, regression.forgetting
    if count > 4 * inputs and forgetting**inputs > NEGLIGIBLE and not np.isnan(targets).any():
        root = np.sqrt(weights * forgetting ** np.arange(count)[::-1])[:, None]
        span, regressors = np.linalg.qr(regressors * root)
        # The update will age these few rows, and the past by as many. Both are allowed for.
        targets, weights = (span * root).T @ targets, forgetting ** -np.arange(float(inputs))[::-1]
        for sums in (regression.information, regression.moments):
            sums *= forgetting ** (count - inputs)
    root = np.sqrt(weights)[:, None]
    regression.update(regressors * root, targets * root)


def _change_regressors(regression: RecursiveLeastSquares, subspace: Subspace) -> None:
    """Restate the sums in the whitened scores of `subspace`. Left alone, the basis would grow without bound."""
    change = np.eye(subspace.rank + 1)
    whitening = subspace.basis / np.sqrt(subspace.variances)[:, None]
    change[1:] = whitening @ regression.coefficients
    change[1:, 0] -= whitening @ subspace.mean
    regression.information = change @ regression.information @ change.T
    regression.moments = regression.moments @ change.T
    regression.prior, regression.coefficients = _coefficients(subspace), _coefficients(subspace)
