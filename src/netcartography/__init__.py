"""A live map of a network from the few measurements that operators already have."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netcartography.analysis.check import check as check
    from netcartography.analysis.delay_tracking import DelayTracker as DelayTracker
    from netcartography.analysis.demands import estimate_demands as estimate_demands
    from netcartography.analysis.detect import detect as detect
    from netcartography.analysis.fill import fill as fill
    from netcartography.analysis.probe_plan import plan_probes as plan_probes
    from netcartography.analysis.tracking import IncidentTracker as IncidentTracker
    from netcartography.errors import InputError as InputError
    from netcartography.estimators.kernel_robust_pca import KernelRobustPCA as KernelRobustPCA
    from netcartography.estimators.online_robust_pca import OnlineRobustPCA as OnlineRobustPCA
    from netcartography.estimators.robust_pca import RobustPCA as RobustPCA
    from netcartography.io.events import read_events as read_events
    from netcartography.io.loads import read_loads as read_loads
    from netcartography.io.probes import read_probes as read_probes
    from netcartography.io.topology import read_topology as read_topology
    from netcartography.network.routing import build_routing as build_routing
    from netcartography.network.topology import Link as Link
    from netcartography.network.topology import Topology as Topology
    from netcartography.pipeline.analyze import analyze as analyze
    from netcartography.pipeline.delays import map_delays as map_delays
    from netcartography.pipeline.influence import track_influence as track_influence
    from netcartography.simulation.planted import match_incidents as match_incidents
    from netcartography.simulation.simulate import simulate as simulate

# Loaded on first use, so that `netcarto --help` imports neither scipy nor pandas.
_HOMES = {
    "track_influence": "pipeline.influence",
    "read_events": "io.events",
    "map_delays": "pipeline.delays",
    "plan_probes": "analysis.probe_plan",
    "read_probes": "io.probes",
    "DelayTracker": "analysis.delay_tracking",
    "RobustPCA": "estimators.robust_pca",
    "OnlineRobustPCA": "estimators.online_robust_pca",
    "KernelRobustPCA": "estimators.kernel_robust_pca",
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
