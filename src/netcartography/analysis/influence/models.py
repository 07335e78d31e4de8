"""Running each model over a log's periods."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netcartography.analysis.influence.log import EventLog
from netcartography.methods import cascades
from netcartography.methods.cascades.abrupt import changes_in_errors
from netcartography.methods.cascades.log import Cells
from netcartography.methods.cascades.sem import Solver
from netcartography.network import limits
from netcartography.numerics.arrays import Floats, Ints

MOST_PAIRS_OF_EVENTS = 20_000_000_000
MOST_SEM_NODES, MOST_SEM_CELLS = 5_000, 100_000_000
UNREACHED = 2.0  # times the longest cascade


@dataclass(frozen=True, eq=False)
class Estimate:
    """`edges` number their period, source and target. Each of `external` has shape (periods, nodes)."""

    method: str
    edges: pd.DataFrame
    external: dict[str, Floats]
    forgetting: float
    changes: Ints
    law: cascades.DelayLaw | None = None
    penalty: float | None = None


def survival_estimate(log: EventLog, forgetting: float | None, least_confidence: float, online: bool) -> Estimate:
    limits.refuse_above(
        MOST_PAIRS_OF_EVENTS, log.first.pairs, "pairs of events within cascades", "Leave out the largest cascades."
    )
    if online:
        return _online_estimate(log, forgetting, least_confidence)
    fit = cascades.fit_influence(log.first).likely(least_confidence)
    history = cascades.rates_by_period(log.first, fit, log.boundaries, forgetting)
    edges = _survival_edges(history, log.first.age.max())
    return Estimate("survival", edges, _outside(history), history.forgetting, history.changes, fit.law)


def _online_estimate(log: EventLog, forgetting: float | None, least_confidence: float) -> Estimate:
    tracker = cascades.SurvivalTracker(forgetting, least_confidence=least_confidence)
    ends = np.append(log.boundaries, np.nextafter(log.first.until, np.inf))
    external: dict[str, Floats] = defaultdict(lambda: np.zeros((len(ends), len(log.names))))
    edges, changes = [], []
    for period, (events, until) in enumerate(zip(log.by_period(), ends, strict=True)):
        if history := tracker.update(*events, until, log.susceptibility_to(events[0])):
            latest, last = history, len(history.rate) - 1
            longest = log.first.age[log.first.time < until].max()
            edges.append(_survival_edges(history, longest).query(f"period == {last}").assign(period=period))
            for name, values in _outside(history).items():
                external[name][period, : values.shape[1]] = values[-1]
            changes += [period] * int(last in history.changes)
    table = pd.concat(edges, ignore_index=True)
    return Estimate("survival", table, dict(external), latest.forgetting, np.array(changes, np.int64), latest.fit.law)


def _outside(history: cascades.InfluenceHistory) -> dict[str, Floats]:
    return {"weight": history.external_rate, "adoptions": history.external_adoptions, "crowd": history.crowd_adoptions}


def _survival_edges(history: cascades.InfluenceHistory, longest: float) -> pd.DataFrame:
    fit, (period, edge) = history.fit, np.nonzero(history.rate)
    weight = history.rate[period, edge]
    return pd.DataFrame(
        {
            "period": period,
            "source": fit.source[edge],
            "target": fit.target[edge],
            "weight": weight,
            "probability": -np.expm1(-weight * fit.law.integral(*fit.law.locate(np.array([longest])))),
            "confidence": fit.confidence[edge],
            "transmissions": history.transmissions[period, edge],
        }
    )


class _SemPeriods(Sequence):
    """Each period's (times, susceptibility), made on demand. A cascade starts anew in each period, as in the paper."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._periods = [self._aged(*events) for events in log.by_period()]
        self._longest = max(age.max(initial=0) for _, (_, _, age) in self._periods) or 1.0
        cells = max(len(names) for names, _ in self._periods) * len(log.names)
        limits.refuse_above(MOST_SEM_CELLS, cells, "nodes times cascades in a period", "Give a shorter --period.")

    @staticmethod
    def _aged(cascade: Ints, node: Ints, time: Floats) -> tuple[Ints, Cells]:
        names, first, row = np.unique(cascade, return_index=True, return_inverse=True)
        return names, (row, node, time - time[first][row])

    def __len__(self) -> int:
        return len(self._periods)

    def __getitem__(self, period: Any) -> Any:
        names, (row, node, age) = self._periods[period]
        times = np.full((len(names), len(self._log.names)), UNREACHED)
        np.minimum.at(times, (row, node), age / self._longest)
        cascade, whose, values = self._log.susceptibility_to(names)
        if not len(values):
            return times, None
        susceptibility = np.ones_like(times)
        susceptibility[np.searchsorted(names, cascade), whose] = values
        return times, susceptibility


def sem_estimate(log: EventLog, forgetting: float | None, penalty: float | None, solver: Solver) -> Estimate:
    limits.refuse_above(MOST_SEM_NODES, len(log.names), "nodes", "Leave out --method sem.")
    periods = _SemPeriods(log)
    forgetting = cascades.choose_forgetting(periods, penalty) if forgetting is None else forgetting
    tracker = cascades.SemTracker(forgetting, penalty=penalty, solver=solver)
    edges, external, errors = [], [], []
    for period, (times, susceptibility) in enumerate(periods):
        fit = tracker.update(times, susceptibility)
        target, source = np.nonzero(fit.influence)
        weight = fit.influence[target, source]
        edges.append(pd.DataFrame({"period": period, "source": source, "target": target, "weight": weight}))
        external.append(fit.external)
        errors.append(tracker.prediction_error)
    table, changes = pd.concat(edges, ignore_index=True), changes_in_errors(np.array(errors))
    return Estimate("sem", table, {"weight": np.array(external)}, forgetting, changes, penalty=fit.penalty)
