"""Times as cells and options give them: ISO 8601, Unix time, a local spelling, or a span before now."""

import re
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.date_spellings import DateOrder, not_a_time, spelled_times
from netcartography.io.local_times import Stamps, to_utc
from netcartography.io.numbers import first_true, try_cast
from netcartography.io.table import REPEATED_TEXT, Fault, is_text, without_nan
from netcartography.network.series import DAY, SECOND
from netcartography.numerics.arrays import Floats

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


def parse_times(cells: pa.Array, fault: Fault, order: DateOrder | None = None) -> Stamps:
    cells = without_nan(cells)
    if cells.null_count:
        raise fault(first_true(cells.is_null()), "the time is missing. Give it, or remove the row.")
    if is_text(cells) or cells.type == REPEATED_TEXT:
        # A long table repeats each time for every counter.
        distinct = pc.dictionary_encode(cells)
        codes = distinct.indices.to_numpy()

        def at_first_use(row: int, cause: str) -> InputError:
            return fault(int((codes == row).argmax()), cause)

        texts = pc.utf8_trim_whitespace(distinct.dictionary)
        once = _plausible(_from_text(texts, at_first_use, order), distinct.dictionary, at_first_use)
        local = once.local[codes] if once.local.any() else np.zeros(len(codes), bool)
        return Stamps(once.time[codes], local)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        zone = getattr(cells.type, "tz", None)
        time = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64()).to_numpy()
        return _plausible(Stamps(time, np.full(len(time), zone is None)), cells, fault)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return _plausible(_from_numbers(cells.to_numpy().astype(float)), cells, fault)
    raise fault(0, f"{cells[0].as_py()!r} is not a time. Give times such as 2024-03-01T12:00:00Z.")


def _plausible(stamps: Stamps, cells: pa.Array, fault: Fault) -> Stamps:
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
            raise not_a_time(texts, row, fault)
        return _from_numbers(pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy())
    return spelled_times(texts, fault, order)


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
