"""A first topology from the counters alone."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from netcartography.findings import Finding
from netcartography.network.bundles import find_bundles
from netcartography.network.likeness import pair_ports
from netcartography.network.series import Port
from netcartography.network.topology import EdgePort, Link, Topology
from netcartography.numerics.arrays import Floats

# What these count has also crossed a physical port, or is the router's own.
_VIRTUAL = re.compile(
    r"(vl(an|anif)?|irb|bvi|bdi|lo(opback)?|tu(nnel)?|tunnel-\w\w|nu(ll)?|lsi|fxp|mgmt\w*|management)([\d. ][\w./]*)?",
    re.IGNORECASE,
)


def draft_topology(rates: Mapping[Port, Floats]) -> Topology | None:
    """Ports whose traffic matches are links, and the other busy ports are edge ports. None if no two match."""
    by_device: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for port in sorted(port for port in rates if not _VIRTUAL.fullmatch(port.name)):
        by_device[port.device][port.name].append(rates[port])
    if len(by_device) < 2:
        return None
    kept = []
    for device, ports in by_device.items():
        busy = {
            name: np.concatenate(sides) for name, sides in ports.items() if len(sides) == 2 and np.nansum(sides) > 0
        }
        members = {member for group in find_bundles(busy).values() for member in group}
        kept += [(device, name) for name in busy if name not in members]
    wanted = set(kept)
    pairs = pair_ports({port: values for port, values in rates.items() if port[:2] in wanted})
    if not pairs:
        return None
    links = [Link(pair.one[0], pair.other[0], source_port=pair.one[1], target_port=pair.other[1]) for pair in pairs]
    links = [link if link.source < link.target else link.reversed() for link in links]
    paired = {end for pair in pairs for end in (pair.one, pair.other)}
    doubts = [
        Finding(
            "warning",
            "draft_doubt",
            " ".join(pair.one),
            f"The draft joins {' '.join(pair.one)} to {' '.join(pair.other)}, but {' '.join(pair.rival)} carries "
            "much the same traffic. Check that link.",
        )
        for pair in pairs
        if pair.rival
    ]
    topology = Topology.from_links(links)
    edges = [EdgePort(*port) for port in kept if port not in paired and port[0] in topology.node_number]
    return replace(topology, edge_ports=tuple(edges), findings=tuple(doubts))
