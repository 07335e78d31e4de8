"""From series as a source gave them to one regular table of rates. Files, servers and DataFrames all pass here."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network import limits
from netcartography.network.counters import Rates, counter_rates, rising_streak
from netcartography.network.grid import Grid, choose_grid, poll_step
from netcartography.network.merging import Polled, merge_ports
from netcartography.network.names import Names, Place
from netcartography.network.series import REASONS, SECOND, Dropped, Series, dropped_runs, format_time, port_in_label
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import counted, format_duration, some_names

FASTEST_RATE = 5e12
REFUSALS = {
    "wrap_ambiguous": "is a 32-bit counter, and can wrap twice between polls, so its rate is unknown. "
    "Poll the 64-bit counters (ifHCInOctets, ifHCOutOctets), or poll more often.",
    "not_cumulative": "falls too often to be a running total of octets. If the values are rates, leave out --counters.",
}


@dataclass(frozen=True)
class Assembled:
    grid: Grid
    loads: dict[str, Floats]
    percent: bool
    findings: list[Finding]
    dropped: list[Dropped]


@dataclass(frozen=True)
class _Joined:
    series: Series
    place: Place | None
    seams: Ints | None = None

    @property
    def capacity_bps(self) -> float:
        return self.place.capacity_bps if self.place else math.nan


def assemble(
    series: Sequence[Series],
    topology: Topology | None,
    *,
    step: int | None = None,
    stamped_at_end: bool = False,
    known_rates: bool = False,
    skip_unknown: bool = False,
) -> Assembled:
    """`known_rates` says that the unit was stated, so that rates which only ever rise are still rates."""
    limits.check_counters(len(series))
    findings: list[Finding] = []
    names = Names(topology) if topology else None
    joined = _match(series, names, skip_unknown, findings) if names else _number_repeats(series, findings)
    grid = choose_grid([item.series for item in joined], step)
    cumulative = series[0].cumulative
    if not cumulative and not known_rates:
        findings += _refuse_running_totals(joined, grid)
    joined, percent = _convert_percent(joined, findings)
    rows: dict[int, Ints] = {}
    polled = []
    for item in joined:
        if cumulative:
            rates = counter_rates(item.series, grid, item.capacity_bps, item.seams)
        else:
            rates = _plain_rates(item.series, grid, rows)
        polled.append(Polled(item.series.label, item.series.port, item.place, rates))
    if any((np.diff(placed) == 0).any() for placed in rows.values()) and step is None:
        message = f"Samples that share an interval of {format_duration(grid.step / SECOND)} were averaged."
        findings.append(Finding("note", "averaged", "", f"{message} --step sets the interval."))
    dropped = [run for item in polled if item.place or not names for run in item.rates.dropped]
    findings += _explain_drops(
        dropped, {item.label for item in polled if item.rates.dropped and np.isnan(item.rates.values).all()}
    )
    loads = merge_ports(polled, names, findings) if names else {item.label: item.rates.values for item in polled}
    if not loads:
        raise InputError(f"no counter is left. {findings[-1].message}")
    if stamped_at_end and not cumulative:
        grid = replace(grid, start=grid.start - grid.step)
    return Assembled(grid, loads, percent, findings, dropped)


def _match(series: Sequence[Series], names: Names, skip_unknown: bool, findings: list[Finding]) -> list[_Joined]:
    topology, unknown = names.topology, []
    groups: dict[object, tuple[Place | None, list[Series]]] = {}
    for item in series:
        place, key = None, None
        if item.port is None and (counter := names.counter(item.label)):
            place = Place(counter, capacity_bps=topology.capacity_bps(counter))
        elif item.port is None and not ((port := port_in_label(item.label)) and names.router(port.device)):
            unknown.append(item.label)
            continue
        else:
            item = replace(item, port=item.port or port)
            place = names.place(item.port) if item.port else None
        key = (topology.counters[place.counter], place.end, place.edge_port) if place else (item.label, item.origin)
        groups.setdefault(key, (place, []))[1].append(item)
    if unknown and not skip_unknown:
        more = f", nor {counted(len(unknown) - 1, 'other')}" if len(unknown) > 1 else ""
        raise InputError(
            f"the topology has no counter {unknown[0]!r}{more}. {names.suggestion(unknown[0])} "
            "Rename it, add it to the topology, or leave it out with --skip-unknown."
        )
    if unknown:
        findings.append(
            Finding("note", "unknown_counters", "", f"Left out {some_names(unknown)}: not in the topology.")
        )
    if not any(place for place, _ in groups.values()):
        raise no_match(series[0].label, names)
    return [_join(pieces, place) for place, pieces in groups.values()]


def no_match(example: str, names: Names) -> InputError:
    listed = [f"{router} {port}" for router, ports in names.ports.items() for port in ports]
    known = f"whose ports are {some_names(listed)}" if listed else "which names no ports"
    return InputError(
        f"no series, such as {example!r}, matches the topology, {known}. Give the topology's source_port and "
        "target_port as the data spells them; `netcarto check` with no topology drafts one from the data."
    )


def _overlap(pieces: Sequence[Series]) -> tuple[Series, Series, int] | None:
    """Two pieces that were polled side by side, for longer than the moment at which one takes over, and when."""
    for position, one in enumerate(pieces):
        for other in pieces[position + 1 :]:
            if not len(one.time) or not len(other.time):
                continue
            reach = 0.75 * poll_step(one.time) if len(one.time) > 1 else 1
            near = np.searchsorted(one.time, other.time + reach) > np.searchsorted(
                one.time, other.time - reach, "right"
            )
            if near.sum() >= min(2, len(one.time), len(other.time)):
                return one, other, int(other.time[near][0])
    return None


def _join(pieces: Sequence[Series], place: Place | None) -> _Joined:
    """One series from those that follow each other, as when a port's ifIndex or description changes."""
    if len(pieces) == 1:
        return _Joined(pieces[0], place)
    pieces = [piece.only(piece.present) for piece in pieces]
    if clash := _overlap(pieces):
        raise InputError(
            f"{clash[0].title} and {clash[1].title} both measure {place.counter if place else pieces[0].label} "
            f"at {format_time(clash[2])}. Keep one of them."
        )
    if len({piece.percent for piece in pieces}) > 1:
        raise InputError(f"{pieces[0].label!r} is in percent for only part of the time. Give it one unit.")
    time, order = np.unique(np.concatenate([piece.time for piece in pieces]), return_index=True)
    owner = np.repeat(np.arange(len(pieces)), [len(piece.time) for piece in pieces])[order]
    values = np.concatenate([piece.values for piece in pieces])[order]
    return _Joined(replace(pieces[0], time=time, values=values), place, time[1:][np.diff(owner) != 0])


def _number_repeats(series: Sequence[Series], findings: list[Finding]) -> list[_Joined]:
    by_port = defaultdict(list)
    for position, piece in enumerate(series):
        by_port[piece.port or position].append(piece)
    joined = []
    for pieces in by_port.values():
        apart = len(pieces) > 1 and _overlap([piece.only(piece.present) for piece in pieces])
        joined += [_Joined(piece, None) for piece in pieces] if apart else [_join(pieces, None)]
    taken, seen = {item.series.label for item in joined}, Counter[str]()
    for position, item in enumerate(joined):
        label = item.series.label
        seen[label] += 1
        if seen[label] > 1:
            while (numbered := f"{label} ({seen[label]})") in taken:
                seen[label] += 1
            joined[position] = replace(item, series=replace(item.series, label=numbered))
            message = f"The label {label!r} is repeated, so {item.series.origin or 'the later one'} is {numbered!r}."
            findings.append(Finding("warning", "repeated_label", label, message))
    return joined


def _refuse_running_totals(joined: Sequence[_Joined], grid: Grid) -> list[Finding]:
    """A few rising samples may be either, and get a warning. Many, or impossible rates, are running totals."""
    moving, rising = 0, {}
    for item in joined:
        values = item.series.values
        if not item.series.percent and len(values) and (top := np.fmax.reduce(values)) > np.fmin.reduce(values):
            moving += 1
            if (rises := rising_streak(values)) and (
                (impossible := top > np.fmin(FASTEST_RATE, 2 * item.capacity_bps)) or rises > 1
            ):
                rising[item.series.label] = (rises, impossible)
    most = 2 * len(rising) > moving
    for label, (rises, impossible) in rising.items():
        all_day = rises >= 48 and rises * grid.step >= 0.9 * 86_400 * SECOND
        if all_day or (most and (rises >= 11 or impossible)):
            raise InputError(
                f"{label!r} keeps rising, as a running total does. If the values are cumulative octets, "
                "give --counters. If they are rates, say so with --unit bit/s."
            )
    message = (
        "The values only rise, but are too few to tell. They were taken as rates; give --counters if they are not."
    )
    return [Finding("warning", "maybe_cumulative", "", message)] * (most and len(rising) == moving)


def _convert_percent(joined: list[_Joined], findings: list[Finding]) -> tuple[list[_Joined], bool]:
    """To bit/s if every capacity is known. A table has one unit, so otherwise all of it stays in percent."""
    used = [item for item in joined if item.place] or joined
    unknown = [item.series.label for item in used if item.series.percent and math.isnan(item.capacity_bps)]
    if not unknown:
        return [_in_bits(item) if item.series.percent else item for item in joined], False
    edges = Counter(item.place.counter for item in used if item.place and item.place.end == "edge")
    if not all(item.series.percent for item in used) or max(edges.values(), default=0) > 1:
        raise InputError(
            f"{unknown[0]!r} is in percent of an unknown capacity, so it cannot be combined with the other counters. "
            "Give capacity_bps in the topology."
        )
    message = f"Loads are kept as percent of capacity, as the capacity of {some_names(unknown)} is unknown."
    findings.append(Finding("note", "percent", "", message))
    return joined, True


def _in_bits(item: _Joined) -> _Joined:
    return replace(item, series=replace(item.series, values=item.series.values * (item.capacity_bps / 100)))


def _plain_rates(series: Series, grid: Grid, rows: dict[int, Ints]) -> Rates:
    """`rows` remembers where each clock's samples fall, as the columns of a wide table share one."""
    values, dropped = series.values, []
    if np.fmin.reduce(values, initial=0) < 0 or np.fmax.reduce(values, initial=0) == np.inf:
        negative, infinite = values < 0, values == np.inf
        dropped = dropped_runs(series.label, series.time, negative, "negative")
        dropped += dropped_runs(series.label, series.time, infinite, "infinite")
        values = np.where(negative | infinite, np.nan, values)
    if id(series.time) not in rows:
        rows[id(series.time)] = grid.rows(series.time)
    return Rates(grid.place(rows[id(series.time)], values), np.zeros(grid.size, bool), dropped)


def _explain_drops(dropped: Sequence[Dropped], empty: set[str]) -> list[Finding]:
    findings = []
    by_reason: dict[str, Counter[str]] = defaultdict(Counter)
    for run in dropped:
        if run.reason in REFUSALS and run.counter in empty:
            findings.append(Finding("error", run.reason, run.counter, f"{run.counter} {REFUSALS[run.reason]}"))
        else:
            by_reason[run.reason][run.counter] += run.samples
    for reason, counts in by_reason.items():
        message = f"Dropped {counted(counts.total(), 'sample')} of {some_names(counts)} ({reason}): {REASONS[reason]}."
        findings.append(Finding("note", reason, next(iter(counts)) if len(counts) == 1 else "", message))
    return findings
