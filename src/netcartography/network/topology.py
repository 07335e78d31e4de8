"""Routers, the directed links between them, and the names of the counters that can watch them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import counted, some_names


def arrow(source: str, target: str) -> str:
    return f"{source}->{target}"


def assumed_weights(assumed: int, links: int) -> tuple[Finding, ...]:
    which = (
        "The topology gives no IGP weights"
        if assumed == links
        else f"The topology lacks {counted(assumed, 'IGP weight')}"
    )
    message = f"{which}, so 1 was assumed. If the routers use other costs, give them, or the wrong flows will be named."
    return (Finding("warning", "weights_assumed", "", message),) if assumed else ()


@dataclass(frozen=True)
class Link:
    """One direction of a circuit."""

    source: str
    target: str
    weight: float = 1.0
    capacity_bps: float = math.nan
    name: str = ""
    source_port: str = ""
    target_port: str = ""

    def reversed(self) -> "Link":
        return replace(
            self,
            source=self.target,
            target=self.source,
            name="",
            source_port=self.target_port,
            target_port=self.source_port,
        )


@dataclass(frozen=True)
class EdgePort:
    """A port through which traffic enters and leaves the network."""

    node: str
    port: str
    capacity_bps: float = math.nan


@dataclass(frozen=True)
class Route:
    """An explicit path, as link numbers, that carries `share` of the traffic between its two ends."""

    links: tuple[int, ...]
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class Topology:
    """A network.

    Its *elements* are the places where traffic can be counted: every link, then every router's ingress, then
    every router's egress. A counter watches one element, or the sum of a set of parallel links.
    `coordinates` are (longitude, latitude). `sources` are the files that it was read from.
    """

    nodes: tuple[str, ...]
    links: tuple[Link, ...]
    edge_ports: tuple[EdgePort, ...] = ()
    coordinates: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    routes: tuple[Route, ...] = ()
    findings: tuple[Finding, ...] = ()
    sources: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for link in self.links:
            if not 0 < link.weight < math.inf:
                raise InputError(
                    f"Link {arrow(link.source, link.target)} has weight {link.weight:g}. Give it a positive IGP cost."
                )
            if link.source == link.target:
                raise InputError(f"Link {arrow(link.source, link.target)} joins a router to itself. Remove it.")
        if repeated := [label for label, count in Counter(self.labels).items() if count > 1]:
            raise InputError(f"Two counters of the topology are named {repeated[0]!r}. Give each link its own name.")

    @classmethod
    def from_links(cls, links: Iterable[Link | tuple], nodes: Iterable[str] = ()) -> "Topology":
        """A link whose reverse is not listed stands for both directions. A tuple holds a `Link`'s arguments."""
        listed = [link if isinstance(link, Link) else Link(*link) for link in links]
        directions = Counter((link.source, link.target) for link in listed)
        seen: Counter[tuple[str, str]] = Counter()
        implied = []
        for link in listed:
            seen[link.source, link.target] += 1
            if seen[link.source, link.target] > directions[link.target, link.source]:
                implied.append(link.reversed())
        names = dict.fromkeys([*nodes, *(end for link in listed for end in (link.source, link.target))])
        return cls(tuple(names), (*listed, *implied))

    @cached_property
    def node_number(self) -> dict[str, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    @cached_property
    def ends(self) -> Ints:
        """The numbers of each link's source and target, shape (links, 2)."""
        numbers = [(self.node_number[link.source], self.node_number[link.target]) for link in self.links]
        return np.array(numbers, np.int64).reshape(-1, 2)

    @cached_property
    def weights(self) -> Floats:
        return np.array([link.weight for link in self.links], float)

    @cached_property
    def parallel(self) -> dict[tuple[str, str], tuple[int, ...]]:
        """The links from one router to another."""
        groups = defaultdict(list)
        for number, link in enumerate(self.links):
            groups[link.source, link.target].append(number)
        return {ends: tuple(numbers) for ends, numbers in groups.items()}

    @cached_property
    def circuits(self) -> tuple[tuple[int, ...], ...]:
        """The links that fail together: each with its reverse, matched by port, or else by order."""
        unpaired = dict.fromkeys(range(len(self.links)))
        circuits = []
        for number, link in enumerate(self.links):
            if number not in unpaired:
                continue
            back = [other for other in self.parallel.get((link.target, link.source), ()) if other in unpaired]
            back.sort(key=lambda other: self.links[other].source_port != link.target_port)
            circuits.append((number, *back[:1]))
            for member in circuits[-1]:
                del unpaired[member]
        return tuple(circuits)

    def _arrow_label(self, number: int) -> str:
        link = self.links[number]
        group = self.parallel[link.source, link.target]
        return arrow(link.source, link.target) + (f"#{group.index(number) + 1}" if len(group) > 1 else "")

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The usual name of each element's counter. Unnamed parallel links are `A->B#1`, `A->B#2`."""
        links = [link.name or self._arrow_label(number) for number, link in enumerate(self.links)]
        return (*links, *(f"{node}:{side}" for side in ("in", "out") for node in self.nodes))

    @cached_property
    def counters(self) -> dict[str, tuple[int, ...]]:
        """Every name that a counter may have, with the elements whose sum it sees."""
        watched = {arrow(*ends): group for ends, group in self.parallel.items()}
        watched |= {self._arrow_label(number): (number,) for number in range(len(self.links))}
        return watched | {label: (number,) for number, label in enumerate(self.labels)}

    def islands(self) -> tuple[Finding, ...]:
        """A finding if some routers have no path to the others."""
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        graph = sparse.coo_array((self.weights, tuple(self.ends.T)), shape=(len(self.nodes),) * 2)
        count, part = connected_components(graph, directed=False)
        if count < 2:
            return ()
        apart = [self.nodes[node] for node in np.flatnonzero(part != np.bincount(part).argmax())]
        message = f"The topology is in {count} parts, with no path to {some_names(apart)} from the largest."
        return (Finding("warning", "disconnected", "", f"{message} Pairs with no path are left out."),)

    def capacity_bps(self, counter: str) -> float:
        """NaN where the topology does not say."""
        elements = self.counters[counter]
        if elements[0] < len(self.links):
            return sum(self.links[element].capacity_bps for element in elements)
        node = self.nodes[(elements[0] - len(self.links)) % len(self.nodes)]
        return sum(port.capacity_bps for port in self.edge_ports if port.node == node) or math.nan
