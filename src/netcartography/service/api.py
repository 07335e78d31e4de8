"""The read-only JSON API."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import AwareDatetime, BaseModel, Field

from netcartography.analysis.incidents import Kind
from netcartography.service.records import Record, Status
from netcartography.service.service import Service

Limit = Annotated[int, Query(ge=1, le=10_000)]


class IncidentOut(BaseModel):
    """The columns of incidents.csv, with the incident's standing in the service."""

    id: str
    status: Status = Field(description="`history`, `maintenance` and `minor` say why it did not page.")
    open: bool = Field(description="Whether a new sample may still change it.")
    headline: str
    start: datetime
    end: datetime
    kind: Kind
    source: str
    target: str
    peak_bps: float
    score: float
    confidence: float
    presence: float
    volume_bytes: float
    duration_s: float
    evidence: list[str]
    alternatives: list[str]
    alerted: datetime | None


class Load(BaseModel):
    counter: str
    bps: float
    low_bps: float
    high_bps: float
    measured: bool


class Loads(BaseModel):
    time: datetime
    stale: bool
    loads: list[Load]


class Delay(BaseModel):
    source: str
    target: str
    delay_ms: float
    low_ms: float
    high_ms: float
    measured: bool


class Delays(BaseModel):
    time: datetime
    stale: bool
    delays: list[Delay]


def _shown(record: Record) -> IncidentOut:
    standing = {"id": record.id, "status": record.status, "open": record.open, "headline": record.incident.headline}
    return IncidentOut.model_validate(vars(record.incident) | standing)


def api(service: Service) -> APIRouter:
    router, watcher = APIRouter(prefix="/api/v1"), service.watcher

    @router.get("/incidents")
    def incidents(
        since: AwareDatetime | None = None,
        until: AwareDatetime | None = None,
        kind: Kind | None = None,
        limit: Limit = 100,
    ) -> list[IncidentOut]:
        """The incidents that overlap a period, the latest first."""
        return [_shown(record) for record in watcher.store.records(since, until, kind or "%", limit)]

    @router.get("/incidents/{id}")
    def incident(id: str) -> IncidentOut:
        if record := watcher.store.record(id):
            return _shown(record)
        raise HTTPException(404, "There is no such incident.")

    @router.get("/loads")
    def loads() -> Loads:
        """Every counter's newest load. One that was not measured is an estimate, with its 90% range."""
        if (view := service.view) is None:
            raise HTTPException(503, "There are no loads yet.")
        rows = view.loads.rename_axis("counter").reset_index().to_dict("records")
        return Loads.model_validate({"time": view.snapshot.newest, "stale": watcher.is_stale, "loads": rows})

    @router.get("/delays")
    def delays(source: str | None = None, target: str | None = None, limit: Limit = 100) -> Delays:
        """The paths' newest delays, the slowest first."""
        if service.delays is None:
            raise HTTPException(404, "No probes are configured.")
        if (table := service.delays.latest) is None:
            raise HTTPException(503, "There are no delays yet.")
        wanted = table[
            (table["source"] == (source or table["source"])) & (table["target"] == (target or table["target"]))
        ]
        rows = wanted.dropna().nlargest(limit, "delay_ms").to_dict("records")
        return Delays.model_validate({"time": table["time"].iloc[0], "stale": service.delays.is_stale, "delays": rows})

    return router
