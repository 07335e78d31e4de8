"""A live map of a network from the few measurements that operators already have."""

from typing import TYPE_CHECKING

from netcartography.lazy import lazy_names
from netcartography.numerics.cache_folder import provide_cache_folder

if TYPE_CHECKING:
    from netcartography.analysis.check import check as check
    from netcartography.analysis.delays.probe_plan import plan_probes as plan_probes
    from netcartography.analysis.delays.tracking import DelayTracker as DelayTracker
    from netcartography.analysis.demands import estimate_demands as estimate_demands
    from netcartography.analysis.detect import detect as detect
    from netcartography.analysis.fill import fill as fill
    from netcartography.analysis.tracking import IncidentTracker as IncidentTracker
    from netcartography.distributed.options import Windows as Windows
    from netcartography.errors import ConvergenceWarning as ConvergenceWarning
    from netcartography.errors import InputError as InputError
    from netcartography.errors import WorkerError as WorkerError
    from netcartography.estimators.kernel_robust_pca import KernelRobustPCA as KernelRobustPCA
    from netcartography.estimators.online_robust_pca import OnlineRobustPCA as OnlineRobustPCA
    from netcartography.estimators.robust_clustering import RobustKMeans as RobustKMeans
    from netcartography.estimators.robust_clustering import RobustSpectralClustering as RobustSpectralClustering
    from netcartography.estimators.robust_dictionary import RobustDictionaryLearning as RobustDictionaryLearning
    from netcartography.estimators.robust_pca import RobustPCA as RobustPCA
    from netcartography.estimators.robust_regressor import RobustRegressor as RobustRegressor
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
    from netcartography.pipeline.pca import find_outliers as find_outliers
    from netcartography.simulation.matching import match_incidents as match_incidents
    from netcartography.simulation.simulate import simulate as simulate

# Loaded on first use, so that `netcarto --help` imports neither scipy nor pandas.
_HOMES = {
    "ConvergenceWarning": "errors",
    "DelayTracker": "analysis.delays.tracking",
    "IncidentTracker": "analysis.tracking",
    "InputError": "errors",
    "KernelRobustPCA": "estimators.kernel_robust_pca",
    "Link": "network.topology",
    "OnlineRobustPCA": "estimators.online_robust_pca",
    "RobustDictionaryLearning": "estimators.robust_dictionary",
    "RobustKMeans": "estimators.robust_clustering",
    "RobustPCA": "estimators.robust_pca",
    "RobustRegressor": "estimators.robust_regressor",
    "RobustSpectralClustering": "estimators.robust_clustering",
    "Topology": "network.topology",
    "Windows": "distributed.options",
    "WorkerError": "errors",
    "analyze": "pipeline.analyze",
    "build_routing": "network.routing",
    "check": "analysis.check",
    "detect": "analysis.detect",
    "estimate_demands": "analysis.demands",
    "fill": "analysis.fill",
    "find_outliers": "pipeline.pca",
    "map_delays": "pipeline.delays",
    "match_incidents": "simulation.matching",
    "plan_probes": "analysis.delays.probe_plan",
    "read_events": "io.events",
    "read_loads": "io.loads",
    "read_probes": "io.probes",
    "read_topology": "io.topology",
    "simulate": "simulation.simulate",
    "track_influence": "pipeline.influence",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)

provide_cache_folder()
