"""Whether the service can see the network."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from netcartography.service.problems import Part
from netcartography.service.watcher import Watcher

State = Literal["ok", "starting", "learning", "degraded", "stale"]


class Health(BaseModel):
    state: State = Field(
        description="`learning`: too few samples to find incidents yet. `degraded`: see `problems`. "
        "`stale`: no usable sample has come lately, so an incident would not show."
    )
    problems: dict[Part, str]
    now: datetime
    newest_sample: datetime | None
    last_usable_sample: datetime | None
    firing: int
    open: int


def health_of(watcher: Watcher) -> Health:
    snapshot, problems = watcher.snapshot, watcher.troubles
    return Health(
        state=_state(watcher, bool(problems)),
        problems=problems,
        now=watcher.now(),
        newest_sample=snapshot.newest,
        last_usable_sample=snapshot.last_alive,
        firing=sum(record.status == "firing" for record in snapshot.records),
        open=sum(record.open for record in snapshot.records),
    )


def _state(watcher: Watcher, troubled: bool) -> State:
    if watcher.is_starting:
        return "starting"
    if watcher.is_stale:
        return "stale"
    if troubled:
        return "degraded"
    return "ok" if watcher.snapshot.ready else "learning"
