"""The live service's page. It is fixed, and fetches what it shows."""

from collections.abc import Mapping

from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import FilledLoads
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations
from netcartography.report.incident_data import incident_data
from netcartography.report.map_data import map_data
from netcartography.report.page import payload, render_page


def live_page(*, simulated: bool, probed: bool) -> str:
    return render_page("live.html", {}, simulated=simulated, probed=probed, incidents_left_out=0)


def live_payload(
    observations: Observations, faults: Faults, detection: Detection, filled: FilledLoads, statuses: Mapping[str, str]
) -> str:
    """`statuses` are by id, in the order of the detection's incidents."""
    by_id = incident_data(observations, faults, detection, dict(enumerate(statuses)))
    incidents = [each | {"id": each["tag"], "tag": statuses[str(each["tag"])]} for each in by_id]
    return payload(map_data(observations, faults, filled, incidents))
