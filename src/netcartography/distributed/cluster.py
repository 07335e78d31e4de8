"""Tasks on a Dask cluster. Inputs and results travel through Dask, so the workers need no shared disk."""

import time
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import dask
from distributed import Client, Future, KilledWorker

from netcartography.distributed.engine import run_task
from netcartography.distributed.fingerprint import code_fingerprint
from netcartography.distributed.shelf import Arrays
from netcartography.errors import InputError, WorkerError

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # how long a cluster may be without workers, as one that starts them on demand is at first
POLL_SECONDS = 0.05
# A task carries its window's readings, so that the scheduler can give it to another worker when one dies.
SETTINGS = {"distributed.admin.large-graph-warning-threshold": "10 GB"}


class Cluster:
    def __init__(self, address: str, most_tasks: int | None) -> None:
        self._address, self._most_tasks, self._open = address, most_tasks, ExitStack()
        try:
            self._client = self._open.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except OSError:
            raise InputError(f"No Dask scheduler answers at {address}. Start one, or mend --scheduler.") from None
        except (ValueError, TypeError) as error:
            raise InputError(f"--scheduler {address!r}: {error}. Give an address such as tcp://host:8786.") from None

    def capacity(self) -> int:
        """Tasks that wait keep the workers busy while a result travels, and make an adaptive cluster grow."""
        with self._plain_errors():
            return self._most_tasks or 2 * sum(self._client.nthreads().values()) + 2

    def submit(self, task: partial) -> Future:
        with self._plain_errors(), dask.config.set(SETTINGS):
            return self._client.submit(partial(run_task, task, code_fingerprint()), pure=False)

    def next_result(self, running: Collection[Future]) -> tuple[Future, Arrays]:
        while True:
            finished = self._next_done(running)
            # An error of the task's own must not pass for one of the cluster's.
            error = finished.exception() if finished.status == "error" else None
            if error and not isinstance(error, KilledWorker) and not _lacks_package(error):
                raise error
            # A result is lost if its worker dies before it is fetched. The future is then pending again.
            with self._plain_errors(), suppress(TimeoutError):
                return finished, finished.result(WORKER_SECONDS)

    def _next_done(self, running: Collection[Future]) -> Future:
        manned = time.monotonic()
        with self._plain_errors():
            while time.monotonic() < manned + WORKER_SECONDS:
                if done := list(filter(Future.done, running)):
                    return done[0]
                if self._client.nthreads():
                    manned = time.monotonic()
                time.sleep(POLL_SECONDS)
        raise WorkerError(f"The Dask scheduler at {self._address} has no workers. Start some with `dask worker`.")

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise WorkerError(
                "One window killed several Dask workers in turn. Check that they have netcartography and enough "
                "memory, or give a shorter --window."
            ) from None
        except Exception as error:
            if _lacks_package(error):
                raise WorkerError("The Dask scheduler and its workers all need netcartography installed.") from None
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise WorkerError(f"The Dask scheduler at {self._address} was lost.") from None
            raise


def _lacks_package(error: BaseException) -> bool:
    return isinstance(error, ImportError) or isinstance(error.__cause__, ImportError)
