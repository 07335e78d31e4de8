"""Gather the verdicts on single samples into link_down and bad_counter incidents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.fault_watch import Verdict
from netcartography.analysis.incidents import Incident
from netcartography.network.routing import Routing
from netcartography.network.topology import Topology

SAME_FAULT = 3  # samples; a fault that returns within this many is still the same incident
LINK_DOWN_SCORE, BAD_COUNTER_SCORE = 20.0, 1.0
SURE = 0.99


def counter_ends(topology: Topology, counter: str) -> tuple[str, str]:
    """A link's ends. An edge counter has only a source, if traffic enters there, or only a target."""
    element = topology.counters[counter][0]
    if element < len(topology.links):
        return topology.links[element].source, topology.links[element].target
    side, node = divmod(element - len(topology.links), len(topology.nodes))
    return ("", topology.nodes[node]) if side else (topology.nodes[node], "")


def log_faults(
    open_faults: Sequence[Incident], verdict: Verdict, sample: int, routing: Routing, clock: Clock
) -> list[Incident]:
    """The faults that are still open after this sample: earlier ones, perhaps extended, and new ones."""
    faults = [fault for fault in open_faults if sample - clock.sample(fault.end) <= SAME_FAULT]
    topology = routing.topology
    for circuit, carried in verdict.down.items():
        links = topology.circuits[circuit]
        alone = {(link,) for link in links}
        own = tuple(name for name in routing.counters if topology.counters[name] in alone)
        ends = topology.links[links[0]].source, topology.links[links[0]].target
        _extend(faults, _fault("link_down", ends, own, -carried, LINK_DOWN_SCORE, sample, clock), clock)
    if verdict.misread.any():
        rows = sorted(np.flatnonzero(verdict.misread), key=lambda row: -abs(verdict.error[row]))
        # Counters that begin to misread together have one cause, such as their router's agent.
        for known in [*(fault.evidence for fault in faults if fault.kind == "bad_counter"), routing.counters]:
            if group := [row for row in rows if routing.counters[row] in known]:
                names = tuple(routing.counters[row] for row in group)
                ends, error = counter_ends(topology, names[0]), float(verdict.error[group[0]])
                _extend(faults, _fault("bad_counter", ends, names, error, BAD_COUNTER_SCORE, sample, clock), clock)
                rows = [row for row in rows if row not in group]
    return faults


def _fault(
    kind: str, ends: tuple[str, str], evidence: tuple[str, ...], size: float, score: float, sample: int, clock: Clock
) -> Incident:
    return Incident(
        **clock.span(sample, sample),
        kind="link_down" if kind == "link_down" else "bad_counter",
        source=ends[0],
        target=ends[1],
        peak_bps=size,
        score=score,
        confidence=SURE,
        volume_bytes=size * clock.seconds / 8,
        evidence=evidence,
    )


def _extend(faults: list[Incident], new: Incident, clock: Clock) -> None:
    for place, fault in enumerate(faults):
        if fault.kind == new.kind and new.evidence[0] in fault.evidence:
            faults[place] = replace(
                fault,
                **clock.span(clock.sample(fault.start), clock.sample(new.end)),
                peak_bps=max(fault.peak_bps, new.peak_bps, key=abs),
                volume_bytes=fault.volume_bytes + new.volume_bytes,
            )
            return
    faults.append(new)
