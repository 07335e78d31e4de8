"""The few sentences at the top of the report. Data that has stopped comes before everything else."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from netcartography.analysis.incidents import Incident, Kind
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.report.liveness import Liveness
from netcartography.units import counted, format_duration

NAMES_SHOWN = 3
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
    time, liveness = observations.time, Liveness(observations)
    kinds = Counter(incident.kind for incident in incidents)
    ongoing = [incident for incident in incidents if incident.end == time[-1]]
    detail = ", ".join(counted(kinds[kind], noun) for kind, noun in KINDS.items() if kinds[kind]) + "."
    detail += f" {len(ongoing)} had not ended when the data did." * bool(ongoing)
    detail += " Lesser ones were left out." * any(finding.kind == "allowance" for finding in findings)

    if (stop := liveness.stop) is not None:
        lasted = format_duration((len(time) - stop) * observations.step_seconds)
        return Verdict(
            "alarm",
            f"The data stopped at {_when(time[stop])}",
            f"Before that: {detail}" if incidents else "No incident was found before that.",
            (f"No counter has given a new reading in the last {lasted}, so nothing is known since. Check the poller.",),
        )

    # The counters of a failed link are rightly still.
    failed = {name for incident in ongoing if incident.kind == "link_down" for name in incident.evidence}
    silent = [name for name in liveness.silent if name not in failed]
    warnings = _warnings(liveness, silent, findings)
    headline = _headline(observations, incidents, bool(warnings))
    if not incidents:
        detail = f"On {counted(len(observations.counters), 'counter')}, up to {_when(time[-1])}."
    if 2 * len(silent) > len(observations.counters):
        return Verdict("alarm", "Most counters have stopped", f"{headline}. {detail}", warnings)
    if failed:
        return Verdict("alarm", "A link is still down", f"{headline}. {detail}", warnings)
    return Verdict("attention" if incidents or warnings else "quiet", headline, detail, warnings)


def _headline(observations: Observations, incidents: Sequence[Incident], doubtful: bool) -> str:
    days = len(observations.time) / observations.samples_per_day
    span = format_duration(86_400 * (round(days, 1) if days >= 2 else days))
    if not incidents:
        return "No incident found, but the data has problems" if doubtful else f"No incident found in {span}"
    recent = sum(incident.end > observations.time[-1] - pd.Timedelta(days=1) for incident in incidents)
    return f"{counted(len(incidents), 'incident')} in {span}" + f", {recent or 'none'} in the last 24 h" * (days > 1.5)


def _warnings(liveness: Liveness, silent: Sequence[str], findings: Collection[Finding]) -> tuple[str, ...]:
    observations, warnings = liveness.observations, []
    if silent:
        warnings.append(
            f"{len(silent):,} of {counted(len(observations.counters), 'counter')} gave no new reading in the last "
            f"{format_duration(liveness.patience * observations.step_seconds)}: "
            f"{', '.join(silent[:NAMES_SHOWN])}{', …' * (len(silent) > NAMES_SHOWN)}"
        )
    if blackouts := liveness.blackouts:
        longest = max(blackouts, key=len)
        warnings.append(
            f"No counter gave a new reading for {format_duration(len(longest) * observations.step_seconds)} from "
            f"{_when(observations.time[longest.start])}"
            + f", nor in {counted(len(blackouts) - 1, 'other spell')}" * (len(blackouts) > 1)
            + ". An incident then would not show."
        )
    if errors := sum(finding.severity == "error" for finding in findings):
        warnings.append(f"The checks found {counted(errors, 'error')} in the inputs, which may mislead the analysis.")
    return tuple(warnings)


def _when(time: pd.Timestamp) -> str:
    return f"{time:%H:%M} UTC on {time:%a} {time.day} {time:%b}"
