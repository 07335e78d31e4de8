"""A live map of a network from the few measurements that operators already have."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netcartography.analysis.check import check as check
    from netcartography.analysis.demands import estimate_demands as estimate_demands
    from netcartography.analysis.detect import detect as detect
    from netcartography.analysis.fill import fill as fill
    from netcartography.analysis.tracking import IncidentTracker as IncidentTracker
    from netcartography.errors import InputError as InputError
    from netcartography.io.loads import read_loads as read_loads
    from netcartography.io.topology import read_topology as read_topology
    from netcartography.network.routing import build_routing as build_routing
    from netcartography.network.topology import Link as Link
    from netcartography.network.topology import Topology as Topology
    from netcartography.pipeline.analyze import analyze as analyze
    from netcartography.simulation.planted import match_incidents as match_incidents
    from netcartography.simulation.simulate import simulate as simulate

# Loaded on first use, so that `netcarto --help` imports neither scipy nor pandas.
_HOMES = {
    "IncidentTracker": "analysis.tracking",
    "InputError": "errors",
    "Link": "network.topology",
    "Topology": "network.topology",
    "build_routing": "network.routing",
    "check": "analysis.check",
    "detect": "analysis.detect",
    "estimate_demands": "analysis.demands",
    "fill": "analysis.fill",
    "read_loads": "io.loads",
    "read_topology": "io.topology",
    "match_incidents": "simulation.planted",
    "simulate": "simulation.simulate",
    "analyze": "pipeline.analyze",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
