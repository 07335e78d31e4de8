"""Faults that are not traffic: links that went down, and counters that misread."""

from collections.abc import Iterable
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


def find_faults(observations: Observations) -> Faults:
    values = observations.values
    if observations.topology is None or observations.unit != "bit/s":
        return Faults(np.zeros(values.shape, bool), ())
    routing, clock = observations.routing, Clock.of(observations.time)
    watch = FaultWatch(routing, Recent.like(values[:OPENING]))
    verdicts = [watch.update(reading) for reading in values]
    _mend_opening(verdicts, values, routing)
    incidents: dict[tuple, Incident] = {}
    open_faults: list[Incident] = []
    for sample, verdict in enumerate(verdicts):
        if verdict.down or verdict.misread.any():
            open_faults = log_faults(open_faults, verdict, sample, routing, clock)
            incidents |= {fault.identity: fault for fault in open_faults}
    spans, first = [], 0
    for down, run in groupby(verdicts, lambda verdict: frozenset(verdict.down)):
        stop = first + len(list(run))
        spans.append((slice(first, stop), watch.outages.routing_without(down)))
        first = stop
    return Faults(np.array([verdict.misread for verdict in verdicts]), tuple(spans), tuple(incidents.values()))


def with_reported_misreads(faults: Faults, observations: Observations, found: Iterable[Incident]) -> Faults:
    """The search for incidents can find a misread that the first pass over the faults let through."""
    misread = faults.misread.copy()
    for incident in found:
        if incident.kind == "bad_counter":
            rows = observations.time.slice_indexer(incident.start, incident.end)
            misread[rows, observations.counters.index(incident.evidence[0])] = True
    return replace(faults, misread=misread & ~np.isnan(observations.values))


def _mend_opening(verdicts: list[Verdict], values: Floats, routing: Routing) -> None:
    """A link that is down when the data begins has no fall to show. Backwards in time, its return is that fall."""
    busy = values > IDLE * usual_loads(values, 0.9)
    late = busy.any(axis=0) & (np.nan_to_num(values[0], nan=np.inf) == 0)
    if not late.any():
        return
    stop = busy.argmax(axis=0)[late].max() + OPENING
    watch = FaultWatch(routing, Recent.like(values[:stop][-OPENING:]))
    backwards = [watch.update(reading) for reading in values[:stop][::-1]][::-1]
    opening = set(backwards[0].down)
    for sample, verdict in enumerate(backwards):
        opening &= set(verdict.down)
        verdicts[sample].down.update({circuit: verdict.down[circuit] for circuit in opening})
