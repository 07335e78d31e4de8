"""The record of the samples that could not be used, and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from netcartography.findings import Finding
from netcartography.network.series import runs
from netcartography.numerics.arrays import Bools, Ints
from netcartography.units import counted, some_names

REASONS = {
    "negative": "the value was negative, which pollers use for a failed poll",
    "infinite": "the value was infinite",
    "bad_reading": "the count was negative or beyond 64 bits",
    "reset": "the counter started again, as after a reboot",
    "false_zero": "the counter read 0 and then went on from where it was",
    "false_reading": "one reading was out of line, and the next went on from the one before it",
    "jump": "the counter leapt by more than traffic can explain",
    "cached": "the agent repeated a reading and then caught up, so the traffic was spread over the wait",
    "stalled": "the counter stood still for long and then caught up",
    "long_gap": "the polls were too far apart to say when the traffic passed",
    "wrap_ambiguous": "a 32-bit counter had time to wrap more than once",
    "not_cumulative": "the values fall too often to be a running total",
}
REFUSALS = {
    "wrap_ambiguous": "is a 32-bit counter, and can wrap twice between polls, so its rate is unknown. "
    "Poll the 64-bit counters (ifHCInOctets, ifHCOutOctets), or poll more often.",
    "not_cumulative": "falls too often to be a running total of octets. If the values are rates, leave out --counters.",
}


class Dropped(NamedTuple):
    """A run of samples that were not used. `start` and `end` are the times of the first and the last."""

    counter: str
    start: int
    end: int
    samples: int
    reason: str


def dropped_runs(counter: str, time: Ints, flags: Bools, reason: str) -> list[Dropped]:
    if not flags.any():
        return []
    starts, stops = runs(flags)
    spans = zip(time[starts].tolist(), time[stops - 1].tolist(), (stops - starts).tolist(), strict=True)
    return [Dropped(counter, *span, reason) for span in spans]


def explain_drops(dropped: Sequence[Dropped], empty: set[str]) -> list[Finding]:
    findings = []
    by_reason: dict[str, Counter[str]] = defaultdict(Counter)
    for run in dropped:
        if run.reason in REFUSALS and run.counter in empty:
            findings.append(Finding("error", run.reason, run.counter, f"{run.counter} {REFUSALS[run.reason]}"))
        else:
            by_reason[run.reason][run.counter] += run.samples
    for reason, counts in by_reason.items():
        message = f"Dropped {counted(counts.total(), 'sample')} of {some_names(counts)} ({reason}): {REASONS[reason]}."
        findings.append(Finding("note", reason, next(iter(counts)) if len(counts) == 1 else "", message))
    return findings
