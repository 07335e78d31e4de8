"""From a table of events to numbered cascades and periods, with what the user should know about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from netcartography.analysis.influence.clock import EventClock, Span
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.methods.cascades.log import CascadeLog, Cells, chosen_cells
from netcartography.network import limits
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import counted, some_names

MOST_NODES = 50_000
MOST_NODE_PERIODS = 10_000_000
MANY_TIES, MOSTLY_AT_START = 0.2, 0.75
FEW_CASCADES = 20


@dataclass(frozen=True, eq=False)
class EventLog:
    """`events` hold every row, repeats included; `first` has a node's first event in each cascade.

    Nodes and cascades are numbered in order of appearance in time, so the order of the rows does not matter.
    """

    events: Cells
    susceptibility: Cells
    names: pd.Index
    clock: EventClock
    starts: pd.Index
    boundaries: Floats
    unmatched: int

    @cached_property
    def first(self) -> CascadeLog:
        return CascadeLog.from_events(*self.events, susceptibility=self.susceptibility)

    def period_of(self, time: Floats) -> Ints:
        return np.searchsorted(self.boundaries, time, side="right")

    def by_period(self) -> list[Cells]:
        cascade, node, time = chosen_cells(self.events, np.argsort(self.events[2], kind="stable"))
        cuts = np.searchsorted(time, self.boundaries)
        return list(zip(np.split(cascade, cuts), np.split(node, cuts), np.split(time, cuts), strict=True))

    def susceptibility_to(self, cascades: Ints) -> Cells:
        return chosen_cells(self.susceptibility, np.isin(self.susceptibility[0], cascades))

    def findings(self, recurring: bool) -> Iterator[Finding]:
        """With `recurring`, a cascade starts anew in each period, so a repeat is no fault."""
        log, rows = self.first, len(self.events[0])
        if (repeats := rows - len(log.node)) and not recurring:
            message = f"{counted(repeats, 'event')} of {rows:,} repeat a node within a cascade; only its first counts."
            mend = " If a cascade's name is used again for later outbreaks, give --gap." * (2 * repeats > rows)
            yield Finding("warning" if mend else "note", "repeated_events", "", message + mend)
        if len(log.start) < FEW_CASCADES:
            message = f"The log has only {counted(len(log.start), 'cascade')}, so most edges will go unseen."
            yield Finding("warning", "few_cascades", "", message)
        if log.seed.all():
            message = "No cascade has two different times, so nothing shows who follows whom. Export finer times."
            yield Finding("warning", "no_order", "", message)
        elif (at_start := 1 - np.count_nonzero(~log.seed) / (len(log.node) - len(log.start))) > MOSTLY_AT_START:
            message = (
                f"{at_start:.0%} of the later adoptions share their cascade's first time and count as its start, "
                "so most edges will go unseen. Export finer times."
            )
            yield Finding("warning", "coarse_times", "", message)
        elif (tied := np.mean(np.diff(log.time)[np.diff(log.cascade) == 0] == 0)) > MANY_TIES:
            message = f"{tied:.0%} of the adoptions share a time with the one before, so some directions are unsure."
            yield Finding("note", "tied_times", "", message)
        if len(late := self.names[log.entry > 0]) and not recurring:
            message = f"{some_names(late)} joined the log late, and did not count as resisting earlier cascades."
            yield Finding("note", "late_nodes", "", message)
        if len(self.boundaries) and len(log.start) > 1 and not np.ptp(log.start):
            message = "Every cascade starts at the same time, so the periods are ages of a cascade, and not eras."
            yield Finding("warning", "relative_times", "", message)
        if self.unmatched:
            message = f"{counted(self.unmatched, 'row')} of the susceptibility name a cascade or a node not in the log."
            yield Finding("warning", "unknown_susceptibility", "", message)


def number_events(
    events: pd.DataFrame, susceptibility: pd.DataFrame | None, period: Span | None, gap: Span | None, zone: tzinfo = UTC
) -> EventLog:
    """The tables are as `io.events` reads them. A silence longer than `gap` ends a cascade."""
    if "cascade" not in events and gap is None:
        raise InputError(
            "The log has no column 'cascade'. Name it with --cascade-column, "
            "or give --gap to start a new cascade after each silence of that length."
        )
    clock = EventClock.of(events["time"], period, gap)
    node, names = _numbered(events["node"], clock.time)
    if len(names) < 2:
        raise InputError(f"Every event is at node {names[0]!r}. Check which column holds the node.")
    limits.refuse_above(MOST_NODES, len(names), "nodes", "Leave out those with the fewest events.")
    starts, boundaries = clock.periods(period, zone)
    limits.refuse_above(MOST_NODE_PERIODS, len(names) * len(starts), "nodes times periods", "Give a longer --period.")
    topic, topics = _numbered(events.get("cascade", pd.Series(pd.Categorical([""] * len(events)))), clock.time)
    cascade = topic if gap is None else _split(topic, clock.time, clock.length(gap, "--gap"))
    cells, unmatched = (node[:0], node[:0], clock.time[:0]), 0
    if susceptibility is not None:
        stated = susceptibility.assign(
            topic=topics.get_indexer(susceptibility["cascade"]), node=names.get_indexer(susceptibility["node"])
        ).query("topic >= 0 and node >= 0")
        if stated.empty:
            raise InputError("No row of the susceptibility names a cascade and a node of the log. Spell them alike.")
        unmatched = len(susceptibility) - len(stated)
        stated = stated.merge(pd.DataFrame({"topic": topic, "piece": cascade}).drop_duplicates())
        cells = stated["piece"].to_numpy(), stated["node"].to_numpy(), stated["value"].to_numpy()
    return EventLog((cascade, node, clock.time), cells, names, clock, starts, boundaries, unmatched)


def _numbered(names: pd.Series, time: Floats) -> tuple[Ints, pd.Index]:
    codes, distinct = names.cat.codes.to_numpy(), names.cat.categories
    first = np.full(len(distinct), np.inf)
    np.minimum.at(first, codes, time)
    order = np.lexsort((distinct.argsort().argsort(), first))
    return order.argsort()[codes], distinct[order]


def _split(topic: Ints, time: Floats, gap: float) -> Ints:
    order = np.lexsort((time, topic))
    new = np.concatenate([[True], (np.diff(topic[order]) != 0) | (np.diff(time[order]) > gap)])
    rank = np.argsort(np.argsort(time[order][new], kind="stable"))
    return rank[np.cumsum(new) - 1][np.argsort(order)]
