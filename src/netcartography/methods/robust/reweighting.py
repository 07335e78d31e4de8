"""Fitting any model with outlying rows: alternate the outlier step with a weighted least-squares fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Generic, TypeVar, get_args

import numpy as np

from netcartography.errors import InputError
from netcartography.methods.robust.outlier_step import Loss, kept_share, penalty_of, robust_cost, threshold_of
from netcartography.methods.robust.scales import NEGLIGIBLE, cutoff, cutoff_for_count, normal_cutoff
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.validation import require_count, require_non_negative, require_positive

Model = TypeVar("Model")
Other = TypeVar("Other")
Refit = Callable[[Floats, Model], tuple[Model, Floats]]  # weights and the last model -> a model and residual sizes

FALSE_ALARM_RATE = 0.025  # the customary 97.5% cutoff
COVERAGE = 0.75  # the share of rows that a robust start trusts
START_ITERATIONS, START_TOLERANCE = 20, 1e-2


def require_count_or_share(**counts: float | None) -> None:
    require_non_negative(**counts)
    for name, count in counts.items():
        if count is not None and count >= 1 and not isinstance(count, Integral):
            raise InputError(f"{name} is {count}. Give a whole number, or a share below 1.")


@dataclass(frozen=True, kw_only=True)
class OutlierRule:
    """What counts as an outlier, and how long to iterate.

    Give at most one of `penalty` (λ), `n_outliers` (a count, or a share below 1) and `noise_level` (a standard
    deviation). With none, the noise level is estimated. `false_alarm_rate` is the share of ordinary rows or cells that
    a threshold from the noise level would flag.
    """

    loss: Loss = "trimmed"
    penalty: float | None = None
    n_outliers: float | None = None
    noise_level: float | None = None
    false_alarm_rate: float = FALSE_ALARM_RATE
    tolerance: float = 1e-3
    max_iterations: int = 500

    def __post_init__(self) -> None:
        if self.loss not in get_args(Loss):
            raise InputError(f"loss is {self.loss!r}. Give 'trimmed', 'huber' or 'log'.")
        given = [name for name in ("penalty", "n_outliers", "noise_level") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the threshold for outliers. Give one of them.")
        require_positive(penalty=self.penalty, noise_level=self.noise_level, tolerance=self.tolerance)
        require_count(max_iterations=self.max_iterations)
        require_count_or_share(n_outliers=self.n_outliers)
        if not (isinstance(self.false_alarm_rate, Real) and 0 < self.false_alarm_rate < 0.5):
            raise InputError(f"false_alarm_rate is {self.false_alarm_rate}. Give a share between 0 and 0.5.")

    @property
    def has_unit(self) -> bool:
        """Whether the threshold is stated in the data's unit."""
        return self.penalty is not None or self.noise_level is not None

    def count(self, among: int) -> int | None:
        if self.n_outliers is None:
            return None
        count = round(self.n_outliers * among if self.n_outliers < 1 else self.n_outliers)
        if count >= among:
            raise InputError(f"{count:,} outliers among {among:,} would leave nothing to fit. Give fewer.")
        return count

    def in_unit(self, unit: float) -> "OutlierRule":
        """The same rule for data divided by `unit`."""
        penalty = self.penalty and penalty_of(threshold_of(self.penalty, self.loss) / unit, self.loss)
        return replace(self, penalty=penalty, noise_level=self.noise_level and self.noise_level / unit)

    def at(self, threshold: float) -> "OutlierRule":
        return replace(self, penalty=penalty_of(threshold, self.loss), n_outliers=None, noise_level=None)

    def threshold(self, sizes: Floats, freedom: float, floor: float = NEGLIGIBLE) -> float:
        """For residuals of these sizes, in so many dimensions."""
        if self.penalty is not None:
            return threshold_of(self.penalty, self.loss)
        if self.noise_level is not None:
            return normal_cutoff(self.noise_level, freedom, self.false_alarm_rate)
        if (count := self.count(sizes.size)) is not None:
            return max(cutoff_for_count(sizes, count), floor * NEGLIGIBLE)
        return cutoff(sizes, freedom, self.false_alarm_rate, floor)

    def fixed(self, sizes: Floats, freedom: float, floor: float = NEGLIGIBLE) -> "OutlierRule":
        """With the noise level taken once, so that what follows has one cost to lower. A count stays a count."""
        return self if self.n_outliers is not None else self.at(self.threshold(sizes, freedom, floor))


DEFAULT_RULE = OutlierRule()


@dataclass(frozen=True, eq=False)
class RobustFit(Generic[Model]):
    """`sizes` are the norms of the rows' residuals, and `weights` their kept shares at `threshold`."""

    model: Model
    sizes: Floats
    weights: Floats
    threshold: float
    loss: Loss
    convergence: Convergence

    def with_model(self, model: Other) -> "RobustFit[Other]":
        return RobustFit(model, self.sizes, self.weights, self.threshold, self.loss, self.convergence)

    @property
    def outlying(self) -> Bools:
        return self.sizes > self.threshold

    @property
    def penalty(self) -> float:
        return penalty_of(self.threshold, self.loss)

    @property
    def cost(self) -> float:
        return robust_cost(self.sizes, self.threshold, self.loss)

    @property
    def inlier_error(self) -> float:
        """The squared error of the rows that are not outliers, which least trimmed squares minimises."""
        return float(np.sum(self.sizes[~self.outlying] ** 2))


def settle(
    refit: Refit[Model], model: Model, sizes: Floats, rule: OutlierRule, floor: float = NEGLIGIBLE
) -> RobustFit[Model]:
    """Alternate from a model and its residual sizes until they stop moving. `rule` has a penalty or a count.

    With a count the threshold follows the sizes, and ends at a penalty whose solution has that many outliers.
    """
    iteration, change = 0, np.inf
    while True:
        threshold = rule.threshold(sizes, 0, floor)
        weights = kept_share(sizes, threshold, rule.loss)
        if not weights.any():
            raise InputError("Every row would be an outlier. Give a larger penalty or noise level.")
        if change <= rule.tolerance or iteration == rule.max_iterations:
            convergence = Convergence(iteration, change, rule.tolerance)
            return RobustFit(model, sizes, weights, threshold, rule.loss, convergence)
        earlier, iteration = sizes, iteration + 1
        model, sizes = refit(weights, model)
        moved, spread, negligible = sizes - earlier, _weighted_square(weights, sizes), weights.sum() * floor**2
        change = (_weighted_square(weights, moved) / (spread + negligible)) ** 0.5 if spread > negligible / 100 else 0.0


def _weighted_square(weights: Floats, values: Floats) -> float:
    return float(np.einsum("i,i,i", weights, values, values))


def concentrate(
    refit: Refit[Model], model: Model, sizes: Floats, coverage: float = COVERAGE, floor: float = NEGLIGIBLE
) -> RobustFit[Model]:
    """A rough fit to the share of the rows that it fits best, which the other rows cannot sway."""
    rule = OutlierRule(
        n_outliers=int((1 - coverage) * len(sizes)), tolerance=START_TOLERANCE, max_iterations=START_ITERATIONS
    )
    return settle(refit, model, sizes, rule, floor)


def fit_from_start(
    refit: Refit[Model], model: Model, sizes: Floats, rule: OutlierRule, freedom: float, floor: float
) -> RobustFit[Model]:
    """From a robust start, fix the threshold and solve the problem that `rule` asks for."""
    if rule.n_outliers is None and not rule.has_unit:
        # A fit to some of the rows flatters those rows, so the level comes from a fit to all that look ordinary.
        ordinary = replace(rule, loss="trimmed", max_iterations=START_ITERATIONS, tolerance=START_TOLERANCE)
        start = settle(refit, model, sizes, ordinary.fixed(sizes, freedom, floor), floor)
        model, sizes = start.model, start.sizes
    return settle(refit, model, sizes, rule.fixed(sizes, freedom, floor), floor)
