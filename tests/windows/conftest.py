import subprocess
import sys
import time

import pytest

import netcartography as nc
from netcartography.io.topology_csv import topology_table
from tests.detection.scenes import GB, RING, calm


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Eight days of 15-minute polls, with a surge across the first edge of two-day windows."""
    scene = calm(samples=8 * 96, step="15min", seed=3).add("A->E", 188, [GB] * 8)
    folder = tmp_path_factory.mktemp("history")
    topology_table(RING).to_csv(folder / "topology.csv", index=False)
    scene.polled(lost=0.03).to_csv(folder / "loads.csv")
    return folder


@pytest.fixture(scope="session")
def analyze(history):
    def start(out, *options, loads=history / "loads.csv", command="analyze"):
        inputs = "--topology", history / "topology.csv", "--loads", loads, "--window", "2d", "--out", out
        arguments = [sys.executable, "-m", "netcartography", command, *inputs, *options]
        return subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    return start


@pytest.fixture(scope="session")
def undisturbed(history, tmp_path_factory):
    """The files of a run in one process."""
    topology, out = nc.read_topology(history / "topology.csv"), tmp_path_factory.mktemp("undisturbed")
    loads = nc.read_loads(history / "loads.csv", topology)
    nc.analyze(loads, topology, windows=nc.Windows(length="2d", workers=1)).write(out)
    return contents(out)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found
