"""Make incidents of a baseline's anomalies: each is a run of samples in which one flow or counter keeps its sign."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from netcartography.analysis.detection.baselines import SIZES
from netcartography.analysis.detection.catalogue import typical_link_load
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.fault_log import counter_ends
from netcartography.analysis.detection.recent import usual_loads
from netcartography.analysis.incidents import Incident
from netcartography.analysis.observations import Observations
from netcartography.numerics.arrays import Floats


def baseline_runs(observations: Observations, method: str, least_size: float, start: int) -> Iterator[list[Incident]]:
    """For each sample from `start` on, the runs that reach it. With a `start`, only the past is used."""
    day = max(1, round(observations.samples_per_day))
    sizes = SIZES[method](observations.values, observations.routing, day, start)
    return runs_of(sizes, observations, least_size, start, by_counter=method == "bands")


def runs_of(
    anomalies: Iterable[Floats], observations: Observations, least_size: float, start: int = 0, by_counter: bool = False
) -> Iterator[list[Incident]]:
    """`anomalies` gives, for each sample from `start` on, a size per flow or else per counter."""
    routing, clock, loads = observations.routing, Clock.of(observations.time), observations.values
    unit = typical_link_load(usual_loads(loads[:start] if start else loads), routing)
    runs: dict[tuple[int, bool], list[float]] = {}
    for sample, sizes in enumerate(anomalies, start):
        keys = [(int(column), bool(sizes[column] > 0)) for column in np.flatnonzero(np.abs(sizes) > least_size * unit)]
        runs = {key: [*runs.get(key, ()), float(sizes[key[0]])] for key in keys}
        incidents = []
        for (column, _), run in runs.items():
            if by_counter:
                evidence = (routing.counters[column],)
                source, target = counter_ends(routing.topology, evidence[0])
            else:
                rows = routing.matrix.indices[slice(*routing.matrix.indptr[column : column + 2])]
                evidence = tuple(routing.counters[row] for row in rows)
                source, target = (routing.topology.nodes[end] for end in routing.pairs[column])
            peak = max(run, key=abs)
            incidents.append(
                Incident(
                    **clock.span(sample + 1 - len(run), sample),
                    kind="unexplained" if by_counter else "flow",
                    source=source,
                    target=target,
                    peak_bps=peak,
                    score=abs(peak) / unit,
                    confidence=math.nan,
                    presence=math.nan,
                    volume_bytes=sum(run) * clock.seconds / 8,
                    evidence=evidence,
                )
            )
        yield incidents
