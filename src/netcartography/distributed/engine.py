"""What runs tasks, and how it runs one."""

from collections.abc import Collection
from functools import partial
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from netcartography.distributed.fingerprint import code_fingerprint
from netcartography.distributed.shelf import Arrays
from netcartography.errors import WorkerError


class Engine(Protocol):
    def capacity(self) -> int:
        """How many tasks to have under way at once."""

    def submit(self, task: partial) -> Any:
        """Start the task, and give a handle on it."""

    def next_result(self, running: Collection[Any]) -> tuple[Any, Arrays]:
        """Wait for one of these handles, and give it with its result."""

    def close(self) -> None:
        """Abandon whatever still runs."""


def run_task(task: partial, expected_code: str) -> Arrays:
    """One thread, because sums round differently when BLAS divides them, and the workers must not matter."""
    if code_fingerprint() != expected_code:
        raise WorkerError("A worker has another version of netcartography. Install the same one everywhere.")
    with threadpool_limits(1):
        return task()
