"""The live service: its memory over a long replay, and how soon it answers while it catches up on a large network."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import requests

import netcartography as nc
from benchmarks.data import DATA
from netcartography.io.topology_csv import topology_table
from netcartography.service.config import Config
from netcartography.service.service import Service
from netcartography.service.store import DATABASE, open_store
from netcartography.service.watcher import Watcher
from netcartography.simulation.abilene import abilene

SAMPLES, POLL = 100_000, 100
PORT = 9811


def resident_megabytes(process: str = "self") -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6


def replay(folder: Path) -> None:
    """A simulated four weeks, over and over, a hundred samples to a poll."""
    topology_table(abilene()).to_csv(folder / "topology.csv", index=False)
    config = Config.model_validate({"topology": "topology.csv", "loads": {"source": ""}}, context=folder)
    loads = nc.simulate(abilene(), days=28).loads
    first = now = loads.index[0]

    def feed(_, since, until):
        times = pd.date_range(max(since, first), until, freq=config.step)
        return loads.iloc[np.asarray((times - first) // config.step) % len(loads)].set_axis(times)

    with open_store(config.state) as store:
        service = Service(Watcher(config, store, feed, lambda: now))
        for sample in range(POLL, SAMPLES + 1, POLL):
            now = first + sample * config.step
            service.watcher.poll()
            if sample % 1000 == 0:
                service.refresh_view()
            if sample % 10_000 == 0:
                assert not service.watcher.troubles and service.watcher.snapshot.newest == now - config.step
                stored = (
                    f"{(config.state / DATABASE).stat().st_size / 1e6:.1f} MB stored, {len(store.records())} incidents"
                )
                print(f"{sample:7,} samples: {resident_megabytes():.0f} MB resident, {stored}", flush=True)


def answer_times(folder: Path) -> None:
    topology = nc.read_topology(path := DATA / "topologies" / "rocketfuel-79.csv")
    start = pd.Timestamp.now("UTC").floor("5min") - pd.Timedelta("2D")
    nc.simulate(topology, days=2, start=start.isoformat()).loads.to_csv(folder / "loads.csv")
    (folder / "watch.toml").write_text(f'topology = "{path}"\n[loads]\nsource = "loads.csv"\n[server]\nport = {PORT}')
    waits, began = [], time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "netcartography", "watch", folder / "watch.toml"]) as service:
        try:
            status = {"state": "starting"}
            while status["state"] == "starting" or status["drawn"] != status["newest_sample"]:
                time.sleep(0.1)
                assert service.poll() is None
                with suppress(requests.ConnectionError):
                    asked = time.perf_counter()
                    status = requests.get(f"http://127.0.0.1:{PORT}/page/status", timeout=60).json()
                    waits.append(1000 * (time.perf_counter() - asked))
            memory = resident_megabytes(str(service.pid))
        finally:
            service.terminate()
    middle, slow, worst = np.quantile(waits, [0.5, 0.99, 1])
    print(f"79 routers: two days of history in {time.perf_counter() - began:.0f} s and {memory:.0f} MB")
    print(f"Meanwhile {len(waits)} answers took {middle:.0f} ms (median), {slow:.0f} ms (99%), {worst:.0f} ms (worst)")


def main() -> None:
    parts = {"memory": replay, "answers": answer_times}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with tempfile.TemporaryDirectory() as folder:
        parts[parser.parse_args().part](Path(folder))


if __name__ == "__main__":
    main()
