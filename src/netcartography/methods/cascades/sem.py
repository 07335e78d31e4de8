"""The dynamic structural equation model of Baingana, Mateos and Giannakis. `sem_moments` states its objective."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.methods.cascades import sem_solvers
from netcartography.methods.cascades.sem_moments import Moments
from netcartography.methods.cascades.sem_solvers import Momentum, Point
from netcartography.numerics.arrays import Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.state import StateFile, load_state, part_of, save_state, with_prefixes
from netcartography.numerics.validation import require_count, require_forgetting, require_positive

BatchSolver = Literal["active-set", "fista", "ista"]
Solver = Literal[BatchSolver, "real-time", "sgd"]
STATE_KIND, STATE_VERSION = "structural equation tracker", 1
FORGETTINGS = (1.0, 0.98, 0.95, 0.9, 0.8, 0.6, 0.3)
CHECK_EVERY = 10
PENALTY_ROUNDS, PENALTY_SETTLED = 30, 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class SemFit(Brief):
    """`influence[i, j]` is that of node j on node i, and `external[i]` multiplies node i's susceptibility."""

    influence: Floats
    external: Floats
    penalty: float
    convergence: Convergence


def fit_sem(
    periods: Iterable[ArrayLike],
    susceptibility: ArrayLike | None = None,
    *,
    penalty: float | None = None,
    forgetting: float = 1.0,
    solver: BatchSolver = "active-set",
    tolerance: float = 1e-6,
    max_iterations: int = 20_000,
) -> SemFit:
    """The static estimator, or with `forgetting` the exponentially weighted one at the last period.

    Each period is a table of adoption times, with a row per cascade and a column per node. By default the penalty is
    that which suits the noise that it leaves (a scaled lasso).
    """
    _check(solver, get_args(BatchSolver), forgetting, penalty, tolerance, max_iterations)
    if getattr(periods, "ndim", None) == 2:
        raise InputError("periods is one table. Give a list of tables, as in fit_sem([times]).")
    each = (Moments.of(times, susceptibility) for times in periods)
    if (first := next(each, None)) is None:
        raise InputError("There are no periods. Give a list of tables of adoption times.")
    moments = reduce(lambda past, period: past.followed_by(period, forgetting), each, first)
    if not moments.weight:
        raise InputError("There are no cascades. Give each period a row per cascade.")
    return _solve(moments, _no_edges(len(first.gram)), penalty, solver, tolerance, max_iterations)


class SemTracker:
    """The exponentially weighted estimator, one period at a time, in memory that depends only on the nodes.

    `active-set`, `fista` and `ista` solve each period from the last one's answer. `real-time` takes one accelerated
    step a period, and `sgd` one step on the newest period alone.
    """

    def __init__(
        self,
        forgetting: float = 0.95,
        *,
        penalty: float | None = None,
        solver: Solver = "active-set",
        tolerance: float = 1e-6,
        max_iterations: int = 20_000,
    ) -> None:
        _check(solver, get_args(Solver), forgetting, penalty, tolerance, max_iterations)
        self.forgetting, self.penalty, self.solver = forgetting, penalty, solver
        self.tolerance, self.max_iterations = tolerance, max_iterations
        self.prediction_error = np.nan
        """The mean squared error on the latest period of the estimate from before it."""
        self._state: tuple[Moments, Momentum] | None = None

    def __repr__(self) -> str:
        return f"SemTracker({self.forgetting}, penalty={self.penalty}, solver={self.solver!r})"

    def update(self, times: ArrayLike, susceptibility: ArrayLike | None = None) -> SemFit:
        """`times` has a row per cascade and a column per node. The cascades may differ from period to period."""
        period = Moments.of(times, susceptibility)
        if self._state is None:
            moments, momentum, error = period, Momentum.at_rest(_no_edges(len(period.gram))), np.nan
        else:
            # A period with no cascades ages nothing, or a long silence would leave no data at all.
            moments = self._state[0].followed_by(period, self.forgetting if period.weight else 1.0)
            momentum, cells = self._state[1], period.weight * len(period.gram)
            error = period.squared_error(*momentum.point) / cells if cells else np.nan
        if not moments.weight:
            return SemFit(*momentum.point, self.penalty or 0.0, Convergence(0, 0.0, self.tolerance))
        if self.solver in get_args(BatchSolver):
            fit = _solve(moments, momentum.point, self.penalty, self.solver, self.tolerance, self.max_iterations)
            momentum = Momentum.at_rest((fit.influence.copy(), fit.external.copy()))
        else:
            fit, momentum = self._step(moments, period, momentum)
        self._state, self.prediction_error = (moments, momentum), error
        return fit

    def _step(self, moments: Moments, period: Moments, momentum: Momentum) -> tuple[SemFit, Momentum]:
        penalty = self.penalty or moments.noise_penalty(moments.squared_error(*momentum.point))
        if self.solver == "real-time":
            momentum = momentum.advanced(moments, penalty, sem_solvers.step_size(moments))
        elif period.weight:
            share, step = period.weight / moments.weight, sem_solvers.step_size(period)
            momentum = Momentum.at_rest(sem_solvers.proximal_step(period, momentum.point, share * penalty, step))
        convergence = Convergence(1, moments.violation(*momentum.point, penalty), self.tolerance)
        return SemFit(momentum.point[0].copy(), momentum.point[1].copy(), penalty, convergence), momentum

    def save(self, path: StateFile) -> None:
        settings = {
            name: getattr(self, name) for name in ("forgetting", "penalty", "solver", "tolerance", "max_iterations")
        }
        own: dict[str, Any] = {
            "settings": json.dumps(settings, default=np.generic.item),
            "error": self.prediction_error,
        }
        if self._state:
            momentum = self._state[1]
            own["influence"], own["external"] = zip(momentum.point, momentum.previous, strict=True)
            own["term"] = momentum.term
        moments = vars(self._state[0]) if self._state else {}
        save_state(path, STATE_KIND, STATE_VERSION, with_prefixes(own=own, moments=moments))

    @classmethod
    def load(cls, path: StateFile) -> "SemTracker":
        state = load_state(path, STATE_KIND, STATE_VERSION)
        own = part_of(state, "own")
        tracker = cls(**json.loads(own["settings"].item()))
        tracker.prediction_error = float(own["error"])
        if saved := part_of(state, "moments"):
            point, previous = zip(own["influence"], own["external"], strict=True)
            weights = float(saved["weight"]), float(saved["squared_weight"])
            moments = Moments(saved["gram"], saved["cross"], saved["energy"], *weights)
            tracker._state = moments, Momentum(point, previous, float(own["term"]))
        return tracker


def choose_forgetting(periods: Sequence[Any], penalty: float | None = None) -> float:
    """The factor whose tracker best predicts each next period. A period is times, or (times, susceptibility).

    The search runs down from 1, and stops at the second factor that does no better.
    """
    errors: list[float] = []
    for forgetting in FORGETTINGS if len(periods) > 2 else ():
        tracker, total = SemTracker(forgetting, penalty=penalty), 0.0
        for period in periods:
            times, susceptibility = period if isinstance(period, tuple) else (period, None)
            tracker.update(times, susceptibility)
            total += np.nan_to_num(tracker.prediction_error) * np.shape(times)[0]
        errors.append(total)
        if np.argmin(errors) < len(errors) - 2:
            break
    return FORGETTINGS[int(np.argmin(errors or [0]))]


def _check(
    solver: str, known: Sequence[str], forgetting: float, penalty: float | None, tolerance: float, iterations: int
) -> None:
    if solver not in known:
        raise InputError(f"solver is {solver!r}. Give one of {', '.join(known)}.")
    require_forgetting(forgetting)
    require_positive(penalty=penalty, tolerance=tolerance)
    require_count(max_iterations=iterations)


def _no_edges(nodes: int) -> Point:
    return np.zeros((nodes, nodes)), np.zeros(nodes)


def _solve(
    moments: Moments, point: Point, penalty: float | None, solver: str, tolerance: float, max_iterations: int
) -> SemFit:
    penalty = penalty or _settled_penalty(moments, point)
    if solver == "active-set":
        point, iterations, violation = sem_solvers.active_set(moments, point, penalty, tolerance, max_iterations)
    else:
        iterates = (sem_solvers.fista if solver == "fista" else sem_solvers.ista)(moments, point, penalty)
        for iterations, point in enumerate(islice(iterates, max_iterations), 1):
            due = iterations % CHECK_EVERY == 0 or iterations == max_iterations
            if due and (violation := moments.violation(*point, penalty)) <= tolerance:
                break
    convergence = Convergence(iterations, violation, tolerance)
    convergence.warn_unless_converged(f"The {solver} solver")
    return SemFit(*point, penalty, convergence)


def _settled_penalty(moments: Moments, point: Point) -> float:
    """Alternate between the noise that a penalty leaves and the penalty that suits that noise."""
    penalty = moments.noise_penalty(min(moments.squared_error(*point), moments.spread * len(moments.gram)))
    for _ in range(PENALTY_ROUNDS):
        point = sem_solvers.active_set(moments, point, penalty, PENALTY_SETTLED, 100)[0]
        penalty, before = moments.noise_penalty(moments.squared_error(*point)), penalty
        if abs(penalty - before) < PENALTY_SETTLED * before:
            break
    return penalty
