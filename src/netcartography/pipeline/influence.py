"""The cascades job: read a log, estimate its influence graph over time, and draw the report."""

from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from netcartography.analysis.influence.clock import Span
from netcartography.analysis.influence.graph import Influence
from netcartography.analysis.influence.log import number_events
from netcartography.analysis.influence.models import sem_estimate, survival_estimate
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.events import read_events, read_susceptibility
from netcartography.io.in_memory import Tabular
from netcartography.io.output import Outputs
from netcartography.io.times import time_zone
from netcartography.methods.cascades.sem import Solver
from netcartography.methods.cascades.survival import LIKELY, require_confidence
from netcartography.numerics.validation import require_forgetting
from netcartography.report.influence import influence_report


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReportedInfluence(Influence):
    @cached_property
    def report(self) -> str:
        """The text of report.html."""
        return influence_report(self)

    def outputs(self) -> Outputs:
        return {"report.html": self.report, **super().outputs()}


def track_influence(
    events: Tabular,
    *,
    period: Span | None = None,
    susceptibility: Tabular | None = None,
    gap: Span | None = None,
    method: Literal["survival", "sem"] = "survival",
    forgetting: float | None = None,
    online: bool = False,
    confidence: float | None = None,
    penalty: float | None = None,
    solver: Solver | None = None,
    **reading: Any,
) -> ReportedInfluence:
    """Who influences whom in each `period`, from a file or a table of `cascade`, `node` and `time`.

    The options are those of `netcarto cascades`; `reading` holds those of `read_events`.
    """
    foreign: dict[str, dict[str, object]] = {
        "survival": {"penalty": penalty, "solver": solver},
        "sem": {"online": online or None, "confidence": confidence},
    }
    if method not in foreign:
        raise InputError(f"method is {method!r}. Give survival or sem.")
    if given := [name for name, value in foreign[method].items() if value is not None]:
        raise InputError(f"--{given[0]} does not apply to --method {method}. Leave it out, or change the method.")
    require_confidence(confidence=confidence)
    require_forgetting(1.0 if forgetting is None else forgetting)
    tables = [read_events(events, **reading)]
    if susceptibility is not None:
        tables.append(read_susceptibility(susceptibility, decimal=reading.get("decimal")))
    zone = time_zone(reading["timezone"]) if reading.get("timezone") else UTC
    log = number_events(tables[0], None if susceptibility is None else tables[1], period, gap, zone)
    if method == "sem":
        estimate = sem_estimate(log, forgetting, penalty, solver or "active-set")
    else:
        estimate = survival_estimate(log, forgetting, confidence or LIKELY, online)
    findings = [Finding(*stored) for table in tables for stored in table.attrs["findings"]]
    return ReportedInfluence(
        log=log,
        estimate=estimate,
        findings=(*log.findings(recurring=method == "sem" and period is not None), *findings),
        sources=tuple(Path(source) for table in tables for source in table.attrs["sources"]),
    )
