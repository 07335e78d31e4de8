"""Matching the hosts that probes name to the routers of a topology."""

from collections.abc import Sequence
from difflib import get_close_matches

from netcartography.errors import InputError
from netcartography.io.table import Fault
from netcartography.network.names import Names
from netcartography.network.topology import Topology
from netcartography.units import some_names


def require_topology(topology: object) -> None:
    if not isinstance(topology, Topology):
        mend = "Give what read_topology or Topology.from_links returns."
        raise InputError(f"topology is of type {type(topology).__name__}. {mend}")


def router_names(
    hosts: Sequence[str], topology: Topology, fault: Fault | None = None, mend: str = "Mend the name."
) -> list[str]:
    """Each host's router. `fault` gives the error for a position in `hosts`."""
    names = Names(topology)
    routers = [names.router(host) for host in hosts]
    if None in routers:
        position = routers.index(None)
        close = get_close_matches(hosts[position], topology.nodes, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {some_names(map(repr, topology.nodes))}."
        cause = f"{hosts[position]!r} is not a router of the topology. {hint} {mend}"
        raise fault(position, cause) if fault else InputError(cause)
    return [router for router in routers if router is not None]
