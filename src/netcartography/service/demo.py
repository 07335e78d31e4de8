"""The service on simulated traffic, with a clock that runs fast."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from netcartography.io.topology_csv import topology_table
from netcartography.network.topology import Topology
from netcartography.service.config import Config
from netcartography.service.feeds import Feed
from netcartography.service.serve import serve
from netcartography.service.watcher import wall_clock
from netcartography.simulation.abilene import abilene
from netcartography.simulation.simulate import simulate

SPEED = 150  # a five-minute poll every two seconds
HISTORY = pd.Timedelta("1D")
DAYS = 28  # then the traffic repeats


def looped(loads: pd.DataFrame) -> Feed:
    """A source that begins with these loads, and repeats them for ever."""
    first, step = loads.index[0], loads.index[1] - loads.index[0]

    def feed(_: Topology, since: pd.Timestamp, until: pd.Timestamp) -> pd.DataFrame:
        times = pd.date_range(max(since.floor(step), first), until, freq=step)
        return loads.iloc[np.asarray((times - first) // step) % len(loads)].set_axis(times)

    return feed


def serve_demo(port: int) -> None:
    started, origin = time.monotonic(), wall_clock()
    first = (origin - 2 * HISTORY).floor("D")
    loads = simulate(abilene(), days=DAYS, start=first.isoformat(), incidents_per_day=10).loads

    def now() -> pd.Timestamp:
        return origin + pd.Timedelta(seconds=SPEED * (time.monotonic() - started))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        topology_table(abilene()).to_csv(Path(folder) / "topology.csv", index=False)
        settings = {"topology": "topology.csv", "history": "1d", "loads": {"source": ""}, "server": {"port": port}}
        serve(Config.model_validate(settings, context=folder), looped(loads), now, speed=SPEED)
