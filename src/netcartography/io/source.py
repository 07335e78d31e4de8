"""What every source of loads hands over, and the period that it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.options import LoadOptions
from netcartography.io.times import parse_moment, time_zone
from netcartography.network import limits
from netcartography.network.series import DAY, HOUR, Series, format_time

USUAL_SPAN = 7 * DAY


@dataclass(frozen=True)
class Source:
    """`known_rates` says that a unit was given. `step` is set by a source that knows its interval."""

    series: Sequence[Series]
    findings: Sequence[Finding]
    known_rates: bool
    stamped_at_end: bool
    files: Sequence[Path] = ()
    step: int | None = None


def period(options: LoadOptions, now: int, usual: int | None = None) -> tuple[int, int]:
    """From --since to --until. Without them, the `usual` span, or all time, up to `now`."""
    zone = time_zone(options.timezone) if options.timezone else None
    until = parse_moment(options.until, zone, now, "--until") if options.until else now
    if not options.since:
        return (-DAY if usual is None else until - usual), until
    since = parse_moment(options.since, zone, until, "--since")
    if since >= until:
        raise InputError(f"--since, {format_time(since)}, is not before the end, {format_time(until)}. Mend it.")
    if usual:
        limits.refuse_above(limits.DAYS, (until - since) / DAY, "days", "Give a later --since.")
    return since, until


def ended_early(series: Sequence[Series], until: int) -> list[Finding]:
    """A quiet result must not pass for a quiet network when the polls have stopped."""
    last = max(int(item.time[-1]) for item in series)
    if until - last < HOUR:
        return []
    message = f"The last sample is from {format_time(last)}, so nothing is known from then to {format_time(until)}."
    return [Finding("warning", "data_stopped", "", f"{message} Check the poller.")]
