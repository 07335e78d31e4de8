"""Faults that are not traffic: links that went down, and counters that misread."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.fault_log import log_faults
from netcartography.analysis.detection.fault_watch import FaultWatch, Verdict
from netcartography.analysis.detection.recent import IDLE, KEPT, Recent, usual_loads
from netcartography.analysis.incidents import Incident
from netcartography.analysis.observations import Observations
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Bools, Floats

OPENING = 3 * KEPT  # samples from which the counters' first levels are taken


@dataclass(frozen=True, eq=False)
class Faults:
    """`misread` marks samples, like the loads. `spans` cover every row, each with the routing then in force."""

    misread: Bools
    spans: tuple[tuple[slice, Routing], ...]
    incidents: tuple[Incident, ...] = ()

    def between(self, rows: slice) -> "Faults":
        """The misreads and the routings in these rows, which are numbered from zero again."""
        spans = tuple(
            (slice(max(span.start, rows.start) - rows.start, min(span.stop, rows.stop) - rows.start), routing)
            for span, routing in self.spans
            if span.start < rows.stop and rows.start < span.stop
        )
        return Faults(self.misread[rows], spans)


def find_faults(observations: Observations) -> Faults:
    values = observations.values
    if observations.topology is None or observations.unit != "bit/s":
        return Faults(np.zeros(values.shape, bool), ())
    routing, clock = observations.routing, Clock.of(observations.time)
    watch = FaultWatch(routing, Recent.like(values[:OPENING]))
    misread, downs = np.zeros(values.shape, bool), [frozenset[int]()] * len(values)
    incidents: dict[tuple, Incident] = {}
    open_faults: list[Incident] = []
    for sample, verdict in _faulty_samples(watch, values):
        misread[sample], downs[sample] = verdict.misread, frozenset(verdict.down)
        open_faults = log_faults(open_faults, verdict, sample, routing, clock)
        incidents |= {fault.identity: fault for fault in open_faults}
    spans, first = [], 0
    for down, run in groupby(downs):
        stop = first + len(list(run))
        spans.append((slice(first, stop), watch.outages.routing_without(down)))
        first = stop
    return Faults(misread, tuple(spans), tuple(incidents.values()))


def with_reported_misreads(faults: Faults, observations: Observations, found: Iterable[Incident]) -> Faults:
    """The search for incidents can find a misread that the first pass over the faults let through."""
    misread = faults.misread.copy()
    for incident in found:
        if incident.kind == "bad_counter":
            rows = observations.time.slice_indexer(incident.start, incident.end)
            misread[rows, observations.counters.index(incident.evidence[0])] = True
    return replace(faults, misread=misread & ~np.isnan(observations.values))


def _faulty_samples(watch: FaultWatch, values: Floats) -> Iterator[tuple[int, Verdict]]:
    opening = list(_down_at_first(values, watch.outages.routing))
    for sample, down in enumerate(opening):
        verdict = watch.update(values[sample])
        yield sample, replace(verdict, down=verdict.down | down)
    for sample, verdict in watch.follow(values[len(opening) :]):
        yield len(opening) + sample, verdict


def _down_at_first(values: Floats, routing: Routing) -> Iterator[dict[int, float]]:
    """A link that is down when the data begins has no fall to show. Backwards in time, its return is that fall."""
    idle = np.flatnonzero(values[0] == 0)
    busy = values[:, idle] > IDLE * usual_loads(values[:, idle], 0.9)
    if not busy.any():
        return
    stop = min(int(busy.argmax(axis=0).max()) + OPENING, len(values))
    watch = FaultWatch(routing, Recent.like(values[:stop][-OPENING:]))
    backwards = {stop - 1 - sample: verdict.down for sample, verdict in watch.follow(values[:stop][::-1])}
    sample, still_down = 0, set(backwards.get(0, ()))
    while still_down := still_down & set(backwards.get(sample, ())):
        yield {circuit: backwards[sample][circuit] for circuit in still_down}
        sample += 1
