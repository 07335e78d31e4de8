"""What a second Dask worker gains on a long history."""

import logging
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.long_history import LONG, Run, analyze, gain, prepare
from benchmarks.tables import seconds, show


def on_dask(folder: Path, workers: int) -> Run:
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=workers, threads_per_worker=1, local_directory=str(folder), **loopback) as cluster:
        return analyze(folder, LONG, "--scheduler", cluster.scheduler_address)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        one, two = (on_dask(Path(scratch), workers) for workers in (1, 2))
    times = {"one worker": seconds(one.seconds), "two workers": seconds(two.seconds)}
    show([gain(f"{LONG} days on Dask", one, two) | times])
