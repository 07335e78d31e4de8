"""Runs `netcarto watch` on a growing file, and kills it at random moments. Prints how far each run had come.

Each run is forked from this process, which spares it the imports and the loading of compiled code.
"""

import os
import random
import signal
import sys
import time
from io import BytesIO
from pathlib import Path

import numpy as np

import netcartography as nc
from netcartography.cli import main
from netcartography.service import serve, watcher
from netcartography.service.store import DATABASE, Store
from tests.detection.scenes import RING
from tests.service.rig import wait_for

KILLS = 20


def newest(folder):
    saved = Store(folder / "state" / DATABASE).part("window") if (folder / "state" / DATABASE).exists() else None
    return int(np.load(BytesIO(saved))["time"][-1]) if saved else 0


def start(config):
    if child := os.fork():
        return child
    main(["watch", str(config)])
    os._exit(1)


def kill(child):
    os.kill(child, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    config, chance = Path(sys.argv[1]), random.Random(0)
    folder, text = config.parent, (config.parent / "all.csv").read_bytes()
    loads = nc.read_loads(folder / "all.csv", RING)
    nc.detect(loads[:100], RING, online=True)
    watcher.BATCH = 2  # so that many kills fall within a save
    with serve.open_store(folder / "state"):
        pass
    for run in range(1, KILLS + 1):
        # The file ends in the middle of a line.
        (folder / "loads.csv").write_bytes(text[: len(text) * run // (KILLS + 1)])
        before, child = newest(folder), start(config)
        if run % 4:
            wait_for(lambda: newest(folder) > before)  # noqa: B023
        time.sleep(chance.uniform(0, 0.25))
        kill(child)
        print(newest(folder), flush=True)
    (folder / "loads.csv").write_bytes(text)
    child = start(config)
    try:
        wait_for(lambda: newest(folder) == loads.index[-1].value // 1000)
    finally:
        kill(child)
