"""The live service's page. It is fixed, and fetches what it shows."""

from collections.abc import Mapping

from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import FilledLoads
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations
from netcartography.report.incident_data import incident_data
from netcartography.report.network_data import network_data, outage_data
from netcartography.report.packing import Json
from netcartography.report.page import render_page
from netcartography.report.series_data import load_data


def live_page(*, simulated: bool, probed: bool) -> str:
    return render_page("live.html", {}, simulated=simulated, probed=probed).replace(
        "default-src 'none';", "default-src 'none'; connect-src 'self';", 1
    )


def live_data(
    observations: Observations, faults: Faults, detection: Detection, filled: FilledLoads, statuses: Mapping[str, str]
) -> Json:
    """`statuses` are by id, in the order of the detection's incidents."""
    time, step_s = observations.time, observations.step_seconds
    incidents = incident_data(observations, faults, detection, dict(enumerate(statuses)))
    return {
        "clock": {"start": time[0].timestamp() * 1000, "step": step_s * 1000, "samples": len(time)},
        "network": network_data(observations.routing.topology, list(filled.loads.columns)),
        "outages": outage_data(faults),
        "loads": load_data(filled, observations.table(faults.misread), step_s),
        "incidents": [each | {"id": each["tag"], "tag": statuses[str(each["tag"])]} for each in incidents],
    }
