"""An incident as the service keeps it: with a lasting name, and whether it paged."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from netcartography.analysis.incidents import Incident

Status = Literal["firing", "resolved", "history", "maintenance", "minor"]


def incident_id(incident: Incident) -> str:
    start, *names = incident.identity
    return f"{start:%Y%m%d-%H%M%S}-{hashlib.sha256(repr(names).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Record:
    """An `open` incident may still change. The last three statuses say why one has not paged.

    `changed` is the time on the wall clock at which it last took a new status.
    """

    incident: Incident
    open: bool
    status: Status
    changed: pd.Timestamp

    @property
    def id(self) -> str:
        return incident_id(self.incident)

    @property
    def paged(self) -> bool:
        return self.status in ("firing", "resolved")
