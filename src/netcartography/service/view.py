"""The filled loads and the page's data. They are worked out apart from the tracker, so they never delay an alert."""

from dataclasses import dataclass

import pandas as pd

from netcartography.analysis.faults import find_faults, with_reported_misreads
from netcartography.analysis.fill import fill_observations
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations
from netcartography.analysis.windows import Sweep
from netcartography.distributed.options import Windows
from netcartography.report.live import live_payload
from netcartography.service.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class View:
    """`loads` has a row per counter for the newest sample, with columns `bps`, `low_bps`, `high_bps`, `measured`."""

    snapshot: Snapshot
    loads: pd.DataFrame
    page_data: str


def build_view(snapshot: Snapshot) -> View:
    window = snapshot.window[[counter for counter in snapshot.window if counter in snapshot.topology.counters]]
    observations = Observations(window.index, tuple(window.columns), window.to_numpy(copy=True), snapshot.topology)
    records = [record for record in snapshot.records if set(record.incident.evidence) <= set(window.columns)]
    found = tuple(record.incident for record in records)
    faults = with_reported_misreads(find_faults(observations), observations, found)
    with Sweep(observations, Windows(workers=1)) as sweep:
        filled = fill_observations(observations, faults, sweep)
    detection = Detection(found=found, observations=observations)
    tables = {"bps": filled.loads, "low_bps": filled.low, "high_bps": filled.high, "measured": filled.measured}
    newest = pd.DataFrame({name: table.iloc[-1] for name, table in tables.items()}).dropna()
    statuses = {record.id: record.status for record in records}
    return View(snapshot, newest, live_payload(observations, faults, detection, filled, statuses))
