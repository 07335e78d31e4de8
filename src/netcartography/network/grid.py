"""The regular times on which all counters are laid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netcartography.errors import InputError
from netcartography.network import limits
from netcartography.network.series import SECOND, Series, format_time
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import format_duration

USUAL_STEPS = SECOND * np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 86_400])
MOSTLY_EMPTY = 20  # rows for each row that holds a sample; beyond it, a wrong time is likelier than an outage


@dataclass(frozen=True)
class Grid:
    """Row k covers the interval that starts at `start + k * step`."""

    start: int
    step: int
    size: int

    @cached_property
    def edges(self) -> Ints:
        return self.start + self.step * np.arange(self.size + 1)

    def rows(self, time: Ints) -> Ints:
        """The row that holds the middle of each poll's interval, with the poller's offset taken out against jitter."""
        turns = (time - self.start) / self.step
        if len(time) > 1 and (poll := poll_step(time) / self.step) < 0.75:
            return np.floor(turns + poll / 2).astype(np.int64)
        some = turns[:: len(turns) // 64 + 1]
        offset = np.angle(np.exp(2j * np.pi * some).sum()) / (2 * np.pi)
        return np.floor(turns - offset + 0.5).astype(np.int64)

    def place(self, rows: Ints, rates: Floats) -> Floats:
        """Rates by row: NaN where there is none, and the mean where there are several."""
        if len(rows) == self.size and (rows[1:] > rows[:-1]).all():
            return rates
        seen = ~np.isnan(rates)
        count = np.bincount(rows[seen], minlength=self.size)
        return np.bincount(rows[seen], rates[seen], self.size) / np.where(count, count, np.nan)


def poll_step(time: Ints) -> int:
    """The usual time between polls, unmoved by jitter and by lost polls. Needs two times."""
    waits = np.diff(time)
    if waits.min() == waits.max():
        return int(waits[0])
    short = np.quantile(waits, 0.15, method="lower")
    waits = waits[(waits > short / 2) & (waits < short * 1.75)]
    step = int(np.median(waits))
    if 2 * np.count_nonzero(waits == step) > len(waits) > 2 or (waits == step).all():
        return step
    usual = USUAL_STEPS[np.abs(np.log(USUAL_STEPS / step)).argmin()]
    if abs(usual / step - 1) < 0.05:
        return int(usual)
    return math.ceil(step / SECOND) * SECOND if step > 5 * SECOND else step


def choose_grid(series: Sequence[Series], step: int | None = None) -> Grid:
    """Polls that keep exact time keep their times. Others are laid on whole multiples of the step."""
    clocks = [time for time in {id(item.time): item.time for item in series}.values() if len(time)]
    if not clocks:
        raise InputError("there are no samples. Check the export, and --since and --until.")
    first, last = min(time[0] for time in clocks), max(time[-1] for time in clocks)
    if last - first > limits.DAYS * 86_400 * SECOND:
        raise _hole(clocks, f"more than the limit of {limits.DAYS:,} days")
    if step is None:
        steps = [poll_step(time) for time in clocks if len(time) > 1]
        # The slower pollers set the step: fast samples can be averaged, but slow ones cannot be split.
        step = int(np.quantile(steps, 0.75, method="higher")) if steps else 300 * SECOND
    offsets = np.concatenate([time[:: len(time) // 64 + 1] % step for time in clocks])
    phases, counts = np.unique(offsets, return_counts=True)
    origin = Grid(int(phases[counts.argmax()]) if 2 * counts.max() > len(offsets) else 0, step, 0)
    if series[0].cumulative:
        low, high = (round((time - origin.start) / step) for time in (first, last))
        high = max(high - 1, low)
    else:
        ends = np.array([origin.rows(time)[[0, -1]] for time in clocks])
        low, high = int(ends.min()), int(ends.max())
    size = high - low + 1
    if size > max(MOSTLY_EMPTY * min(sum(map(len, clocks)), 5 * max(map(len, clocks))), 5_000):
        raise _hole(clocks, f"{size:,} steps of {format_duration(step / SECOND)}, nearly all of them empty")
    limits.refuse_above(limits.SAMPLES, size, "samples", "Take a shorter period, or a longer --step.")
    limits.check_values(size * len(series))
    return Grid(origin.start + low * step, step, size)


def _hole(clocks: Sequence[Ints], cause: str) -> InputError:
    time = np.unique(np.concatenate(clocks))
    widest = np.diff(time).argmax()
    return InputError(
        f"the times run from {format_time(time[0])} to {format_time(time[-1])}, which is {cause}. "
        f"The longest silence is from {format_time(time[widest])} to {format_time(time[widest + 1])}. "
        "Remove the rows with a wrong time, or choose a period with --since and --until."
    )
