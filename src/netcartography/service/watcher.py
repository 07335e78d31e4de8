"""One poll of the service: read, track, decide what pages, and save."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from netcartography.analysis.incidents import Incident
from netcartography.service.config import Config
from netcartography.service.engine import Engine
from netcartography.service.feeds import Feed
from netcartography.service.intake import Intake
from netcartography.service.paging import Paging
from netcartography.service.problems import Part, Problems, log
from netcartography.service.records import Record, incident_id
from netcartography.service.snapshot import Snapshot
from netcartography.service.store import Store
from netcartography.service.topology_file import TopologyFile
from netcartography.units import format_duration

BATCH = 96  # samples of a backlog between two saves
LONGEST_START = pd.Timedelta(minutes=10)

Now = Callable[[], pd.Timestamp]


def wall_clock() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


class Watcher:
    """One thread calls `poll`. Others read `snapshot`, `is_stale` and `troubles`."""

    def __init__(self, config: Config, store: Store, feed: Feed, now: Now = wall_clock) -> None:
        self.config, self.store, self.now, self.problems = config, store, now, Problems()
        self._file, self._intake = TopologyFile(config), Intake(config, feed)
        self.started, self._has_polled = now(), False
        self.founded = pd.Timestamp((store.part("founded") or b"").decode() or self.started)
        self._asked: pd.Timestamp | None = None
        self._engine: Engine | None = Engine(config, self._file.topology, store)
        self.snapshot = self._snapshot(self._engine)

    @property
    def is_starting(self) -> bool:
        return not self._has_polled and self.now() - self.started < max(self.config.stale_after, LONGEST_START)

    @property
    def is_stale(self) -> bool:
        return self.now() - (self.snapshot.last_alive or self.founded) > self.config.stale_after

    @property
    def troubles(self) -> dict[Part, str]:
        troubles, asked = self.problems.current, self._asked
        if asked and (waited := self.now() - asked) > self.config.step:
            troubles["loads"] = f"The source has not answered for {format_duration(waited.total_seconds())}."
        return troubles

    def poll(self) -> None:
        with self.problems.attempt("topology"):
            if self._file.reload():
                log.info("Took the new topology")
                if self._engine:
                    self._engine.set_topology(self._file.topology)
        samples = self._fetch()
        if len(samples):
            with self.problems.attempt("tracker"):
                for first in range(0, len(samples), BATCH):
                    self._take(samples.iloc[first : first + BATCH])
        self.problems.set("counters", self.snapshot.silence)
        self._has_polled = True

    def _fetch(self) -> pd.DataFrame:
        samples, window = pd.DataFrame(), self.snapshot.window
        if self._intake.is_due(window, now := self.now()):
            self._asked = now
            with self.problems.attempt("loads"):
                samples = self._intake.fetch(self._file.topology, window, now)
                if self._intake.warning:
                    raise OSError(self._intake.warning)
            self._asked = None
        return samples

    def _take(self, samples: pd.DataFrame) -> None:
        # An engine that is ahead of the store is dropped. The next poll resumes from what was saved.
        engine, self._engine = self._engine or Engine(self.config, self._file.topology, self.store), None
        found, now = engine.take(samples), self.now()
        paging = Paging(self.config, self._file.topology, self.founded, samples.index[-1], now)
        records = [paging.revised(record) for record in self._touched(engine, found, now)]
        parts = engine.parts() | {"founded": self.founded.isoformat().encode()}
        self.store.save(parts, records, keep_from=now - self.config.retention)
        self.problems.set("storage", None)
        self._engine, self.snapshot = engine, self._snapshot(engine)
        for record in records:
            if record.paged and record.changed == now:
                log.info("%s %s: %r", record.id, record.status, record.incident.headline)

    def _touched(self, engine: Engine, found: list[Incident], now: pd.Timestamp) -> Iterator[Record]:
        """The records of the incidents that were open or have changed, as they now stand."""
        assert engine.tracker
        still_open = set(map(incident_id, engine.tracker.open))
        records = {record.id: record for record in self.store.open_records()}
        for incident in found:
            id = incident_id(incident)
            known = records.get(id) or self.store.record(id)
            records[id] = replace(known, incident=incident) if known else Record(incident, True, "history", now)
        return (replace(record, open=id in still_open) for id, record in records.items())

    def _snapshot(self, engine: Engine) -> Snapshot:
        window = engine.window
        records = [] if window.empty else self.store.records(since=window.index[0])
        return Snapshot(self._file.topology, window, records, bool(engine.tracker and engine.tracker.ready))
