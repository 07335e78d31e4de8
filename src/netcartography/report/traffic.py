"""The report of a traffic analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from netcartography.analysis.delays.mapping import DelayMap
from netcartography.analysis.demands import Demands
from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import FilledLoads
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.report.delay_data import delay_data
from netcartography.report.findings import findings_context
from netcartography.report.incident_data import incident_data
from netcartography.report.map_data import map_data
from netcartography.report.network_data import watched_links
from netcartography.report.page import render_page
from netcartography.report.series_data import demand_data
from netcartography.report.verdict import Verdict
from netcartography.simulation.comparison import Comparison
from netcartography.units import format_rate


def traffic_report(
    observations: Observations,
    faults: Faults,
    detection: Detection,
    filled: FilledLoads,
    demands: Demands,
    findings: Sequence[Finding],
    verdict: Verdict,
    comparison: Comparison | None = None,
    delays: DelayMap | None = None,
) -> str:
    """`observations` hold the readings, misreads included. A `comparison` marks the data as simulated."""
    topology, time, step_s = observations.routing.topology, observations.time, observations.step_seconds
    incidents = incident_data(observations, faults, detection, comparison.remarks if comparison else {})
    data = map_data(observations, faults, filled, incidents) | {
        "simulated": comparison is not None,
        "demands": demand_data(demands, observations.routing, step_s),
        "delays": delay_data(delays) if delays else None,
    }
    return render_page(
        "traffic.html",
        data,
        verdict=verdict,
        first=time[0],
        last=time[-1],
        step_s=step_s,
        topology=topology,
        counters=len(observations.counters),
        answered=np.floor(1000 * np.mean(~np.isnan(observations.values))) / 10,
        busiest=_busiest_link(observations, faults),
        incidents_left_out=len(detection.found) - len(incidents),
        delays=delays,
        comparison=comparison,
        **findings_context(findings),
    )


def _busiest_link(observations: Observations, faults: Faults) -> tuple[str, str] | None:
    """The link with the highest measured peak, and that peak: of capacity, if most links have one."""
    topology = observations.routing.topology
    highest = np.fmax.reduce(observations.values, axis=0, where=~faults.misread, initial=np.nan)
    peaks = pd.Series(highest, observations.counters)
    peaks = peaks[[bool(watched_links(topology, name)) for name in peaks.index]].dropna()
    if peaks.empty:
        return None
    used = (peaks / [topology.capacity_bps(name) or np.nan for name in peaks.index]).dropna()
    if 2 * len(used) >= len(peaks):
        return used.idxmax(), f"{used.max():.0%}"
    return peaks.idxmax(), format_rate(peaks.max())
