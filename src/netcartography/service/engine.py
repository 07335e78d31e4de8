"""The incident tracker with the samples that it saw last, kept in step with the counters and the topology."""

from contextlib import suppress
from io import BytesIO

import numpy as np
import pandas as pd

from netcartography.analysis.incidents import Incident
from netcartography.analysis.tracking import IncidentTracker
from netcartography.errors import InputError
from netcartography.network.topology import Topology
from netcartography.numerics.state import load_state, save_state
from netcartography.service.config import Config
from netcartography.service.store import Store
from netcartography.units import format_duration

WINDOW = 576  # samples
WINDOW_KIND, WINDOW_VERSION = "window of loads", 1


class Engine:
    """`window` holds the last samples on a regular grid. It is replaced, never changed, so any thread may read it."""

    def __init__(self, config: Config, topology: Topology, store: Store) -> None:
        self._config, self._topology = config, topology
        self.window = pd.DataFrame(index=pd.DatetimeIndex([], tz="UTC"))
        self.tracker: IncidentTracker | None = None
        if saved := store.part("window"):
            self.window = _unpacked(saved, config)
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
        tracker, window = BytesIO(), BytesIO()
        self.tracker.save(tracker)
        arrays = {
            "time": self.window.index.asi8,
            "step": self._config.step.total_seconds(),
            "counters": np.array(self.window.columns, str),
            "loads": self.window.to_numpy(),
        }
        save_state(window, WINDOW_KIND, WINDOW_VERSION, arrays)
        return {"incident tracker": tracker.getvalue(), "window": window.getvalue()}


def _track(tracker: IncidentTracker, samples: pd.DataFrame) -> list[Incident]:
    updates = map(tracker.update, samples.to_numpy(float), samples.index)
    return list({incident.identity: incident for update in updates for incident in update}.values())


def _thawed(samples: pd.DataFrame) -> pd.DataFrame:
    """A sample that repeats the last on every counter is a frozen poller's, and its end would look like a jump."""
    steps = samples.diff()
    return samples.mask((steps.abs().max(axis=1) == 0) & (2 * steps.count(axis=1) > samples.shape[1]), axis=0)


def _unpacked(saved: bytes, config: Config) -> pd.DataFrame:
    arrays = load_state(BytesIO(saved), WINDOW_KIND, WINDOW_VERSION)
    if arrays["step"] != config.step.total_seconds():
        raise InputError(
            f"{config.state} holds samples of {format_duration(float(arrays['step']))}. "
            "Set step back to that, or choose another state folder."
        )
    time = pd.DatetimeIndex(arrays["time"].view("datetime64[us]"), tz="UTC", name="time")
    return pd.DataFrame(arrays["loads"], time, arrays["counters"].tolist())
