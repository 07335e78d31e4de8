"""The live service: its memory over a long replay, and how soon it answers while it catches up on a large network."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import requests

import netcartography as nc
from benchmarks.data import rocketfuel
from benchmarks.settings import sized
from benchmarks.tables import memory, seconds, show
from netcartography.io.topology_csv import topology_table
from netcartography.service.config import Config
from netcartography.service.demo import looped
from netcartography.service.service import Service
from netcartography.service.store import DATABASE, open_store
from netcartography.service.watcher import Watcher
from netcartography.simulation.abilene import abilene

SAMPLES, REPORTS = sized(12_000, 400), 4
RETENTION = "20d"  # half of the replay
POLL, REDRAW = 100, sized(1_000, 200)  # samples
HISTORY, PATIENCE = pd.Timedelta(hours=sized(48, 4)), 600


def replay(folder: Path) -> Iterator[dict[str, str]]:
    """A simulated four weeks, over and over."""
    topology_table(abilene()).to_csv(folder / "topology.csv", index=False)
    settings = {"topology": "topology.csv", "retention": RETENTION, "loads": {"source": ""}}
    config = Config.model_validate(settings, context=folder)
    loads = nc.simulate(abilene(), days=28).loads
    first = now = loads.index[0]
    with open_store(config.state) as store:
        service = Service(Watcher(config, store, looped(loads), lambda: now))
        for sample in range(POLL, SAMPLES + 1, POLL):
            now = first + sample * config.step
            service.watcher.poll()
            if sample % REDRAW == 0:
                service.refresh_view()
            if sample % (SAMPLES // REPORTS) == 0:
                assert not service.watcher.troubles and service.watcher.snapshot.newest == now - config.step
                yield {
                    f"samples replayed on {len(abilene().nodes)} routers": f"{sample:,}",
                    "memory": memory(psutil.Process().memory_info().rss),
                    "state on disk": memory((config.state / DATABASE).stat().st_size),
                    "incidents kept": f"{len(store.records()):,}",
                }


def first_start(folder: Path, topology: nc.Topology) -> Iterator[dict[str, str]]:
    start = pd.Timestamp.now("UTC").floor("5min") - HISTORY
    loads = nc.simulate(topology, days=HISTORY / pd.Timedelta("1D"), start=start.isoformat()).loads
    loads.to_csv(folder / "loads.csv")
    topology_table(topology).to_csv(folder / "topology.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    settings = f'topology = "topology.csv"\nloads.source = "loads.csv"\nserver.port = {port}'
    (folder / "watch.toml").write_text(settings)
    waits, began = [], time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "netcartography", "watch", folder / "watch.toml"]) as service:
        try:
            status = {"state": "starting"}
            while status["state"] == "starting" or status["drawn"] != status["newest_sample"]:
                time.sleep(0.1)
                assert service.poll() is None and time.perf_counter() - began < PATIENCE
                with suppress(requests.ConnectionError):
                    asked = time.perf_counter()
                    status = requests.get(f"http://127.0.0.1:{port}/page/status", timeout=60).json()
                    waits.append(time.perf_counter() - asked)
            assert status["newest_sample"], status
            yield {
                "first start": f"{len(loads)} samples of {len(topology.nodes)} routers",
                "until the page is drawn": seconds(time.perf_counter() - began),
                "memory": memory(psutil.Process(service.pid).memory_info().rss),
                "median answer meanwhile": seconds(np.median(waits)),
                "slowest answer": seconds(max(waits)),
            }
        finally:
            service.terminate()


if __name__ == "__main__":
    large = rocketfuel(79)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        show(replay(Path(one)))
        show(first_start(Path(other), large))
