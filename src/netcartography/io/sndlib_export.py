"""A network with its demands in SNDlib's native format."""

from collections.abc import Iterable
from datetime import datetime

from netcartography.io.planning import Demand, circuits, plain_names
from netcartography.network.topology import Topology

FORBIDDEN = r"[^A-Za-z0-9_.\-]"


def sndlib_network(topology: Topology, demands: Iterable[Demand], time: datetime, minutes: float) -> str:
    """Traffic and capacity are in Mb/s. A link has no direction, and its routing cost is the IGP cost one way."""
    names = plain_names(topology.nodes, FORBIDDEN)
    sections = {
        "META": [f"granularity = {minutes:g}min", f"time = {time:%Y%m%d-%H%M}", "unit = MBITPERSEC"],
        "NODES": [
            "{} ( {:.6f} {:.6f} )".format(names[node], *topology.coordinates.get(node, (0, 0)))
            for node in topology.nodes
        ],
        "LINKS": [
            f"L{number} ( {names[link.source]} {names[link.target]} ) "
            f"{capacity / 1e6:.6f} 0.00 {link.weight:.6f} 0.00 ( )"
            for number, ((link, *_), capacity) in enumerate(circuits(topology), 1)
        ],
        "DEMANDS": [
            f"D{number} ( {names[demand.source]} {names[demand.target]} ) 1 {demand.bps / 1e6:.6f} UNLIMITED"
            for number, demand in enumerate(demands, 1)
        ],
        "ADMISSIBLE_PATHS": [],
    }
    lines = ["?SNDlib native format; type: network; version: 1.0"]
    for section, rows in sections.items():
        lines += ["", f"{section} (", *(f"  {row}" for row in rows), ")"]
    return "\n".join(lines) + "\n"
