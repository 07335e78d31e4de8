"""Every path's delay, kept up from the probes. It runs apart from the loads, so that neither holds up the other."""

from contextlib import suppress
from io import BytesIO

import pandas as pd

from netcartography.analysis.delays.tracking import DelayTracker
from netcartography.errors import InputError
from netcartography.network.topology import Topology
from netcartography.service.feeds import Feed
from netcartography.service.watcher import Watcher


class DelayWatch:
    """`latest` is the table of delays for the newest round of probes. A round is one step of the service."""

    def __init__(self, watcher: Watcher, feed: Feed) -> None:
        self._watcher, self._feed = watcher, feed
        self.latest: pd.DataFrame | None = None

    @property
    def is_stale(self) -> bool:
        latest, watcher = self.latest, self._watcher
        return latest is None or watcher.now() - latest["time"].iloc[0] > watcher.config.stale_after

    def poll(self) -> None:
        with self._watcher.problems.attempt("probes"):
            newest = self._advance()
            if self._watcher.now() - newest > self._watcher.config.stale_after:
                raise InputError(f"No probe has been answered since {newest:%Y-%m-%d %H:%M} UTC. Check the probers.")

    def _advance(self) -> pd.Timestamp:
        """Take the rounds that are whole, and give the time of the newest that was ever taken."""
        watcher, config, now = self._watcher, self._watcher.config, self._watcher.now()
        newest = pd.Timestamp((watcher.store.part("newest round") or b"").decode() or now - config.history)
        if now < newest + config.step + config.delay:
            return newest
        topology, after = watcher.snapshot.topology, max(newest, now - config.history)
        probes = self._feed(topology, after, now)
        rounds = probes["time"].dt.floor(config.step)
        whole = probes[(rounds > after) & (rounds + config.delay <= now) & probes["delay_ms"].notna()]
        if whole.empty:
            return newest
        tracker = self._resumed(topology, probes.attrs["round_trip"])
        for newest, sample in whole.groupby(rounds):
            latest = tracker.update(sample, newest)
        tracker.save(saved := BytesIO())
        watcher.store.save({"delay tracker": saved.getvalue(), "newest round": newest.isoformat().encode()})
        self.latest = latest
        return newest

    def _resumed(self, topology: Topology, round_trip: bool) -> DelayTracker:
        """A saved tracker follows a change of links or weights. Other routers need a new one."""
        with suppress(InputError):
            return DelayTracker.load(BytesIO(self._watcher.store.part("delay tracker") or b""), topology)
        return DelayTracker(topology, round_trip=round_trip)
