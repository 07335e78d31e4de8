"""Dates and times of day as people and their locales spell them, such as `13/03/24 2:05 PM`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.local_times import Stamps
from netcartography.io.table import Fault
from netcartography.network.series import DAY, SECOND
from netcartography.numerics.arrays import Floats, Ints

DateOrder = Literal["dmy", "mdy"]
_EPOCH = datetime(1970, 1, 1)
_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[T\s,_]+(?:at )?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\x{202f}]*(?P<half>[ap]m)?\s*(?P<zone>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?: utc)?(?P<year> \d{4})?)?$"
)
_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y")
_NAMED_DATES = tuple(f"{day}{date} %Y" for day in ("", "%a ", "%A ") for date in ("%d %b", "%d %B", "%b %d", "%B %d"))
_ORDERED_DATES = {"dmy": ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"), "mdy": ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")}


def spelled_times(texts: pa.Array, fault: Fault, order: DateOrder | None) -> Stamps:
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
        raise not_a_time(texts, int(wrong.argmax()), fault)
    dates = pc.binary_join_element_wise(part("date").cast(pa.string()), part("year").cast(pa.string()), "")
    time = _days(dates, texts, fault, order) * DAY + ((seconds - offset) * SECOND).round().astype(np.int64)
    return Stamps(time, (sign == "") & pc.equal(part("zone"), "").to_numpy(zero_copy_only=False))


def not_a_time(texts: pa.Array, row: int, fault: Fault) -> InputError:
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
        raise not_a_time(texts, int((codes == np.isnan(best).argmax()).argmax()), fault)
    days = min(sound, key=np.ptp)
    if any((other != days).any() and np.ptp(other) <= 10 * np.ptp(days) for other in sound):
        raise fault(0, f"{texts[0].as_py()!r} could have the day or the month first. Give --date-order dmy or mdy.")
    return days.astype(np.int64)[codes]
