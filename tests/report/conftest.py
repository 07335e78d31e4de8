"""A small, awkward network whose incidents are written down here, so that no detector decides what the page shows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.analysis.demands import Demands
from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import FilledLoads
from netcartography.analysis.incidents import Detection, Incident
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.report.traffic import traffic_report
from netcartography.report.verdict import reach_verdict

SCRIPT, BOLD, FORMULA, NA, DIGITS = "</script>", "<b>x</b>", "=1+1", "NA", "007"
IMAGE = "<img src=x onerror=alert(1)>&amp;"


@dataclass
class Scene:
    observations: Observations
    faults: Faults
    detection: Detection
    filled: FilledLoads
    demands: Demands
    findings: tuple

    def html(self, **extras):
        verdict = reach_verdict(self.observations, self.detection.found, self.findings)
        return traffic_report(*vars(self).values(), verdict, **extras)


def calm_scene(topology, time):
    """Every flow carries about 100 Mb/s, and every counter is read."""
    routing = nc.build_routing(topology)
    wave = 1e8 * (1 + 0.01 * np.sin(np.arange(len(time))))
    flows = pd.DataFrame(np.broadcast_to(wave[:, None], (len(time), len(routing.flows))), time, list(routing.flows))
    observations = Observations(time, routing.counters, np.outer(wave, routing.matrix.sum(axis=1)), topology)
    loads = observations.table(observations.values.copy())
    return Scene(
        observations,
        Faults(misread=np.zeros(loads.shape, bool), spans=((slice(0, len(time)), routing),)),
        Detection(found=(), observations=observations),
        FilledLoads(loads=loads, low=loads.copy(), high=loads.copy(), measured=loads.notna()),
        Demands(demands=flows, low=flows / 2, high=flows * 2, flows=pd.DataFrame(), topology=topology),
        (),
    )


@pytest.fixture(scope="session")
def calm():
    return calm_scene


@pytest.fixture(scope="session")
def scene():
    """A ring with a spur. Samples 100-109 hold a surge, 200-219 a failure, 300 a misread, 400-409 lost polls."""
    ring = [(SCRIPT, BOLD), (BOLD, FORMULA), (FORMULA, NA), (FORMULA, NA), (NA, DIGITS), (DIGITS, SCRIPT)]
    topology = replace(
        nc.Topology.from_links([*((*ends, 1, 2e9) for ends in ring), (DIGITS, IMAGE)]),
        coordinates={SCRIPT: (-0.1, 51.5), BOLD: (13.4, 52.5), FORMULA: (12.5, 41.9), DIGITS: (-3.7, 40.4)},
    )
    time = pd.date_range("2025-03-03", periods=576, freq="5min", tz="UTC", name="time")
    scene = calm_scene(topology, time)
    values, routing, filled = scene.observations.values, scene.observations.routing, scene.filled
    column = routing.counters.index
    path = (f"{SCRIPT}->{BOLD}", f"{BOLD}->{FORMULA}", f"{SCRIPT}:in", f"{FORMULA}:out")
    failed = (f"{FORMULA}->{NA}#2", f"{NA}->{FORMULA}#2")
    misread, unpolled = f"{NA}->{DIGITS}", f"{DIGITS}->{NA}"
    values[100:110, list(map(column, path))] += 1.6e9
    values[200:220, list(map(column, failed))] = 0
    for table in (filled.loads, filled.low, filled.high):
        table[:] = values
    values[300, column(misread)] *= 8
    values[400:410, column(unpolled)] = np.nan
    scene.faults.misread[300, column(misread)] = True
    estimated = scene.faults.misread | np.isnan(values)
    filled.measured[:] = ~estimated
    filled.low[:] -= 5e7 * estimated
    filled.high[:] += 1e8 * estimated

    def incident(first, last, kind, source, target, peak_bps, score, evidence, alternatives=()):
        seconds = 300.0 * (last + 1 - first)
        return Incident(
            start=time[first], end=time[last], kind=kind, source=source, target=target, peak_bps=peak_bps, score=score,
            confidence=0.8, volume_bytes=peak_bps * seconds / 8, duration_s=seconds, evidence=evidence,
            alternatives=alternatives,
        )  # fmt: skip

    found = (
        incident(100, 109, "flow", SCRIPT, FORMULA, 1.6e9, 5, path, (f"{IMAGE}->{SCRIPT}",)),
        incident(200, 219, "link_down", FORMULA, NA, -2e8, 9, failed),
        incident(300, 300, "bad_counter", NA, DIGITS, 3.5e9, 1, (misread,)),
    )
    rerouted = routing.without(list(map(column, failed)))
    spans = ((slice(0, 200), routing), (slice(200, 220), rerouted), (slice(220, 576), routing))
    return replace(
        scene,
        faults=replace(scene.faults, spans=spans),
        detection=replace(scene.detection, found=found),
        findings=(Finding("warning", "stuck", IMAGE, f"Counter {SCRIPT} is odd."),),
    )
