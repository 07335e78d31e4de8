"""Which incidents page. Each fires at most once, and resolves once."""

from dataclasses import dataclass, replace

import pandas as pd

from netcartography.analysis.detection.fault_log import counter_ends
from netcartography.analysis.incidents import Incident
from netcartography.network.topology import Topology
from netcartography.service.config import Config
from netcartography.service.records import Record, Status


@dataclass(frozen=True)
class Paging:
    """`founded` is when the service first ran on its state folder. `newest` is the last sample that it has taken."""

    config: Config
    topology: Topology
    founded: pd.Timestamp
    newest: pd.Timestamp
    now: pd.Timestamp

    def revised(self, record: Record) -> Record:
        status = self._status(record)
        return record if status == record.status else replace(record, status=status, changed=self.now)

    def _status(self, record: Record) -> Status:
        incident, config = record.incident, self.config
        if record.paged:
            return record.status if record.open else "resolved"
        if incident.kind not in config.alerts.kinds or incident.score < config.alerts.least_score:
            return "minor"
        if self._in_maintenance(incident):
            return "maintenance"
        caught_up = self.now - self.newest < config.stale_after
        return "firing" if record.open and caught_up and incident.start + config.delay > self.founded else "history"

    def _in_maintenance(self, incident: Incident) -> bool:
        """Judged by its last sample, so an incident that outlasts the window pages then."""
        counters = (counter for counter in incident.evidence if counter in self.topology.counters)
        ends = (end for counter in counters for end in counter_ends(self.topology, counter))
        routers = {incident.source, incident.target, *ends}
        return any(
            window.start - self.config.step < incident.end <= window.end
            and (not window.routers or window.routers & routers)
            for window in self.config.maintenance
        )
