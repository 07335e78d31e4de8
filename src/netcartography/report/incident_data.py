"""Each incident as the page shows it: its place on the map, and its evidence against what was expected."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy import sparse

from netcartography.analysis.faults import Faults
from netcartography.analysis.incidents import Detection, Incident
from netcartography.analysis.observations import Observations
from netcartography.network.routing import Routing, build_routing
from netcartography.network.topology import Topology, arrow
from netcartography.report.network_data import watched_links
from netcartography.report.packing import Json, number, pack_series, peak_rows, pool_width
from netcartography.units import format_rate

MOST_INCIDENTS = 500
MOST_PLOTS = 4
MOST_POINTS = 150
MOST_NAMES = 12
CONTEXT_SECONDS = 3 * 3600


def incident_data(
    observations: Observations, faults: Faults, detection: Detection, tags: Mapping[int, str]
) -> list[Json]:
    """The incidents with the highest scores, highest first. `tags` are remarks, by position in `detection.found`."""
    topology = observations.routing.topology
    column = {flow: position for position, flow in enumerate(observations.routing.flows)}
    on_every_link = cache(_on_every_link)

    def flow_place(flow: str, routing: Routing) -> Json:
        if flow not in column:
            return {"links": [], "routers": []}
        matrix = on_every_link(routing)
        links = matrix.indices[matrix.indptr[column[flow]] : matrix.indptr[column[flow] + 1]]
        return {"links": links.tolist(), "routers": observations.routing.pairs[column[flow]].tolist()}

    def entry(position: int) -> Json:
        incident = detection.found[position]
        first, last = observations.time.searchsorted([incident.start, incident.end]).tolist()
        peak, plots = _evidence(observations, detection, incident, first, last)
        routing = next(routing for rows, routing in faults.spans if rows.start <= peak < rows.stop)
        is_flow, size = incident.kind == "flow", format_rate(abs(incident.peak_bps))
        return {
            "kind": incident.kind,
            "headline": incident.headline.replace(size, size.replace(" ", "\N{NO-BREAK SPACE}")),
            "tag": tags.get(position),
            "first": first,
            "last": last,
            "peak": peak,
            "size": number(incident.peak_bps),
            "volume": number(incident.volume_bytes),
            "confidence": number(incident.confidence),
            "score": number(incident.score),
            "place": flow_place(arrow(incident.source, incident.target), routing)
            if is_flow
            else _fault_place(topology, incident, routing.down),
            "evidence": incident.evidence[:MOST_NAMES],
            "evidenceCount": len(incident.evidence),
            "plots": plots,
            "alternatives": [
                {"name": name, "place": flow_place(name, routing)} for name in incident.alternatives[:MOST_NAMES]
            ],
            "alternativeCount": len(incident.alternatives),
        }

    ranked = sorted(range(len(detection.found)), key=lambda position: detection.found[position].rank)
    return [entry(position) for position in ranked[:MOST_INCIDENTS]]


def _on_every_link(routing: Routing) -> sparse.csc_array:
    """A row per link, polled or not, so that a lit path has no holes. Routing afresh is slow on a large network."""
    links = routing.topology.labels[: len(routing.topology.links)]
    row = {counter: position for position, counter in enumerate(routing.counters)}
    if row.keys() >= set(links):
        return sparse.csc_array(routing.matrix[[row[link] for link in links]])
    return build_routing(routing.topology, links, routing.down).matrix


def _fault_place(topology: Topology, incident: Incident, down: frozenset[int]) -> Json:
    ends = incident.source, incident.target
    if incident.kind == "link_down":
        between = {*topology.parallel.get(ends, ()), *topology.parallel.get(ends[::-1], ())}
        links = sorted(map(int, between & down or between))
    else:
        blamed = incident.evidence[:1] if incident.kind == "bad_counter" else incident.evidence
        links = [link for counter in blamed for link in watched_links(topology, counter)]
    return {"links": links, "routers": [topology.node_number[end] for end in ends if end in topology.node_number]}


def _evidence(
    observations: Observations, detection: Detection, incident: Incident, first: int, last: int
) -> tuple[int, Json]:
    """The sample at which the readings stray most, and the leading counters' series around the incident."""
    counters = list(incident.evidence[:MOST_PLOTS])
    context = max(last + 1 - first, round(CONTEXT_SECONDS / observations.step_seconds), 6)
    window = slice(max(first - context, 0), last + 1 + context)
    read = observations.values[window, [observations.counters.index(counter) for counter in counters]]
    expected = np.column_stack([detection.expected_on(counter).to_numpy()[window] for counter in counters])
    strayed = abs(read - expected)
    peak = first + int(np.nansum(strayed[first - window.start : last + 1 - window.start], axis=1).argmax())
    width = pool_width(len(read), MOST_POINTS, observations.step_seconds)
    rows = peak_rows(strayed, width)
    return peak, {
        "first": window.start,
        "width": width,
        "read": pack_series(np.take_along_axis(read, rows, axis=0), "u2"),
        "expected": pack_series(np.take_along_axis(expected, rows, axis=0), "u2"),
    }
