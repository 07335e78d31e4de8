"""Alerts in Alertmanager's terms. The labels are an alert's identity, so what may change goes in annotations."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from netcartography.service.records import Record
from netcartography.service.watcher import Watcher

WORTH_SENDING = pd.Timedelta(hours=1)  # after its end, an alert that never got through is history


@dataclass(frozen=True)
class Alert:
    id: str
    firing: bool
    labels: dict[str, str]
    annotations: dict[str, str]


def incident_labels(record: Record) -> dict[str, str]:
    incident = record.incident
    return {"incident": record.id, "kind": incident.kind, "source": incident.source, "target": incident.target}


def recent_pages(watcher: Watcher) -> list[Record]:
    """The incidents that are firing or have lately resolved, the most urgent first."""
    now = watcher.now()
    paged = (record for record in watcher.snapshot.records if record.paged)
    recent = (record for record in paged if record.status == "firing" or now - record.changed < WORTH_SENDING)
    return sorted(recent, key=lambda record: (record.status != "firing", -record.incident.score))


def current_alerts(watcher: Watcher) -> Iterator[Alert]:
    common = {"severity": "warning"} | watcher.config.alerts.labels
    for record in recent_pages(watcher):
        incident = record.incident
        labels = {"alertname": "NetcartoIncident", **incident_labels(record), **common}
        annotations = {
            "summary": incident.headline,
            "start": incident.start.isoformat(),
            "peak_bps": f"{incident.peak_bps:.0f}",
            "score": f"{incident.score:.1f}",
            "confidence": f"{incident.confidence:.2f}",
            "evidence": "; ".join(incident.evidence),
            "alternatives": "; ".join(incident.alternatives),
        }
        yield Alert(record.id, record.status == "firing", {k: v for k, v in labels.items() if v}, annotations)
    if watcher.is_stale:
        since = watcher.snapshot.last_alive or watcher.founded
        annotations = {
            "summary": f"No usable link counters since {since:%Y-%m-%d %H:%M} UTC. An incident would not show.",
            "problems": " ".join(watcher.troubles.values()),
        }
        yield Alert("stale", True, {"alertname": "NetcartoDataStale", **common}, annotations)
