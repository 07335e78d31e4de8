"""What the map, its time control and the incident list need, in the report and on the live page."""

from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import FilledLoads
from netcartography.analysis.observations import Observations
from netcartography.report.network_data import network_data, outage_data
from netcartography.report.packing import Json
from netcartography.report.series_data import load_data


def map_data(observations: Observations, faults: Faults, filled: FilledLoads, incidents: list[Json]) -> Json:
    time, step_s = observations.time, observations.step_seconds
    return {
        "clock": {"start": time[0].timestamp() * 1000, "step": step_s * 1000, "samples": len(time)},
        "network": network_data(observations.routing.topology, list(filled.loads.columns)),
        "outages": outage_data(faults),
        "loads": load_data(filled, observations.table(faults.misread), step_s),
        "incidents": incidents,
    }
