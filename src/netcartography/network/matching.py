"""Which counter each series measures, and the joining of the series that measure one in turn."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network.grid import poll_step
from netcartography.network.names import Names, Place
from netcartography.network.series import Series, format_time, port_in_label
from netcartography.numerics.arrays import Ints
from netcartography.units import counted, some_names


@dataclass(frozen=True)
class Matched:
    """`seams` are the times at which the series goes on under another name."""

    series: Series
    place: Place | None
    seams: Ints | None = None

    @property
    def capacity_bps(self) -> float:
        return self.place.capacity_bps if self.place else math.nan


def match_series(series: Sequence[Series], names: Names, skip_unknown: bool, findings: list[Finding]) -> list[Matched]:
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


def _join(pieces: Sequence[Series], place: Place | None) -> Matched:
    """One series from those that follow each other, as when a port's ifIndex or description changes."""
    if len(pieces) == 1:
        return Matched(pieces[0], place)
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
    return Matched(replace(pieces[0], time=time, values=values), place, time[1:][np.diff(owner) != 0])


def number_repeats(series: Sequence[Series], findings: list[Finding]) -> list[Matched]:
    by_port = defaultdict(list)
    for position, piece in enumerate(series):
        by_port[piece.port or position].append(piece)
    matched = []
    for pieces in by_port.values():
        apart = len(pieces) > 1 and _overlap([piece.only(piece.present) for piece in pieces])
        matched += [Matched(piece, None) for piece in pieces] if apart else [_join(pieces, None)]
    taken, seen = {item.series.label for item in matched}, Counter[str]()
    for position, item in enumerate(matched):
        label = item.series.label
        seen[label] += 1
        if seen[label] > 1:
            while (numbered := f"{label} ({seen[label]})") in taken:
                seen[label] += 1
            matched[position] = replace(item, series=replace(item.series, label=numbered))
            message = f"The label {label!r} is repeated, so {item.series.origin or 'the later one'} is {numbered!r}."
            findings.append(Finding("warning", "repeated_label", label, message))
    return matched
