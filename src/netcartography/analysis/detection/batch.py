"""The default detector on a whole history."""

import numpy as np

from netcartography.analysis.detection.catalogue import Catalogue, branches_kept, typical_link_load
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.episodes import Scene
from netcartography.analysis.detection.naming import Naming
from netcartography.analysis.detection.recent import usual_loads
from netcartography.analysis.detection.stream import Stream
from netcartography.analysis.faults import Faults
from netcartography.analysis.incidents import Incident
from netcartography.analysis.observations import Observations
from netcartography.methods.changes.history import find_changes
from netcartography.numerics.arrays import Floats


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
    increments, weights, levels = _steps(loads, usual / unit, faults)
    segments = list(find_changes(increments, weights, signatures, catalogue.causes, clock.reach))
    changes = [change for segment in segments for change in segment.changes]
    day = max(1, round(clock.samples_per_day))
    scenes = [Scene(levels, 0, changes, catalogue.causes, each.steady, clock.reach, day) for each in segments]
    if not scenes:
        return []
    episodes = [
        episode
        for scene, segment in zip(scenes, segments, strict=True)
        for episode in scene.episodes(changes, least_size, segment.rows)
    ]
    upheavals = {time: rest for segment in segments for time, rest in segment.upheavals.items()}
    naming = Naming(scenes[0], catalogue, clock, unit, len(loads) / clock.samples_per_day)
    return list(naming.incidents(episodes, upheavals, least_size))


def _steps(loads: Floats, usual: Floats, faults: Faults) -> tuple[Floats, Floats, Floats]:
    stream, was_down = Stream.at(usual), faults.spans[0][1].down
    increments, weights, levels = np.empty(loads.shape), np.empty(len(loads)), np.empty(loads.shape)
    for rows, routing in faults.spans:
        for row in range(rows.start, rows.stop):
            failed, rerouted, was_down = bool(routing.down - was_down), routing.down != was_down, routing.down
            step = stream.take(loads[row], failed=failed, rerouted=rerouted, normal=not routing.down)
            increments[row], weights[row], levels[row] = step.increment, step.weight, step.level
            if failed:
                weights[row - 1] = 0
    return increments, weights, levels
