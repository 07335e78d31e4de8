"""The default detector on a whole history."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from netcartography.analysis.detection.catalogue import Catalogue, branches_kept
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.episodes import Scene
from netcartography.analysis.detection.naming import Naming
from netcartography.analysis.detection.recent import typical_load, usual_loads
from netcartography.analysis.faults import Faults
from netcartography.analysis.incidents import Incident
from netcartography.analysis.observations import Observations
from netcartography.methods.changes.gaps import increments_of
from netcartography.methods.changes.history import find_changes
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats


def typical_link_load(usual: Floats, routing: Routing) -> float:
    topology = routing.topology
    on_links = np.array([topology.counters[counter][0] < len(topology.links) for counter in routing.counters])
    return typical_load(usual[on_links] if (usual[on_links] > 0).any() else usual)


def pursue_history(observations: Observations, faults: Faults, least_size: float) -> list[Incident]:
    """Every unusual change in the traffic of at least this many typical link loads."""
    routing, clock = observations.routing, Clock.of(observations.time)
    loads = np.where(faults.misread, np.nan, observations.values)
    usual = usual_loads(loads)
    unit = typical_link_load(usual, routing)
    loads /= unit
    catalogue = Catalogue(routing, usual / unit, clock.samples_per_day, branches_kept(routing))
    by_routing = {down: catalogue.signatures(each) for down, each in {r.down: r for _, r in faults.spans}.items()}
    signatures = [by_routing[each.down] for rows, each in faults.spans for _ in range(rows.start, rows.stop)]
    increments, weights = increments_of(loads)
    # A link seldom fails just on a poll, so the sample before each change of routing is partly rerouted too.
    rerouting = [max(0, rows.start - back) for rows, _ in faults.spans[1:] for back in (0, 1)]
    rerouting += [rows.start + 1 for rows, _ in faults.spans[1:] if rows.start + 1 < len(weights)]
    weights[rerouting] = 0
    segments = list(find_changes(increments, weights, signatures, catalogue.causes, clock.reach))
    changes = [change for segment in segments for change in segment.changes]
    levels, day = _levels(loads, rerouting), round(clock.samples_per_day)
    scenes = [Scene(levels, 0, changes, catalogue.causes, each.steady, clock.reach, day) for each in segments]
    if not scenes:
        return []
    episodes = [
        episode
        for scene, segment in zip(scenes, segments, strict=True)
        for episode in scene.episodes(changes, least_size, segment.rows)
    ]
    return list(Naming(scenes[0], catalogue, clock, unit, len(loads) / clock.samples_per_day).incidents(episodes))


def _levels(loads: Floats, rerouting: Iterable[int]) -> Floats:
    steps = pd.DataFrame(loads).ffill().diff().fillna(0).to_numpy(copy=True)
    steps[list(rerouting)] = 0
    return steps.cumsum(axis=0)
