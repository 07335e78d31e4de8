"""The service's metrics. The number of series is capped, and none is per pair of routers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from netcartography.analysis.incidents import Kind
from netcartography.service.alerts import incident_labels, recent_pages
from netcartography.service.health import health_of
from netcartography.service.problems import Part
from netcartography.service.service import Service

MOST_INCIDENTS, MOST_COUNTERS = 50, 1000

Samples = Iterable[tuple[Mapping[str, str], float]]


def gauge(name: str, meaning: str, samples: Samples | float) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"netcarto_{name}", meaning)
    for labels, value in samples if isinstance(samples, Iterable) else [({}, samples)]:
        family.add_sample(family.name, dict(labels), float(value))
    return family


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._health()
        yield from self._incidents()
        yield from self._loads()
        yield from self._delays()

    def _health(self) -> Iterator[GaugeMetricFamily]:
        watcher = self._service.watcher
        health = health_of(watcher)
        # While it starts, the service cannot tell. The rule keeps the last value that it saw.
        if health.state != "starting":
            yield gauge("data_stale", "1 if no usable sample has come lately.", health.state == "stale")
        yield gauge("ready", "1 once there is enough history to find incidents.", watcher.snapshot.ready)
        failing = (({"part": part}, part in health.problems) for part in get_args(Part))
        yield gauge("problem", "1 while this part of the service fails.", failing)
        if health.newest_sample:
            yield gauge(
                "newest_sample_timestamp_seconds", "When the newest sample began.", health.newest_sample.timestamp()
            )

    def _incidents(self) -> Iterator[GaugeMetricFamily]:
        watcher = self._service.watcher
        kinds = Counter(record.incident.kind for record in watcher.snapshot.records if record.open)
        yield gauge("open_incidents", "Paging or not.", (({"kind": kind}, kinds[kind]) for kind in get_args(Kind)))
        pages = [(incident_labels(record), record) for record in recent_pages(watcher)[:MOST_INCIDENTS]]
        firing = ((labels, record.status == "firing") for labels, record in pages)
        yield gauge("incident_firing", "1 while an incident pages, and 0 for an hour after.", firing)
        peaks = ((labels, record.incident.peak_bps / 8) for labels, record in pages)
        yield gauge("incident_peak_bytes_per_second", "Its largest change of traffic, with the sign.", peaks)
        confidences = ((labels, record.incident.confidence) for labels, record in pages)
        yield gauge("incident_confidence_ratio", "The probability that it names the right cause.", confidences)

    def _loads(self) -> Iterator[GaugeMetricFamily]:
        view = self._service.view
        # An old load must not pass for the present one.
        if view is None or self._service.watcher.is_stale:
            return
        yield gauge("measured_ratio", "The share of counters read in the newest sample.", view.loads["measured"].mean())
        shown = [({"counter": row.Index}, row) for row in view.loads.head(MOST_COUNTERS).itertuples()]
        loads = ((labels, row.bps / 8) for labels, row in shown)
        yield gauge("load_bytes_per_second", "A counter's newest load, measured or estimated.", loads)
        estimated = ((labels, not row.measured) for labels, row in shown)
        yield gauge("load_estimated", "1 if that load is an estimate.", estimated)

    def _delays(self) -> Iterator[GaugeMetricFamily]:
        delays = self._service.delays
        if delays is None or delays.latest is None or delays.is_stale:
            return
        by_source = delays.latest.groupby("source")["delay_ms"].agg(["mean", "max"]).head(MOST_COUNTERS) / 1000
        for name, column in (("mean", "mean"), ("worst", "max")):
            samples = (({"source": source}, seconds) for source, seconds in by_source[column].items())
            yield gauge(f"{name}_delay_seconds", "Over the paths from a router, measured or estimated.", samples)
