"""The probes that every method takes, and the estimate that each gives."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.validation import checked_data

TAILS = (0.05, 0.95)  # the ends of a 90% range


@dataclass(frozen=True, eq=False)
class ProbeLog:
    """Probe i found `delay[i]` on `path[i]` at `step[i]`. They are in order of step, with one at most in each cell.

    `clock` holds each step's time, in any unit, and `paths` counts the paths, probed or not.
    """

    clock: Floats
    paths: int
    step: Ints
    path: Ints
    delay: Floats

    @classmethod
    def from_table(cls, data: ArrayLike, clock: ArrayLike | None = None) -> "ProbeLog":
        """`data` has a row per step and a column per path, with NaN where there was no probe."""
        table = checked_data(data)
        step, path = np.nonzero(~np.isnan(table))
        times = np.arange(len(table)) if clock is None else clock
        return cls(np.asarray(times, float), table.shape[1], step, path, table[step, path])

    @classmethod
    def empty(cls, paths: int) -> "ProbeLog":
        return cls(np.zeros(0), paths, np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    @classmethod
    def from_state(cls, state: Mapping[str, np.ndarray]) -> "ProbeLog":
        return cls(state["clock"], int(state["paths"]), state["step"], state["path"], state["delay"])

    def state(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.delay)

    @property
    def steps(self) -> int:
        return len(self.clock)

    @cached_property
    def bounds(self) -> Ints:
        """The probes of step t are those from `bounds[t]` up to `bounds[t + 1]`."""
        return np.searchsorted(self.step, np.arange(self.steps + 1))

    @cached_property
    def interval(self) -> float:
        """The usual time from one step to the next."""
        return float(np.median(np.diff(self.clock))) if self.steps > 1 else 1.0

    def at(self, step: int) -> slice:
        return slice(self.bounds[step], self.bounds[step + 1])

    def table(self) -> Floats:
        data = np.full((self.steps, self.paths), np.nan)
        data[self.step, self.path] = self.delay
        return data

    def only(self, kept: Bools | Ints | slice) -> "ProbeLog":
        return replace(self, step=self.step[kept], path=self.path[kept], delay=self.delay[kept])

    def since(self, first: int) -> "ProbeLog":
        late = self.only(slice(self.bounds[first], None))
        return replace(late, clock=self.clock[first:], step=late.step - first)

    def extended(self, time: float, path: Ints, delay: Floats) -> "ProbeLog":
        step = np.append(self.step, np.full(len(path), self.steps))
        clock = np.append(self.clock, time)
        return ProbeLog(clock, self.paths, step, np.append(self.path, path), np.append(self.delay, delay))


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a probe would have found, with its 90% range. The last axis runs over the paths."""

    delay: Floats
    low: Floats
    high: Floats


def group_quantiles(groups: Ints, values: Floats, count: int, *shares: float) -> Floats:
    """A row for each of `shares`, with that quantile of each group's values, or NaN for an empty group."""
    ordered = np.append(values[np.lexsort((values, groups))], np.nan)
    sizes = np.bincount(groups, minlength=count)
    place = np.where(sizes > 0, np.cumsum(sizes) - sizes + np.outer(shares, sizes - 1), len(values))
    below, above = ordered[np.floor(place).astype(int)], ordered[np.ceil(place).astype(int)]
    return below + (above - below) * (place % 1)


def group_medians(groups: Ints, values: Floats, count: int) -> Floats:
    return group_quantiles(groups, values, count, 0.5)[0]
