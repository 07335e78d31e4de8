"""Incidents, and the result of looking for them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from netcartography.analysis.observations import Observations
from netcartography.analysis.result import Result
from netcartography.io.output import Outputs
from netcartography.network.topology import arrow
from netcartography.units import counted, format_duration, format_rate

Kind = Literal["flow", "link_down", "bad_counter", "unexplained"]
INCIDENTS_SHOWN = 10
SMOOTHING = 7  # samples
TIMES, LISTS = ("start", "end", "alerted"), ("evidence", "alternatives")
ESTIMATES = "peak_bps", "score", "confidence", "volume_bytes", "presence"


@dataclass(frozen=True, kw_only=True)
class Incident:
    """`start` and `end` are the first and last sample. The fields are the columns of incidents.csv.

    `presence` is the probability that something happened, and `confidence` that it was what the incident names.
    """

    start: pd.Timestamp
    end: pd.Timestamp
    kind: Kind
    source: str
    target: str
    peak_bps: float
    score: float
    confidence: float
    volume_bytes: float
    duration_s: float
    evidence: tuple[str, ...]
    alternatives: tuple[str, ...] = ()
    presence: float = 1.0
    alerted: pd.Timestamp | None = None

    @property
    def identity(self) -> tuple:
        """What stays the same while an open incident is updated."""
        return self.start, self.kind, self.source, self.target, self.evidence[0]

    @property
    def rank(self) -> tuple[float, float]:
        """Sorts what deserves attention soonest to the front. All failed links have one score."""
        return -self.score, -abs(self.peak_bps)

    @property
    def flow(self) -> str:
        return arrow(self.source, self.target)

    @property
    def headline(self) -> str:
        size, direction = format_rate(abs(self.peak_bps)), "rose" if self.peak_bps > 0 else "fell"
        match self.kind:
            case "flow":
                return f"Traffic from {self.source} to {self.target} {direction} by {size}"
            case "link_down":
                return f"The link between {self.source} and {self.target} went down while carrying {size}"
            case "bad_counter":
                wrong = f"{size} too {'high' if self.peak_bps > 0 else 'low'}"
                if len(self.evidence) > 1:
                    return f"{len(self.evidence)} counters, such as {self.evidence[0]}, read up to {wrong}"
                return f"Counter {self.evidence[0]} read {wrong}"
        if self.source or self.target:
            ends = " ".join(f"{word} {end}" for word, end in (("from", self.source), ("to", self.target)) if end)
            return f"Traffic {ends} {direction} by {size}, with no one flow behind it"
        where = self.evidence[0] + " and other counters" * (len(self.evidence) > 1)
        return f"Traffic {direction} by {size}, as seen on {where}, and no one flow clearly explains it"


def incident_table(incidents: Sequence[Incident]) -> pd.DataFrame:
    table = pd.DataFrame([vars(incident) for incident in incidents], columns=list(Incident.__annotations__))
    for column in LISTS:
        table[column] = pd.Series(["; ".join(names) for names in table[column]], dtype=str)
    for column in TIMES:
        table[column] = pd.to_datetime(table[column], utc=True)
    # No estimate here is good to six digits, and more would only be hard to read.
    return table.assign(**{column: [float(f"{cell:.6g}") for cell in table[column]] for column in ESTIMATES})


def incidents_to_json(incidents: Sequence[Incident]) -> str:
    return json.dumps([vars(incident) for incident in incidents], default=pd.Timestamp.isoformat)


def incidents_from_json(text: str) -> list[Incident]:
    return [
        Incident(
            **fields
            | {name: fields[name] and pd.Timestamp(fields[name]) for name in TIMES}
            | {name: tuple(fields[name]) for name in LISTS}
        )
        for fields in json.loads(text)
    ]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Detection(Result):
    """`found` and the table `incidents` hold the same incidents, in order of time."""

    tables = "incidents", "expected"
    found: tuple[Incident, ...]
    observations: Observations

    @cached_property
    def incidents(self) -> pd.DataFrame:
        return incident_table(self.found)

    @cached_property
    def expected(self) -> pd.DataFrame:
        """What each counter would have shown with no incident."""
        return pd.DataFrame({counter: self.expected_on(counter) for counter in self.observations.counters})

    def expected_on(self, counter: str) -> pd.Series:
        """The counter, smoothed, and bridged across the incidents for which it is evidence."""
        time = self.observations.time
        calm = self.observations.values[:, self.observations.counters.index(counter)].copy()
        for incident in self.found:
            if counter in incident.evidence:
                calm[time.slice_indexer(incident.start, incident.end)] = np.nan
        smoothed = pd.Series(calm, time).rolling(SMOOTHING, center=True, min_periods=1).mean()
        return smoothed.mask(np.isnan(calm)).interpolate(limit_direction="both")

    def outputs(self) -> Outputs:
        return {"incidents": self.incidents}

    def summary(self) -> dict[str, object]:
        return {"incidents": len(self.found), "incidents_by_kind": Counter(item.kind for item in self.found)}

    def describe(self) -> list[str]:
        time, counters = self.observations.time, len(self.observations.counters)
        span = format_duration((time[-1] - time[0] + (time[1] - time[0])).total_seconds())
        lines = [f"{counted(len(self.found), 'incident')} in {span}, on {counted(counters, 'counter')}."]
        for item in sorted(self.found, key=lambda item: item.rank)[:INCIDENTS_SHOWN]:
            lines.append(f"  {item.start:%Y-%m-%d %H:%M} UTC  {format_duration(item.duration_s):>9}  {item.headline}")
        return lines + [f"  ... and {len(self.found) - INCIDENTS_SHOWN} more"] * (len(self.found) > INCIDENTS_SHOWN)
