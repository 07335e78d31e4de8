"""The few sentences at the top of the report. Data that has stopped comes before everything else."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from netcartography.analysis.incidents import Incident, Kind
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.units import counted, format_duration

SILENT_SECONDS = 1800
SILENT_SAMPLES = 3
KINDS: dict[Kind, str] = {
    "link_down": "link failure",
    "flow": "traffic change",
    "bad_counter": "misread counter",
    "unexplained": "unexplained change",
}


@dataclass(frozen=True)
class Verdict:
    """`warnings` say where the report is blind. The tone is never `quiet` while there is one."""

    tone: Literal["alarm", "attention", "quiet"]
    headline: str
    detail: str
    warnings: tuple[str, ...]


def reach_verdict(observations: Observations, incidents: Sequence[Incident], findings: Collection[Finding]) -> Verdict:
    time, step_s = observations.time, observations.step_seconds
    days = len(time) * step_s / 86_400
    span = format_duration(86_400 * (round(days, 1) if days >= 2 else days))
    recent = sum(incident.end > time[-1] - pd.Timedelta(days=1) for incident in incidents)
    ongoing = [incident for incident in incidents if incident.end == time[-1]]
    kinds = Counter(incident.kind for incident in incidents)
    detail = ", ".join(counted(kinds[kind], noun) for kind, noun in KINDS.items() if kinds[kind])
    detail += f". {len(ongoing)} had not ended when the data did." if ongoing else "." * bool(detail)

    if (stop := _first_dead_sample(observations)) is not None:
        return Verdict(
            "alarm",
            f"The data stopped at {_when(time[stop])}",
            f"Before that: {detail}" if incidents else "No incident was found before that.",
            (
                f"No counter has given a new reading in the last {format_duration((len(time) - stop) * step_s)}, so "
                "nothing is known of the network since then. Check the poller.",
            ),
        )

    warnings = _blind_spots(observations, ongoing)
    if errors := sum(finding.severity == "error" for finding in findings):
        warnings.append(f"The checks found {counted(errors, 'error')} in the inputs, which may mislead the analysis.")
    if incidents:
        headline = f"{counted(len(incidents), 'incident')} in {span}"
        headline += f", {recent or 'none'} in the last 24 h" * (days > 1.5)
    else:
        headline = "No incident found, but the data has problems" if warnings else f"No incident found in {span}"
        detail = f"On {counted(len(observations.counters), 'counter')}, up to {_when(time[-1])}."
    if any(incident.kind == "link_down" for incident in ongoing):
        return Verdict("alarm", f"A link is still down. {headline}", detail, tuple(warnings))
    return Verdict("attention" if incidents or warnings else "quiet", headline, detail, tuple(warnings))


def _fresh(observations: Observations) -> np.ndarray:
    """A reading that repeats the one before is no sign of life: a frozen poller sends those, or zeros."""
    previous = pd.DataFrame(observations.values).ffill().shift().to_numpy()
    return ~np.isnan(observations.values) & (observations.values != previous)


def _first_dead_sample(observations: Observations) -> int | None:
    alive = np.flatnonzero(_fresh(observations).any(axis=1))
    stop = int(alive[-1]) + 1 if len(alive) else 0
    dead = len(observations.time) - stop
    return stop if dead >= SILENT_SAMPLES or np.isnan(observations.values[-1]).all() else None


def _blind_spots(observations: Observations, ongoing: Sequence[Incident]) -> list[str]:
    step_s, fresh, warnings = observations.step_seconds, _fresh(observations), []
    patience = max(round(SILENT_SECONDS / step_s), SILENT_SAMPLES)
    # A counter that often repeats itself is idle or coarse, and one on a failed link is rightly still.
    before_last_change = np.logical_or.accumulate(fresh[::-1])[::-1]
    answered = (before_last_change & ~np.isnan(observations.values)).sum(axis=0)
    lively = fresh.sum(axis=0) > np.maximum(0.9 * answered, patience)
    silent = np.isnan(observations.values[-patience:]).all(axis=0) | (lively & ~fresh[-patience:].any(axis=0))
    explained = {name for incident in ongoing if incident.kind == "link_down" for name in incident.evidence}
    names = [name for name, gone in zip(observations.counters, silent, strict=True) if gone and name not in explained]
    if names:
        warnings.append(
            f"{len(names):,} of {counted(len(silent), 'counter')} gave no new reading in the last "
            f"{format_duration(patience * step_s)}: {', '.join(names[:3])}{', …' * (len(names) > 3)}"
        )
    edges = np.flatnonzero(np.diff(~fresh.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    if len(blackouts := edges[edges[:, 1] - edges[:, 0] >= patience]):
        lengths = blackouts[:, 1] - blackouts[:, 0]
        warnings.append(
            f"No counter gave a new reading for {format_duration(lengths.max() * step_s)} from "
            f"{_when(observations.time[blackouts[lengths.argmax(), 0]])}"
            + f", nor in {counted(len(lengths) - 1, 'other spell')}" * (len(lengths) > 1)
            + ". An incident then would not show."
        )
    return warnings


def _when(time: pd.Timestamp) -> str:
    return f"{time:%H:%M} UTC on {time:%a} {time.day} {time:%b}"
