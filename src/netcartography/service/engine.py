"""The incident tracker with the samples that it saw last, kept in step with the counters and the topology."""

from contextlib import suppress
from io import BytesIO

import pandas as pd

from netcartography.analysis.incidents import Incident
from netcartography.analysis.tracking import IncidentTracker
from netcartography.errors import InputError
from netcartography.network.topology import Topology
from netcartography.service.config import Config
from netcartography.service.saved_window import pack_window, unpack_window
from netcartography.service.store import Store

WINDOW = 576  # samples


class Engine:
    """`window` holds the last samples on a regular grid. It is replaced, never changed, so any thread may read it."""

    def __init__(self, config: Config, topology: Topology, store: Store) -> None:
        self._config, self._topology = config, topology
        self.window = pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC"))
        self.tracker: IncidentTracker | None = None
        if saved := store.part("window"):
            self.window = unpack_window(saved, config)
            # A tracker that does not fit today's topology is replaced when the next sample comes.
            with suppress(InputError):
                file = BytesIO(store.part("incident tracker") or b"")
                self.tracker = IncidentTracker.load(file, topology, max_per_day=config.max_per_day)

    def set_topology(self, topology: Topology) -> None:
        self._topology, tracker, self.tracker = topology, self.tracker, None
        with suppress(InputError):
            if tracker:
                tracker.set_topology(topology)
                self.tracker = tracker

    def take(self, samples: pd.DataFrame) -> list[Incident]:
        """The incidents that these samples opened or changed."""
        named = {*self.window.columns, *samples.columns}
        counters = [counter for counter in self._topology.counters if counter in named]
        window, samples = self.window.reindex(columns=counters), samples.reindex(columns=counters)
        if self.tracker is None or list(self.tracker.counters) != counters:
            config = self._config
            self.tracker = IncidentTracker(self._topology, counters, config.step, max_per_day=config.max_per_day)
            _track(self.tracker, _thawed(window))  # what it finds there is on record already
        joined = pd.concat([window, samples])
        found = _track(self.tracker, _thawed(joined.iloc[-len(samples) - 1 :]).iloc[-len(samples) :])
        time = pd.date_range(end=joined.index[-1], periods=WINDOW, freq=self._config.step, name="time", unit="us")
        self.window = joined.reindex(time[time >= joined.index[0]]).astype(float)
        return found

    def parts(self) -> dict[str, bytes]:
        assert self.tracker
        self.tracker.save(saved := BytesIO())
        return {"incident tracker": saved.getvalue(), "window": pack_window(self.window, self._config)}


def _track(tracker: IncidentTracker, samples: pd.DataFrame) -> list[Incident]:
    updates = map(tracker.update, samples.to_numpy(float), samples.index)
    return list({incident.identity: incident for update in updates for incident in update}.values())


def _thawed(samples: pd.DataFrame) -> pd.DataFrame:
    """A sample that repeats the last on every counter is a frozen poller's, and its end would look like a jump."""
    steps = samples.diff()
    return samples.mask((steps.abs().max(axis=1) == 0) & (2 * steps.count(axis=1) > samples.shape[1]), axis=0)
