"""Topologies as a table of links."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd

from netcartography.network.topology import EdgePort, Link, Topology


def read_topology_csv(path: Path) -> Topology:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    links, edges, places = [], [], {}
    for row in table.to_dict("records"):
        for end in ("source", "target"):
            if row.get(f"{end}_longitude"):
                places[row[end]] = (float(row[f"{end}_longitude"]), float(row[f"{end}_latitude"]))
        capacity = float(row.get("capacity_bps") or math.nan)
        if row["target"]:
            names = (row.get(column, "") for column in ("name", "source_port", "target_port"))
            links.append(Link(row["source"], row["target"], float(row.get("weight") or 1), capacity, *names))
        elif row.get("source_port"):
            edges.append(EdgePort(row["source"], row["source_port"], capacity))
    return replace(Topology.from_links(links), edge_ports=tuple(edges), coordinates=places, sources=(path,))


def topology_table(topology: Topology) -> pd.DataFrame:
    table = pd.DataFrame([vars(link) for link in topology.links])
    for end in ("source", "target"):
        for axis, name in enumerate(("longitude", "latitude")):
            table[f"{end}_{name}"] = [topology.coordinates.get(node, (math.nan,) * 2)[axis] for node in table[end]]
    return table
