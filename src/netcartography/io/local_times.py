"""From the clock on the wall to UTC, through the hours that a zone skips or repeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from netcartography.io.table import Fault
from netcartography.network.series import DAY, HOUR
from netcartography.numerics.arrays import Bools, Ints


@dataclass(frozen=True)
class Stamps:
    """Microseconds since 1970: in UTC, or by the clock on the wall where `local`."""

    time: Ints
    local: Bools


def to_utc(stamps: Stamps, zone: ZoneInfo | None, groups: Sequence[Ints], fault: Fault) -> Ints:
    """Local times are taken as UTC if there is no zone. Each of `groups` is one series' rows, in the file's order."""
    if not stamps.local.any():
        return stamps.time
    ask = "Give the zone of the local times, as in --timezone Europe/Paris"
    if zone is None:
        if not stamps.local.all():
            raise fault(int(stamps.local.argmax()), f"this time has no offset, though others have. {ask}.")
        for rows in groups:
            if (row := _clock_goes_back(stamps.time, rows)) is not None:
                cause = (
                    f"{pd.Timestamp(stamps.time[row], unit='us')} comes twice or goes back, as when summer time ends."
                )
                raise fault(row, f"{cause} {ask}, or --timezone UTC.")
        return stamps.time
    codes, walls = pd.factorize(stamps.time)
    wall = pd.DatetimeIndex(walls.view("datetime64[us]"))
    one, other = (wall.tz_localize(zone, np.full(len(wall), summer), "NaT").asi8[codes] for summer in (True, False))
    earlier, later = np.minimum(one, other), np.maximum(one, other)
    if (skipped := stamps.local & (earlier == np.iinfo(np.int64).min)).any():
        row = int(skipped.argmax())
        raise fault(
            row, f"{wall[codes[row]]} does not exist in {zone}, where the clocks went forward. Check --timezone."
        )
    time, twice = np.where(stamps.local, earlier, stamps.time), stamps.local & (earlier != later)
    for rows in groups if twice.any() else ():
        rows = rows[::-1] if stamps.time[rows[0]] > stamps.time[rows[-1]] else rows
        for day in np.unique(stamps.time[rows[twice[rows]]] // DAY):
            night = rows[twice[rows] & (stamps.time[rows] // DAY == day)]
            second = _second_pass(stamps.time[night], first=night[0] == rows[0], last=night[-1] == rows[-1])
            if second is None:
                cause = f"{wall[codes[night[0]]]} came twice in {zone}, and the file does not show which is meant."
                raise fault(int(night[0]), f"{cause} Export in UTC, or remove that hour.")
            time[night[second]] = later[night[second]]
    return time


def _clock_goes_back(time: Ints, rows: Ints) -> int | None:
    """The row at which a series, otherwise in order, repeats itself in the small hours."""
    change = np.diff(time[rows])
    change = -change if np.count_nonzero(change < 0) > max(len(change) / 2, 1) else change
    back = np.flatnonzero(change <= 0)
    nightly = back[(change[back] >= -HOUR) & ((time[rows[back]] + HOUR) % DAY < 5 * HOUR)]
    return int(rows[nightly[0] + 1]) if len(nightly) and np.count_nonzero(change < 0) <= 10 else None


def _second_pass(wall: Ints, *, first: bool, last: bool) -> Bools | None:
    """Which of the times in the repeated hour came after the clocks went back."""
    back = np.diff(wall, prepend=wall[0]) < 0
    if back.sum() == 1:
        return np.cumsum(back) > 0
    if (repeated := pd.Index(wall).duplicated()).any():
        return repeated
    return np.full(len(wall), first) if first != last and not back.any() else None
