"""Tasks on this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import partial

import loky
import psutil

from netcartography.distributed.engine import run_task
from netcartography.distributed.fingerprint import code_fingerprint
from netcartography.distributed.shelf import Arrays
from netcartography.errors import WorkerError

WORKER_DIED = "A worker process died, most likely for want of memory. Give fewer --workers, or a shorter --window."


def affordable_workers(task_bytes: float) -> int:
    return max(1, min(loky.cpu_count(), int(0.8 * psutil.virtual_memory().available / task_bytes)))


class ThisProcess:
    def capacity(self) -> int:
        return 1

    def submit(self, task: partial) -> partial:
        return task

    def next_result(self, running: Collection[partial]) -> tuple[partial, Arrays]:
        (task,) = running
        return task, run_task(task, code_fingerprint())

    def close(self) -> None:
        pass


class Processes:
    """Unlike multiprocessing's, these workers do not run the caller's script again."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool = loky.ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),))

    def capacity(self) -> int:
        return self._workers

    def submit(self, task: partial) -> Future:
        try:
            return self._pool.submit(run_task, task, code_fingerprint())
        except BrokenExecutor:
            raise WorkerError(WORKER_DIED) from None

    def next_result(self, running: Collection[Future]) -> tuple[Future, Arrays]:
        finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
        try:
            return finished, finished.result()
        except BrokenExecutor:
            raise WorkerError(WORKER_DIED) from None

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
