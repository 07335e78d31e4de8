"""Find the incidents in a table of loads, and name what is behind each."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Literal, get_args

import numpy as np
import pandas as pd

from netcartography.analysis.detection.alerts import Alerts
from netcartography.analysis.detection.batch import pursue_history
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.runs import baseline_runs
from netcartography.analysis.detection.triage import USUAL_PER_DAY, Triage
from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.incidents import Detection, Incident
from netcartography.analysis.observations import Observations, observe
from netcartography.analysis.tracking import WARM_UP, IncidentTracker
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.methods.changes.gaps import usable
from netcartography.network.topology import Topology
from netcartography.units import counted

Method = Literal["pursuit", "low-rank", "pca", "bands"]
SMOOTHING = 7  # samples


def detect(
    loads: pd.DataFrame,
    topology: Topology,
    *,
    online: bool = False,
    method: Method = "pursuit",
    max_per_day: float = USUAL_PER_DAY,
) -> Detection:
    """`max_per_day` is how many traffic incidents a day you are willing to read. `online` uses only the past."""
    observations = observe(loads, topology, least_samples=WARM_UP + 1)
    return detect_observations(observations, online=online, method=method, max_per_day=max_per_day)


def detect_observations(
    observations: Observations,
    faults: Faults | None = None,
    *,
    online: bool = False,
    method: Method = "pursuit",
    max_per_day: float = USUAL_PER_DAY,
) -> Detection:
    if method not in get_args(Method):
        raise InputError(f"There is no detection method {method!r}. Choose one of {', '.join(get_args(Method))}.")
    _require_history(observations)
    triage, findings = Triage(max_per_day), observations.findings
    if online:
        found = _latest(_track(observations, triage) if method == "pursuit" else _alert(observations, method, triage))
    else:
        if method == "pursuit":
            faults = faults or find_faults(observations)
            certain, candidates = faults.incidents, pursue_history(observations, faults, triage.least_size)
        else:
            certain, candidates = (), _latest(baseline_runs(observations, method, triage.least_size, 0))
        days = len(observations.time) / observations.samples_per_day
        found = [*certain, *filter(None, triage.judge(candidates, days))]
        if (shut_out := len(candidates) - triage.allowance(days)) > 0:
            message = f"Left out {counted(shut_out, 'lesser incident')}. Raise --max-per-day to see them."
            findings += (Finding("note", "allowance", "", message),)
    return Detection(
        found=tuple(sorted(found, key=lambda incident: incident.identity)),
        expected=expected_loads(observations, found),
        findings=findings,
        sources=observations.sources,
    )


def _require_history(observations: Observations) -> None:
    seen = np.isfinite(observations.values)
    seen = seen[:, seen.any(axis=0)]
    if (samples := usable(seen).sum() if seen.size else 0) <= WARM_UP:
        raise InputError(
            f"The loads hold {counted(samples, 'sample')} with readings, and finding incidents takes at least "
            f"{WARM_UP + 1}. Give more history; a day or more is best."
        )


def _track(observations: Observations, triage: Triage) -> Iterator[list[Incident]]:
    time, routing = observations.time, observations.routing
    tracker = IncidentTracker(routing.topology, routing.counters, time[1] - time[0], max_per_day=triage.max_per_day)
    return map(tracker.update, observations.values, time)


def _alert(observations: Observations, method: str, triage: Triage) -> Iterator[list[Incident]]:
    alerts = Alerts(triage, Clock.of(observations.time))
    return map(alerts.update, baseline_runs(observations, method, triage.least_size, WARM_UP), count(WARM_UP))


def _latest(updates: Iterable[list[Incident]]) -> list[Incident]:
    return list({incident.identity: incident for update in updates for incident in update}.values())


def expected_loads(observations: Observations, found: Iterable[Incident]) -> pd.DataFrame:
    """Each counter, smoothed, and bridged across the incidents for which it is evidence."""
    calm, column = observations.values.copy(), {name: number for number, name in enumerate(observations.counters)}
    for incident in found:
        rows = observations.time.slice_indexer(incident.start, incident.end)
        calm[rows, [column[name] for name in incident.evidence]] = np.nan
    smoothed = observations.table(calm).rolling(SMOOTHING, center=True, min_periods=1).mean()
    return smoothed.mask(np.isnan(calm)).interpolate(limit_direction="both")
