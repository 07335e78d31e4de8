"""Topologies as a table of links."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.capacities import capacity_column, read_capacities
from netcartography.io.delimited import read_list
from netcartography.io.numbers import Decimal, Numbers
from netcartography.io.table import Table
from netcartography.network import limits
from netcartography.network.names import folded
from netcartography.network.topology import EdgePort, Link, Topology, assumed_weights
from netcartography.numerics.arrays import Floats
from netcartography.units import some_names

ENDS = {
    "source": ("source", "src", "from", "sourcenode", "sourcerouter", "sourcedevice", "adevice", "devicea"),
    "target": ("target", "dst", "dest", "destination", "to", "targetnode", "targetrouter", "targetdevice", "deviceb"),
}
WEIGHT = ("weight", "igpcost", "igpmetric", "ospfcost", "isismetric", "cost", "metric")
AXES = {"longitude": (("longitude", "lon", "lng"), 180), "latitude": (("latitude", "lat"), 90)}


def _of_end(end: str, suffixes: Sequence[str]) -> list[str]:
    return [prefix + suffix for prefix in ENDS[end] for suffix in suffixes]


class _Columns:
    """The number columns of a topology."""

    def __init__(self, table: Table, decimal: Decimal | None) -> None:
        self.table, self.weight = table, table.find(WEIGHT)
        capacity, _ = capacity_column(table.header) or (None, None)
        self.axes = {(end, axis): table.find(_of_end(end, AXES[axis][0])) for end in ENDS for axis in AXES}
        used = [number for number in (self.weight, capacity, *self.axes.values()) if number is not None]
        self.numbers = Numbers([table.columns[number] for number in used], table.delimiter, decimal)

    def _floats(self, column: int | None) -> Floats:
        if column is None:
            return np.full(len(self.table), np.nan)
        return self.numbers.floats(self.table.columns[column], self.table.faults_in(column))

    def weights(self) -> Floats:
        weights = self._floats(self.weight)
        self.table.refuse(self.weight, (weights <= 0) | np.isinf(weights), "is no IGP cost. Give a positive number.")
        return weights

    def places(self, end: str) -> Floats:
        found = []
        for axis, (_, largest) in AXES.items():
            found.append(self._floats(self.axes[end, axis]))
            self.table.refuse(self.axes[end, axis], np.abs(found[-1]) > largest, f"is no {axis}. Give degrees.")
        return np.transpose(found)


def read_topology_csv(path: Path, decimal: Decimal | None = None) -> Topology:
    table = read_list(path, *ENDS.values())
    limits.refuse_above(limits.LINKS, len(table), "rows", "Map one part of the network at a time.")
    source_column = table.find(ENDS["source"]) or 0
    sources, targets = (table.texts(table.find(aliases)) for aliases in ENDS.values())
    near, far = (table.texts(table.find(_of_end(end, ("port", "interface", "ifname")))) for end in ENDS)
    near = near if any(near) else table.texts(table.find(["port"]))
    names = table.texts(table.find(["name", "linkname"]))
    columns = _Columns(table, decimal)
    weights, (rates, doubts) = columns.weights(), read_capacities(table, columns.numbers)
    capacities = rates.tolist()
    links, edge_ports, assumed = [], [], 0
    for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
        fault = partial(table.fault, row, source_column)
        if not source:
            raise fault("the router's name is missing. Give it, or remove the row.")
        if source == target:
            raise fault(f"the link joins {source} to itself. Remove the row.")
        if target:
            assumed += math.isnan(weights[row])
            weight = 1.0 if math.isnan(weights[row]) else float(weights[row])
            links.append(Link(source, target, weight, capacities[row], names[row], near[row], far[row]))
        elif near[row]:
            edge_ports.append(EdgePort(source, near[row], capacities[row]))
        elif not math.isnan(weights[row]) or not math.isnan(capacities[row]) or far[row] or names[row]:
            raise fault(f"{source!r} has no target and no port. Give one, or remove the row.")
    nodes = dict.fromkeys(end for ends in zip(sources, targets, strict=True) for end in ends if end)
    coordinates = {
        node: (longitude, latitude)
        for end, ends in zip(ENDS, (sources, targets), strict=True)
        for node, (longitude, latitude) in zip(ends, columns.places(end).tolist(), strict=True)
        if node and not math.isnan(longitude + latitude)
    }
    findings = (*assumed_weights(assumed, len(links)), *doubts, *_alike_names(list(nodes)))
    topology = Topology.from_links(links, nodes)
    topology = replace(topology, edge_ports=tuple(edge_ports), coordinates=coordinates, findings=findings)
    _refuse_shared_ports(topology)
    return topology


def _alike_names(nodes: list[str]) -> list[Finding]:
    spellings = defaultdict(list)
    for node in nodes:
        spellings[folded(node).rstrip(".")].append(node)
    mend = "look alike, but are taken as different routers. If they are one, spell it one way."
    return [
        Finding("warning", "alike_names", names[0], f"{some_names(map(repr, names))} {mend}")
        for names in spellings.values()
        if len(names) > 1
    ]


def _refuse_shared_ports(topology: Topology) -> None:
    edges = [(edge.node, edge.port) for edge in topology.edge_ports]
    for ends in (
        [(link.source, link.source_port) for link in topology.links],
        [(link.target, link.target_port) for link in topology.links],
    ):
        seen = set()
        for router, port in [*ends, *edges]:
            if port and (router, port) in seen:
                raise InputError(f"port {port} of {router} is listed for two links or edges. Give each its own port.")
            seen.add((router, port))


def topology_table(topology: Topology) -> pd.DataFrame:
    """A table that reads back to the same topology, apart from explicit routes. Empty columns are left out."""
    half = topology.links[: len(topology.links) // 2]
    links = half if repr(Topology.from_links(half).links) == repr(topology.links) else topology.links
    rows = [asdict(link) for link in links]
    rows += [
        {"source": edge.node, "source_port": edge.port, "capacity_bps": edge.capacity_bps}
        for edge in topology.edge_ports
    ]
    if tuple(dict.fromkeys(row[end] for row in rows for end in ENDS if end in row)) != topology.nodes:
        rows = [{"source": node} for node in topology.nodes] + rows
    table = pd.DataFrame(rows, columns=list(Link.__annotations__)).replace("", np.nan)
    for end in ENDS:
        places = [topology.coordinates.get(node, (math.nan, math.nan)) for node in table[end]]
        table[[f"{end}_{axis}" for axis in AXES]] = places
    return table.loc[:, table.notna().any() | table.columns.isin(list(ENDS))]
