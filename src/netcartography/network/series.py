"""One counter's samples as a source gave them."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np

from netcartography.numerics.arrays import Bools, Ints

SECOND = 1_000_000  # times are microseconds since 1970, in UTC
HOUR, DAY = 3600 * SECOND, 86_400 * SECOND
# Octet counts outgrow a float's 53 bits, so they stay unsigned integers, and these two stand for what is no count.
NO_READING = np.uint64(2**64 - 1)
BAD_READING = np.uint64(2**64 - 2)

Direction = Literal["in", "out"]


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


def runs(flags: Bools) -> tuple[Ints, Ints]:
    """Where each run of true values starts, and where it has stopped."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def format_time(time: int) -> str:
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=int(time)):%Y-%m-%d %H:%M:%S} UTC"
