"""An event log's times as numbers, and its periods. The log may count in any unit, or by the calendar."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, timedelta, tzinfo

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.io.times import parse_duration
from netcartography.network import limits
from netcartography.network.series import DAY, SECOND
from netcartography.numerics.arrays import Floats
from netcartography.units import format_duration

Span = float | str | timedelta | np.timedelta64
MOST_PERIODS = 1000
UNIX_UNITS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
MONDAY = 4 * DAY  # the first of 1970


@dataclass(frozen=True, eq=False)
class EventClock:
    """`time` is in seconds since `origin`, which is in microseconds; or in the log's own unit if there is none."""

    time: Floats
    origin: int | None

    @classmethod
    def of(cls, times: pd.Series, *spans: Span | None) -> "EventClock":
        """Numbers are Unix time if they could be, and one of the `spans` has a unit."""
        if times.dtype.kind != "M":
            if not (timed := [span for span in spans if span is not None and _plain(span) is None]):
                return cls(times.to_numpy(float), None)
            units = [unit for unit, scale in UNIX_UNITS.items() if times.between(1e8 * scale, 5e9 * scale).all()]
            if not units:
                raise InputError(f"The log's times are plain numbers, so give {timed[0]!r} as a number in their unit.")
            times = pd.to_datetime(times, unit=units[0], utc=True)
        microseconds = pd.DatetimeIndex(times).as_unit("us").asi8
        return cls((microseconds - microseconds.min()) / SECOND, int(microseconds.min()))

    def length(self, span: Span, option: str) -> float:
        number = _plain(span)
        if self.origin is not None:
            if number is not None:
                raise InputError(f"The log's times are dates, so {option} {span} needs a unit, as in 30m, 1d or 2w.")
            spelled = isinstance(span, str)
            number = parse_duration(str(span), option) / SECOND if spelled else pd.Timedelta(span).total_seconds()
        if number is None or not 0 < number < np.inf:
            raise InputError(f"{option} is {span}. Give a positive length of time.")
        return number

    def periods(self, span: Span | None, zone: tzinfo = UTC) -> tuple[pd.Index, Floats]:
        """Each period's start, and the `time` at which each later one starts.

        They start on round times: whole days and months at midnight in `zone`, and other lengths by UTC.
        """
        first, last = self.time.min(), self.time.max()
        if self.origin is None:
            starts = np.array([first]) if span is None else _multiples(first, last, self.length(span, "--period"))
            return pd.Index(starts), starts[1:]
        ends = _dates(np.array([self.origin, self.origin + round(last * SECOND)])).tz_localize(UTC)
        if span is None:
            return ends[:1], np.zeros(0)
        months = re.fullmatch(r"([1-9]\d{0,3}) ?(mo|y)", str(span).strip())
        step = DAY if months else max(round(self.length(span, "--period") * SECOND), 1)
        zone = UTC if step % DAY else zone
        local = ends.tz_convert(zone).tz_localize(None)
        if months:
            counted = local.to_numpy().astype("datetime64[M]").view(np.int64) + 1970 * 12
            starts = _multiples(counted[0], counted[1], int(months[1]) * (12 if months[2] == "y" else 1)) - 1970 * 12
            starts = starts.view("datetime64[M]").astype("datetime64[us]").view(np.int64)
        else:
            shift = 0 if step % (7 * DAY) else MONDAY
            starts = _multiples(local.asi8[0] - shift, local.asi8[1] - shift, step) + shift
        # Some zones change their clocks at midnight.
        dates = _dates(starts).tz_localize(zone, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward")
        return dates, (dates.asi8[1:] - self.origin) / SECOND

    def say(self, length: float) -> str:
        return f"{length:.3g}" if self.origin is None else format_duration(length)


def period_names(starts: pd.Index) -> list[str]:
    """As short as still tells them apart."""
    if not isinstance(starts, pd.DatetimeIndex):
        return [f"{start:.15g}" for start in starts]
    full = np.datetime_as_string(starts.tz_localize(None).to_numpy(), "us")
    kept = next(n for n in (10, 16, 19, 26) if all(not text[n:].strip("T0:.") for text in full))
    return [text[:kept].replace("T", " ") for text in full]


def _dates(microseconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(microseconds.view("datetime64[us]"))


def _plain(span: Span) -> float | None:
    with suppress(ValueError, TypeError):
        return float(span)  # type: ignore[arg-type]
    return None


def _multiples(first: float, last: float, step: float) -> np.ndarray:
    limits.refuse_above(MOST_PERIODS, float(last - first) / step, "periods", "Give a longer --period.")
    starts = (first // step + np.arange(int((last - first) // step) + 3)) * step
    if starts.dtype.kind == "f":
        starts = np.unique([float(f"{start:.15g}") for start in starts])  # 3 × 0.1 must be 0.3
    return starts[
        max(np.searchsorted(starts, first, side="right") - 1, 0) : max(np.searchsorted(starts, last, side="right"), 1)
    ]
