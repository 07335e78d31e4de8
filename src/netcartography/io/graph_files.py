"""Topologies in GML and GraphML, as the Internet Topology Zoo, yEd and networkx write them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import pyarrow as pa

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.capacities import capacity_column, read_capacities
from netcartography.io.numbers import Numbers
from netcartography.io.table import Table, column_key
from netcartography.io.text import read_text
from netcartography.io.topology_csv import AXES, WEIGHT
from netcartography.network import limits
from netcartography.network.topology import Link, Topology, arrow, assumed_weights
from netcartography.numerics.arrays import Floats
from netcartography.units import counted, some_names

MALFORMED = (nx.NetworkXError, ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)


def read_gml(path: Path) -> Topology:
    # The Zoo's files have parallel links without saying so, and repeat labels.
    text = re.sub(r"^\s*graph\s*\[", r"\g<0> multigraph 1 ", read_text(path), count=1, flags=re.MULTILINE)
    limits.check_topology(*(len(re.findall(rf"\b{word}\s*\[", text)) for word in ("node", "edge")))
    try:
        graph = nx.parse_gml(text, label="id")
    except MALFORMED as error:
        raise InputError(f"the file is not valid GML ({str(error)[:200]}). Mend it, or export it again.") from None
    return _topology(graph)


def topology_from_graphml(root: ElementTree.Element) -> Topology:
    limits.check_topology(len(root.findall(".//{*}node")), len(edges := root.findall(".//{*}edge")))
    for edge in edges:
        # networkx merges parallel edges that share an id or a key.
        edge.set("id", str(id(edge)))
    try:
        graph = nx.parse_graphml(ElementTree.tostring(root, "unicode"), force_multigraph=True)
    except MALFORMED as error:
        raise InputError(f"the file is not valid GraphML ({str(error)[:200]}). Mend it, or export it again.") from None
    return _topology(graph)


def _attribute(data: Mapping[str, Any], aliases: Sequence[str]) -> Any:
    by_key = {column_key(str(name)): value for name, value in data.items() if value != ""}
    return next((by_key[alias] for alias in aliases if alias in by_key), None)


def _number(data: Mapping[str, Any], aliases: Sequence[str], owner: str) -> float:
    value = _attribute(data, aliases)
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise InputError(f"{owner} has {aliases[0]} {value!r}, which is not a number. Mend it.") from None


def _capacities(edges: list[tuple[str, str, dict]]) -> tuple[Floats, list[Finding]]:
    """Read as the column of a table would be."""
    keys = list(dict.fromkeys(str(key) for *_, data in edges for key in data))
    key = keys[found[0]] if (found := capacity_column(keys)) else ""
    cells = pa.array([str(data.get(key, "")) for *_, data in edges], pa.string())
    table = Table([key], [cells], lambda row: f"link {arrow(*edges[row][:2])}")
    return read_capacities(table, Numbers([cells], ""))


def _topology(graph: nx.MultiGraph) -> Topology:
    findings = []
    nodes = {node: graph.graph.get("node_default", {}) | data for node, data in graph.nodes(data=True)}
    labels = {node: _attribute(data, ("label", "name")) for node, data in nodes.items()}
    labels = {node: str(node if label is None else label).strip() for node, label in labels.items()}
    repeated = [label for label, count in Counter(labels.values()).items() if count > 1]
    names = {node: f"{label} ({node})" if label in repeated else label for node, label in labels.items()}
    if repeated:
        message = f"Several routers are labelled {some_names(map(repr, repeated))}, so each has its id added."
        findings.append(Finding("note", "repeated_label", "", message))
    places = {
        names[node]: [_number(data, aliases, names[node]) for aliases, _ in AXES.values()]
        for node, data in nodes.items()
    }
    links, loops, assumed = [], [], 0
    edges = [(names[a], names[b], graph.graph.get("edge_default", {}) | own) for a, b, own in graph.edges(data=True)]
    capacities, doubts = _capacities(edges)
    for (source, target, data), capacity in zip(edges, capacities.tolist(), strict=True):
        if source == target:
            loops.append(source)
            continue
        weight = _number(data, WEIGHT, f"link {arrow(source, target)}")
        assumed += math.isnan(weight)
        ports = [str(_attribute(data, [name]) or "") for name in ("sourceport", "targetport") if graph.is_directed()]
        links.append(Link(source, target, 1.0 if math.isnan(weight) else weight, capacity, "", *ports))
    if loops:
        message = f"Left out {counted(len(loops), 'link')} from a router to itself, at {some_names(loops)}."
        findings.append(Finding("note", "self_loop", "", f"{message} No route uses such a link."))
    return replace(
        Topology.from_links(links, names.values()),
        coordinates={name: (x, y) for name, (x, y) in places.items() if abs(x) <= 180 and abs(y) <= 90},
        findings=(*assumed_weights(assumed, len(links)), *findings, *doubts),
    )
