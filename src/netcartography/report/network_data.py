"""What the page's map needs to know of the network."""

from collections.abc import Sequence

from netcartography.analysis.faults import Faults
from netcartography.network.topology import Topology
from netcartography.report.layout import lay_out
from netcartography.report.packing import Json, number


def network_data(topology: Topology, counters: Sequence[str]) -> Json:
    """A link shows its own counter, or else that of the bundle it belongs to, or none."""
    layout = lay_out(topology)
    widest_first = sorted(range(len(counters)), key=lambda column: -len(topology.counters[counters[column]]))
    shown = {element: column for column in widest_first for element in topology.counters[counters[column]]}
    circuit = {link: position for position, links in enumerate(topology.circuits) for link in links}
    return {
        "land": layout.land,
        "geographic": bool(layout.located.any()),
        "routers": [
            {"name": name, "x": round(x, 1), "y": round(y, 1), "located": located}
            for name, (x, y), located in zip(
                topology.nodes, layout.points.tolist(), layout.located.tolist(), strict=True
            )
        ],
        "links": [
            {
                "name": topology.labels[link],
                "source": source,
                "target": target,
                "circuit": circuit[link],
                "counter": shown.get(link),
            }
            for link, (source, target) in enumerate(topology.ends.tolist())
        ],
        "counters": [
            {
                "name": name,
                "capacity": number(topology.capacity_bps(name)) or None,
                "links": watched_links(topology, name),
            }
            for name in counters
        ],
    }


def watched_links(topology: Topology, counter: str) -> list[int]:
    """Empty for a counter at the network's edge."""
    return [element for element in topology.counters[counter] if element < len(topology.links)]


def outage_data(faults: Faults) -> list[Json]:
    return [
        {"first": int(rows.start), "last": int(rows.stop) - 1, "links": sorted(map(int, routing.down))}
        for rows, routing in faults.spans
        if routing.down
    ]
