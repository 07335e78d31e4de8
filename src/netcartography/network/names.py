"""Finding the topology's counters and ports under the names that a monitoring system gives them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple

from netcartography.network.series import Port
from netcartography.network.topology import Topology


class Place(NamedTuple):
    """Where a series counts: at the sending or the receiving end of a link, or at one of a router's edge ports."""

    counter: str
    end: Literal["sender", "receiver", "edge"] = "sender"
    edge_port: str = ""
    capacity_bps: float = float("nan")


def folded(name: str) -> str:
    """Without what the eye passes over: letter case, the kind of space, the way that an accent is stored."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _loose_label(label: str) -> str:
    return re.sub(r"\s*(?:-+>|=>|→| to )\s*", "->", re.sub(r"\s*[: ]\s*(in|out)$", r":\1", folded(label)))


def host_name(device: str) -> str:
    """Without the port of an address such as `r1.example.net:161`."""
    return re.sub(r"^([^:]+|\[.+\]):\d+$", r"\1", device)


def _short_host(device: str) -> str:
    host = folded(host_name(device))
    return host if re.fullmatch(r"[\d.]+", host) else host.split(".")[0]


def _same_port(one: str, other: str) -> bool:
    """`Gi0/1` is `GigabitEthernet0/1`."""
    (kind, number), (other_kind, other_number) = (
        (name[: (digit := re.search(r"\d|$", name)) and digit.start()].strip(), re.sub(r"^\D*", "", name))
        for name in (folded(one), folded(other))
    )
    short, long = sorted((kind, other_kind), key=len)
    return number == other_number and (short == long or (len(short) > 1 and number != "" and long.startswith(short)))


def _unique_by(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return {loose: group[0] for loose, group in groups.items() if len(group) == 1}


class Names:
    """An exact name always wins. A looser spelling counts only where it fits one name alone."""

    def __init__(self, topology: Topology) -> None:
        self.topology = topology

    @cached_property
    def _labels(self) -> dict[str, str]:
        return _unique_by(self.topology.counters, _loose_label)

    @cached_property
    def _routers(self) -> dict[str, str]:
        return _unique_by(self.topology.nodes, _short_host) | _unique_by(self.topology.nodes, folded)

    @cached_property
    def ports(self) -> dict[str, dict[str, dict[str, Place]]]:
        """What each router's ports count, by router, port and direction."""
        places: dict[str, dict[str, dict[str, Place]]] = defaultdict(lambda: defaultdict(dict))
        for link, label in zip(self.topology.links, self.topology.labels, strict=False):
            if link.source_port:
                places[link.source][link.source_port]["out"] = Place(label, "sender", "", link.capacity_bps)
            if link.target_port:
                places[link.target][link.target_port]["in"] = Place(label, "receiver", "", link.capacity_bps)
        for edge in self.topology.edge_ports:
            for side in ("in", "out"):
                places[edge.node][edge.port][side] = Place(f"{edge.node}:{side}", "edge", edge.port, edge.capacity_bps)
        return {router: dict(ports) for router, ports in places.items()}

    def counter(self, label: str) -> str | None:
        return label if label in self.topology.counters else self._labels.get(_loose_label(label))

    def router(self, device: str) -> str | None:
        if device in self.topology.node_number:
            return device
        host = folded(host_name(device))
        router = self._routers.get(host) or self._routers.get(_short_host(host))
        # r1.paris and r1.lyon are different routers; r1 and r1.paris are one.
        same = router and any(f"{a}.".startswith(f"{b}.") for a, b in ((host, folded(router)), (folded(router), host)))
        return router if same else None

    def place(self, port: Port) -> Place | None:
        """A port with no device is looked for, by its exact name, on every router."""
        if not port.device:
            found = [ports[port.name] for ports in self.ports.values() if port.name in ports]
        elif port.name in (ports := self.ports.get(self.router(port.device) or "", {})):
            found = [ports[port.name]]
        else:
            found = [sides for name, sides in ports.items() if _same_port(name, port.name)]
        return found[0].get(port.direction) if len(found) == 1 else None

    def suggestion(self, label: str) -> str:
        close = get_close_matches(label, list(self.topology.counters), 1)
        return f"Did you mean {close[0]!r}?" if close else f"Its counters have names like {self.topology.labels[0]!r}."
