"""One counter's samples as a source gave them, and the record of those that could not be used."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np

from netcartography.numerics.arrays import Bools, Ints

SECOND = 1_000_000  # times are microseconds since 1970, in UTC
# Octet counts outgrow a float's 53 bits, so they stay unsigned integers, and these two stand for what is no count.
NO_READING = np.uint64(2**64 - 1)
BAD_READING = np.uint64(2**64 - 2)

Direction = Literal["in", "out"]

REASONS = {
    "negative": "the value was negative, which pollers use for a failed poll",
    "infinite": "the value was infinite",
    "bad_reading": "the count was negative or beyond 64 bits",
    "reset": "the counter started again, as after a reboot",
    "false_zero": "the counter read 0 and then went on from where it was",
    "false_reading": "one reading was out of line, and the next went on from the one before it",
    "jump": "the counter leapt where it started or was renumbered",
    "cached": "the agent repeated a reading and then caught up, so the traffic was spread over the wait",
    "stalled": "the counter stood still for long and then caught up",
    "long_gap": "the polls were too far apart to say when the traffic passed",
    "wrap_ambiguous": "a 32-bit counter had time to wrap more than once",
    "not_cumulative": "the values fall too often to be a running total",
}


class Port(NamedTuple):
    """`direction` is as the device sees it."""

    device: str
    name: str
    direction: Direction

    @property
    def label(self) -> str:
        return ":".join(filter(None, self))


_PORT_LABELS = (
    re.compile(r"(\[.+?\]|[^:]+):(.+):(in|out)", re.IGNORECASE),
    re.compile(r"(\S+?):?\s+(?:- )?(.+?):?[\s_]+(?:- )?\(?(in|out)\)?", re.IGNORECASE),
)


def port_in_label(label: str) -> Port | None:
    """Read `r1:xe-0/0/0:in`, or a chart's legend such as `r1 - xe-0/0/0 - In`."""
    for pattern in _PORT_LABELS:
        if found := pattern.fullmatch(label):
            return Port(found[1], found[2], "in" if found[3].lower() == "in" else "out")
    return None


def present(values: np.ndarray) -> Bools:
    return values != NO_READING if values.dtype == np.uint64 else ~np.isnan(values)


@dataclass(frozen=True, eq=False)
class Series:
    """`time` rises strictly. `values` are float rates, or uint64 cumulative octets.

    `port` is set where the source names devices and ports. `origin` tells apart two series with one label.
    """

    label: str
    time: Ints
    values: np.ndarray
    port: Port | None = None
    percent: bool = False
    origin: str = ""

    @property
    def cumulative(self) -> bool:
        return self.values.dtype == np.uint64

    @property
    def present(self) -> Bools:
        return present(self.values)

    @property
    def title(self) -> str:
        return f"{self.label!r} ({self.origin})" if self.origin else repr(self.label)

    def only(self, chosen: Bools) -> "Series":
        if chosen.all():
            return self
        return replace(self, time=self.time[chosen], values=self.values[chosen])


class Dropped(NamedTuple):
    """A run of samples that were not used. `start` and `end` are the times of the first and the last."""

    counter: str
    start: int
    end: int
    samples: int
    reason: str


def runs(flags: Bools) -> tuple[Ints, Ints]:
    """Where each run of true values starts, and where it has stopped."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def dropped_runs(counter: str, time: Ints, flags: Bools, reason: str) -> list[Dropped]:
    if not flags.any():
        return []
    starts, stops = runs(flags)
    spans = zip(time[starts].tolist(), time[stops - 1].tolist(), (stops - starts).tolist(), strict=True)
    return [Dropped(counter, *span, reason) for span in spans]


def format_time(time: int) -> str:
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=int(time)):%Y-%m-%d %H:%M:%S} UTC"
