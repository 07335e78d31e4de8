"""Topologies in SNDlib's native and XML forms. Capacities there are in Mb/s."""

import math
import re
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network.topology import Link, Topology, assumed_weights

_NODE = re.compile(r"([^\s()]+)(?:\s*\(\s*(?:([^\s(),]+)[\s,]+([^\s()]+)\s*)?\))?")
_LINK = re.compile(r"([^\s()]+)\s*\(\s*([^\s()]+)\s+([^\s()]+)\s*\)\s*(\S+)\s+\S+\s+(\S+)\s+[^\s(]+\s*(?:\([^()]*\))?")


class _Node(NamedTuple):
    place: str
    name: str
    x: str | None
    y: str | None


class _Link(NamedTuple):
    place: str
    source: str
    target: str
    capacity: str | None
    routing_cost: str | None


def is_native(text: str) -> bool:
    return text.lstrip().startswith("?SNDlib") or bool(re.search(r"^NODES\s*\(", text, re.MULTILINE))


def topology_from_native(text: str) -> Topology:
    nodes, links, section = [], [], ""
    for number, whole in enumerate(text.splitlines(), 1):
        line, place = whole.partition("#")[0].strip(), f"line {number}"
        if section not in ("NODES", "LINKS"):
            section = opened[1] if (opened := re.fullmatch(r"([A-Z_]+)\s*\(", line)) else ""
        elif line == ")":
            section = ""
        elif section == "NODES" and (found := _NODE.fullmatch(line)):
            nodes.append(_Node(place, found[1], found[2], found[3]))
        elif section == "LINKS" and (found := _LINK.fullmatch(line)):
            links.append(_Link(place, found[2], found[3], found[4], found[5]))
        elif line:
            raise InputError(f"{place}: {line[:60]!r} is no entry of SNDlib's {section} section. Mend the line.")
    if section in ("NODES", "LINKS"):
        raise InputError(f"the {section} section is never closed, so the file was cut off. Copy it again.")
    return _topology(nodes, links, geographic=True)


def topology_from_xml(root: ElementTree.Element) -> Topology:
    def text(element: ElementTree.Element, *path: str) -> str:
        return element.findtext("/".join(f"{{*}}{name}" for name in path), "").strip()

    nodes = [
        _Node(
            f"node {node.get('id')}", node.get("id", ""), text(node, "coordinates", "x"), text(node, "coordinates", "y")
        )
        for node in root.iterfind(".//{*}nodes/{*}node")
    ]
    links = [
        _Link(
            f"link {link.get('id')}",
            text(link, "source"),
            text(link, "target"),
            text(link, "preInstalledModule", "capacity"),
            text(link, "routingCost"),
        )
        for link in root.iterfind(".//{*}links/{*}link")
    ]
    return _topology(nodes, links, geographic=root.find(".//{*}nodes[@coordinatesType='pixel']") is None)


def _number(text: str | None, place: str) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        raise InputError(f"{place}: {text!r} is not a number. Mend it.") from None


def _topology(nodes: list[_Node], links: list[_Link], *, geographic: bool) -> Topology:
    places = {node.name: (_number(node.x, node.place), _number(node.y, node.place)) for node in nodes}
    for link in links:
        for end in (link.source, link.target):
            if end not in places:
                raise InputError(f"{link.place}: {end!r} is not among the nodes. Add it there, or mend the name.")
    costs = [_number(link.routing_cost, link.place) for link in links]
    capacities = [1e6 * _number(link.capacity, link.place) for link in links]
    if all(cost > 0 for cost in costs):
        message = "SNDlib's routing costs were taken as IGP weights. If routers use others, give those in a CSV file."
        findings: tuple[Finding, ...] = (Finding("note", "weights_assumed", "", message),)
    else:
        costs, findings = [1.0] * len(links), assumed_weights(len(links), len(links))
    listed = [
        Link(link.source, link.target, cost, capacity if capacity > 0 else math.nan)
        for link, cost, capacity in zip(links, costs, capacities, strict=True)
    ]
    coordinates = {name: place for name, place in places.items() if not math.isnan(sum(place))}
    on_earth = geographic and all(abs(x) <= 180 and abs(y) <= 90 for x, y in coordinates.values())
    return replace(Topology.from_links(listed, places), coordinates=coordinates if on_earth else {}, findings=findings)
