"""Noticing cumulative counts that were given as rates."""

from collections.abc import Sequence

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network.counters import NARROW
from netcartography.network.grid import Grid
from netcartography.network.matching import Matched
from netcartography.network.series import DAY
from netcartography.numerics.arrays import Floats

FASTEST_RATE = 5e12


def refuse_running_totals(matched: Sequence[Matched], grid: Grid) -> list[Finding]:
    """A few rising samples may be either, and get a warning. Many, or impossible rates, are running totals."""
    moving, rising = 0, {}
    for item in matched:
        values = item.series.values
        if not item.series.percent and len(values) and (top := np.fmax.reduce(values)) > np.fmin.reduce(values):
            moving += 1
            if (rises := _rising_streak(values)) and (
                (impossible := top > np.fmin(FASTEST_RATE, 2 * item.capacity_bps)) or rises > 1
            ):
                rising[item.series.label] = (rises, impossible)
    most = 2 * len(rising) > moving
    for label, (rises, impossible) in rising.items():
        all_day = rises >= 48 and rises * grid.step >= 0.9 * DAY
        if all_day or (most and (rises >= 11 or impossible)):
            raise InputError(
                f"{label!r} keeps rising, as a running total does. If the values are cumulative octets, "
                "give --counters. If they are rates, say so with --unit bit/s."
            )
    message = (
        "The values only rise, but are too few to tell. They were taken as rates; give --counters if they are not."
    )
    return [Finding("warning", "maybe_cumulative", "", message)] * (most and len(rising) == moving)


def _rising_streak(rates: Floats) -> int:
    """How often the values rise if, as a running total does, they hardly ever fall; otherwise 0."""
    # Rates give themselves away within a few samples, by falling a little, again and again.
    if np.count_nonzero((rates[1:200] < rates[:199][: len(rates) - 1]) & (rates[1:200] > 0)) > 70:
        return 0
    values = rates[rates > 0]
    change = np.diff(values)
    rises, falls = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
    if falls and 0.9 * NARROW < values.max() < NARROW:
        falls = np.count_nonzero((change < 0) & (change > -NARROW / 2))
    # A running total falls only when it starts again, which takes it most of the way to nothing.
    restarts = np.count_nonzero(values[1:] < values[:-1] / 10) if 0 < falls <= rises / 4 else 0
    return int(rises) if falls - restarts <= rises / 50 else 0
