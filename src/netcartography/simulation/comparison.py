"""What a detector found in a simulation, beside what was planted there."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netcartography.network.topology import arrow
from netcartography.simulation.matching import match_incidents
from netcartography.simulation.simulate import Simulation
from netcartography.units import counted

FOUND, MISSED = "found", "missed"
BURST = "real burst"  # not planted, but the named flow did move by half of the claim or more
UNEXPLAINED = "unexplained"  # names no cause, so it is neither right nor wrong
FALSE = "false"
SURROUNDINGS = pd.Timedelta(hours=2)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`table` has a row per planted event, and then one per report that matches none.

    `remarks` say the same of each report, by its position among the incidents.
    """

    table: pd.DataFrame
    remarks: dict[int, str]

    @cached_property
    def counts(self) -> dict[str, int]:
        outcomes = Counter(self.table["outcome"])
        return {outcome: outcomes[outcome] for outcome in (FOUND, MISSED, BURST, UNEXPLAINED, FALSE)}

    @property
    def sentence(self) -> str:
        counts = self.counts
        others = [
            counted(counts[BURST], "real burst") + " in the background traffic",
            *[counted(counts[UNEXPLAINED], "unexplained change")] * (counts[UNEXPLAINED] > 0),
        ]
        return (
            f"Found {counts[FOUND]} of {counted(counts[FOUND] + counts[MISSED], 'planted event')}. "
            f"Also reported {', '.join(others)} and {counted(counts[FALSE], 'false incident')}."
        )


def compare_with_planted(found: pd.DataFrame, simulation: Simulation) -> Comparison:
    planted, pairs = simulation.planted, match_incidents(found, simulation.planted)
    rows, remarks = [], dict.fromkeys(pairs["found"].tolist(), "planted")
    for position, event in enumerate(planted.itertuples()):
        reports = found.iloc[pairs["found"][pairs["planted"] == position]]
        size = reports["peak_bps"].iloc[reports["score"].argmax()] if len(reports) else np.nan
        outcome = FOUND if len(reports) else MISSED
        rows.append((event.start, event.end, event.kind, _subject(event, event.counter), event.peak_bps, size, outcome))
    for position, report in enumerate(found.itertuples()):
        if position not in remarks:
            remarks[position] = outcome = _judge(report, simulation.flows)
            subject = _subject(report, report.evidence.split("; ")[0])
            rows.append((report.start, report.end, report.kind, subject, np.nan, report.peak_bps, outcome))
    table = pd.DataFrame(rows, columns=["start", "end", "kind", "subject", "planted_bps", "found_bps", "outcome"])
    return Comparison(table, remarks)


def _subject(event: pd.Series, counter: str) -> str:
    names = {"flow": arrow(event.source, event.target), "link_down": f"{event.source} - {event.target}"}
    return names.get(event.kind, counter)


def _judge(report: pd.Series, flows: pd.DataFrame) -> str:
    if report.kind != "flow":
        return UNEXPLAINED if report.kind == "unexplained" else FALSE
    flow = flows[arrow(report.source, report.target)]
    during = flow[report.start : report.end]
    around = flow[report.start - SURROUNDINGS : report.end + SURROUNDINGS].drop(during.index)
    return BURST if ((during - around.median()) / report.peak_bps).max() >= 0.5 else FALSE
