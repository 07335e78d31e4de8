"""Cells as times: ISO 8601, Unix time, local spellings of dates, and the clock changes of a time zone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.numbers import first_true, try_cast
from netcartography.io.table import Fault, is_text
from netcartography.network.series import SECOND
from netcartography.numerics.arrays import Bools, Floats, Ints

DateOrder = Literal["dmy", "mdy"]
HOUR, DAY = 3600 * SECOND, 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1)
_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[T\s,_]+(?:at )?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\x{202f}]*(?P<half>[ap]m)?\s*(?P<zone>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: utc)?(?P<year> \d{4})?)?$"
)
_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y")
_NAMED_DATES = tuple(f"{day}{date} %Y" for day in ("", "%a ", "%A ") for date in ("%d %b", "%d %B", "%b %d", "%B %d"))
_ORDERED_DATES = {"dmy": ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"), "mdy": ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")}
_LOOKS_LIKE_DATE = re.compile(r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}($|[T ,])|.*\d{4},? \d\d?:\d\d")


def looks_like_date(cell: str) -> bool:
    return bool(_LOOKS_LIKE_DATE.match(cell))


def looks_like_time(cell: str) -> bool:
    return looks_like_date(cell) or bool(re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", cell))


def time_zone(name: str) -> ZoneInfo:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    if known := [zone for zone in available_timezones() if zone.casefold() == name.casefold()]:
        return ZoneInfo(known[0])
    raise InputError(f"--timezone {name!r} is not a known zone. Give one such as Europe/Paris or UTC.")


@dataclass(frozen=True)
class Stamps:
    """Microseconds since 1970: in UTC, or by the clock on the wall where `local`."""

    time: Ints
    local: Bools


def parse_times(cells: pa.Array, fault: Fault, order: DateOrder | None = None) -> Stamps:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    if cells.null_count:
        raise fault(first_true(cells.is_null()), "the time is missing. Give it, or remove the row.")
    if is_text(cells):
        # A long table repeats each time for every counter.
        distinct = pc.dictionary_encode(cells)
        codes = distinct.indices.to_numpy()
        texts = pc.utf8_trim_whitespace(distinct.dictionary)
        once = _from_text(texts, lambda row, cause: fault(int((codes == row).argmax()), cause), order)
        stamps = Stamps(once.time[codes], once.local[codes])
    elif pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        zone = getattr(cells.type, "tz", None)
        time = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64()).to_numpy()
        stamps = Stamps(time, np.full(len(time), zone is None))
    elif pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        stamps = _from_numbers(cells.to_numpy().astype(float))
    else:
        raise fault(0, f"{cells[0].as_py()!r} is not a time. Give times such as 2024-03-01T12:00:00Z.")
    if (wild := (stamps.time < -DAY) | (stamps.time > 200 * 365 * DAY)).any():
        row = int(wild.argmax())
        raise fault(row, f"{cells[row].cast(pa.string()).as_py()!r} is not a time between 1970 and 2169. Mend it.")
    return stamps


def _from_numbers(numbers: Floats) -> Stamps:
    """Unix time in any unit from seconds to nanoseconds, or a spreadsheet's days since 1899."""
    middle = np.median(numbers)
    if 30_000 < numbers.min() <= numbers.max() < 80_000 and (numbers % 1).any():
        return Stamps(((numbers - 25_569) * 86_400).round().astype(np.int64) * SECOND, np.ones(len(numbers), bool))
    scale = next(scale for scale in (1e6, 1e3, 1, 1e-3) if not middle * scale > 1e17 or scale < 1)
    time = np.clip(np.nan_to_num(numbers * scale, nan=-1e18), -1e18, 1e18).round().astype(np.int64)
    return Stamps(time, np.zeros(len(numbers), bool))


def _from_text(texts: pa.Array, fault: Fault, order: DateOrder | None) -> Stamps:
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        if (cast := try_cast(texts, kind)) is not None:
            return Stamps(cast.cast(pa.int64()).to_numpy(), np.full(len(texts), kind.tz is None))
    # 202403011200 is a date; as Unix time it would lie in 1976 or in the year 2611.
    compact = r"^(20\d\d[01]\d[0-3]\d)T?([012]\d)([0-5]\d)([0-5]\d)?(Z|[+-]\d+)?$"
    texts = pc.replace_substring_regex(
        pc.replace_substring_regex(texts, compact, r"\1 \2:\3:\4\5"), r":(Z|[+-]\d+)?$", r"\1"
    )
    numeric = pc.match_substring_regex(texts, r"^\d+([.,]\d*)?([eE]\+?\d+)?$")
    if 2 * pc.sum(numeric).as_py() > len(texts) and not pc.all(pc.match_substring_regex(texts, r"^20\d{6}$")).as_py():
        if (row := first_true(pc.invert(numeric))) >= 0:
            raise _not_a_time(texts, row, fault)
        return _from_numbers(pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy())
    parts = pc.extract_regex(texts, _CLOCK)

    def part(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> Floats:
        digits = pc.binary_join_element_wise("0", pc.replace_substring(part(name), ",", ".").cast(pa.string()), "")
        return digits.cast(pa.float64()).to_numpy()

    half, sign = (np.array(pc.utf8_lower(part(name)).to_pylist()) for name in ("half", "sign"))
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "pm"))
    offset = np.where(sign == "-", -60, 60) * (60 * number("hours") + number("minutes"))
    seconds = 3600 * hour + 60 * number("minute") + number("second")
    if (wrong := (seconds > 86_400) | (number("minute") > 59) | (number("second") >= 61)).any():
        raise _not_a_time(texts, int(wrong.argmax()), fault)
    dates = pc.binary_join_element_wise(part("date").cast(pa.string()), part("year").cast(pa.string()), "")
    time = _days(dates, texts, fault, order) * DAY + ((seconds - offset) * SECOND).round().astype(np.int64)
    return Stamps(time, (sign == "") & pc.equal(part("zone"), "").to_numpy(zero_copy_only=False))


def _not_a_time(texts: pa.Array, row: int, fault: Fault) -> InputError:
    text = texts[row].as_py()
    if re.search(r"\d ?[A-Z]{3,4}$", text):
        return fault(row, f"{text!r} names its zone by an abbreviation. Remove that, and give --timezone.")
    return fault(row, f"{text!r} is not a time. Write it as 2024-03-01T12:00:00Z, or remove the row.")


def _day(date: str, formats: Sequence[str]) -> float:
    for spelling in formats:
        with suppress(ValueError):
            return (datetime.strptime(date.replace(",", ""), spelling) - _EPOCH).days
    return np.nan


def _days(dates: pa.Array, texts: pa.Array, fault: Fault, order: DateOrder | None) -> Ints:
    """Days since 1970. Day and month go in the one order that fits every date and leaves no month-long holes."""
    encoded = pc.dictionary_encode(dates)
    codes, names = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    formats = [(*_PLAIN_DATES, *_ORDERED_DATES[each], *_NAMED_DATES) for each in ([order] if order else _ORDERED_DATES)]
    readings = [np.array([_day(name, each) for name in names[:20_000]], float) for each in formats]
    sound = [days for days in readings if len(days) == len(names) and not np.isnan(days).any()]
    if not sound:
        best = min(readings, key=lambda days: np.isnan(days).sum())
        raise _not_a_time(texts, int((codes == np.isnan(best).argmax()).argmax()), fault)
    days = min(sound, key=np.ptp)
    if any((other != days).any() and np.ptp(other) <= 10 * np.ptp(days) for other in sound):
        raise fault(0, f"{texts[0].as_py()!r} could have the day or the month first. Give --date-order dmy or mdy.")
    return days.astype(np.int64)[codes]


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


def parse_moment(text: str | datetime, zone: ZoneInfo | None, now: int, option: str) -> int:
    """A time, or a span such as `7d` before `now`."""
    if isinstance(text, str) and (span := re.fullmatch(r"(?:now)?-?(\d+(?:\.\d+)?[smhdw])|now", text.strip())):
        return now - (parse_duration(span[1], option) if span[1] else 0)

    def fault(row: int, cause: str) -> InputError:
        return InputError(f"{option} {str(text)!r} is not a clear time. Give one such as 2024-03-01T12:00Z, or 7d.")

    stamps = parse_times(pa.array([str(text)]), fault)
    return int(to_utc(stamps, zone, [np.arange(1)], fault)[0])


def parse_duration(text: str, option: str) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|min|h|d|w|)", text.strip())
    if not found or float(found[1]) < 0.001:
        raise InputError(f"{option} {text!r} is not a length of time. Give one such as 30s, 5m or 1h.")
    seconds = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}[found[2]]
    return round(min(float(found[1]) * seconds, 50 * 365 * 86_400) * SECOND)
