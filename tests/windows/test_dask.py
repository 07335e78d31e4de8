"""A real scheduler and real worker processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
from functools import partial

import pytest
from distributed import Client

import netcartography as nc
from netcartography.distributed import cluster
from tests.detection.scenes import calm
from tests.windows.conftest import contents, wait_for

LOADS = calm(samples=4 * 96, step="15min").polled(lost=0.05)


class Dask:
    def __init__(self, folder):
        self.folder, self.processes, file = folder, [], folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        self.address = json.loads(
            wait_for(lambda: file.exists() and file.read_text().endswith("}") and file.read_text())
        )["address"]

    def start(self, *arguments):
        loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        variables = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        self.processes.append(subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def worker(self, name):
        return self.start("worker", self.address, "--nthreads", "1", "--no-nanny", "--name", name)


@pytest.fixture
def dask(tmp_path_factory):
    started = Dask(tmp_path_factory.mktemp("dask"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_the_output_equals_the_local_one_though_a_busy_worker_is_killed(dask, analyze, undisturbed, tmp_path):
    workers = {name: dask.worker(name) for name in ("one", "two")}
    with Client(dask.address) as client:
        client.wait_for_workers(2, timeout=120)
        names = {address: info["name"] for address, info in client.scheduler_info()["workers"].items()}
        process = analyze(tmp_path, "--scheduler", dask.address)
        wait_for(lambda: list(tmp_path.glob(".unfinished-analyze/detect_window*.npz")))
        busy = wait_for(lambda: [address for address, tasks in client.processing().items() if tasks])
        workers[names[busy[0]]].kill()
        assert process.poll() is None
        assert process.communicate(timeout=240)[1] == ""
        assert len(client.nthreads()) == 1
    assert contents(tmp_path) == undisturbed

    # A history of one window goes to the cluster too.
    local, remote = (nc.fill(LOADS, windows=nc.Windows(scheduler=each)) for each in (None, dask.address))
    assert abs(remote.loads / local.loads - 1).max(axis=None) < 1e-9

    engine = cluster.Cluster(dask.address, None)
    with pytest.raises(FileNotFoundError):
        engine.next_result([engine.submit(partial(open, tmp_path / "absent"))])
    with pytest.MonkeyPatch.context() as patch, pytest.raises(nc.WorkerError, match="another version"):
        patch.setattr(cluster, "code_fingerprint", lambda: "another release")
        engine.next_result([engine.submit(partial(dict))])
    engine.close()


def test_a_cluster_without_workers_and_a_lost_scheduler_are_named(dask, analyze, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with pytest.raises(nc.WorkerError, match="has no workers"):
        nc.fill(LOADS, windows=nc.Windows(scheduler=dask.address))

    with Client(dask.address) as client:
        tasks = partial(client.run_on_scheduler, lambda dask_scheduler: len(dask_scheduler.tasks))
        wait_for(lambda: not tasks())
        process = analyze(tmp_path, "--scheduler", dask.address, command="fill")
        wait_for(tasks)
    dask.scheduler.kill()
    assert process.communicate(timeout=120)[1].endswith(f"The Dask scheduler at {dask.address} was lost.\n")
    assert process.returncode == 1


def test_a_wrong_address_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(nc.InputError, match="No Dask scheduler answers"):
            nc.fill(LOADS, windows=nc.Windows(scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}"))
        with pytest.raises(nc.InputError, match="Give an address such as"):
            nc.fill(LOADS, windows=nc.Windows(scheduler=f"web://127.0.0.1:{unheard.getsockname()[1]}"))
