"""Running one job on the ranks that `mpiexec` started. The only module that imports mpi4py, and only under a launcher.

Rank 0 runs the program. The others wait for their shares of a job, and never read, print or write.
"""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, NoReturn, TypeVar

from netcartography.errors import InputError, WorkerError
from netcartography.extras import require_extra

Share = TypeVar("Share")
Outcome = TypeVar("Outcome")

LAUNCHERS = (
    ("PMI_RANK", "PMI_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
)
LONGEST_SILENCE = 600.0  # seconds
LONGEST_NAP = 0.02
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def launch() -> tuple[int, int]:
    """This process's rank and the number of ranks, as a launcher gave them. They are 0 and 1 if there was none."""
    for names in LAUNCHERS:
        rank, size = (os.environ.get(name, "") for name in names)
        if rank.isdecimal() and size.isdecimal():
            return int(rank), int(size)
    return 0, 1


@contextmanager
def mpi_ranks() -> Iterator["MpiRanks | None"]:
    """Rank 0 enters the block, with the ranks to hand to a job. The others serve its jobs, and exit when it leaves.

    With no launcher, it gives None, which a job takes to mean this process alone.
    """
    number, size = launch()
    if size == 1:
        yield None
        return
    try:
        ranks = MpiRanks()
    except InputError:
        if number:
            sys.exit()  # rank 0 says why
        raise
    handlers = {stop: signal.signal(stop, ranks.stopped) for stop in STOP_SIGNALS}
    try:
        if number:
            ranks.serve()
            sys.exit()
        yield ranks
    finally:
        ranks.close()
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


class _Kind(Enum):
    JOB = auto()
    ITEM = auto()
    OUTCOME = auto()
    FAILURE = auto()
    GOODBYE = auto()


class _Dismissed(BaseException):
    """Rank 0 has left."""


class MpiRanks:
    """Everything travels under one tag, so a rank's goodbye arrives after all else that it sent."""

    def __init__(self) -> None:
        require_extra("mpi", "Running under mpiexec")
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise InputError(f"mpi4py cannot load an MPI library: {str(error).splitlines()[0]}. Install one.") from None
        self._world, self._mpi_error = MPI.COMM_WORLD, MPI.Exception
        self.number, self.size = self._world.rank, self._world.size
        if (self.number, self.size) != launch():
            raise InputError("The ranks cannot see each other. Use the mpiexec of the MPI library that mpi4py loads.")
        self._sending: deque[Any] = deque()
        self._arrived: dict[_Kind, deque[tuple[int, Any]]] = {kind: deque() for kind in _Kind}

    def run(self, job: Callable[[Share, "MpiRanks"], Outcome], shares: Sequence[Share]) -> list[Outcome]:
        """Call `job(share, ranks)` on every rank at once. A failure on any raises `WorkerError` here."""
        for rank in range(1, self.size):
            self._send(rank, _Kind.JOB, (job, shares[rank]))
        try:
            outcomes = {0: job(shares[0], self)}
        except WorkerError:
            raise
        except Exception as error:
            raise WorkerError(self._failure(error)) from error
        outcomes.update(self._next(_Kind.OUTCOME) for _ in range(1, self.size))
        return [outcomes[rank] for rank in range(self.size)]

    def post(self, rank: int, item: Any) -> None:
        self._send(rank, _Kind.ITEM, item)

    def collect(self) -> Any:
        return self._next(_Kind.ITEM)[1]

    def serve(self) -> None:
        try:
            while True:
                _, (job, share) = self._next(_Kind.JOB)
                self._send(0, _Kind.OUTCOME, job(share, self))
        except _Dismissed:
            pass
        except BaseException as error:
            self._send(0, _Kind.FAILURE, self._failure(error))

    def close(self) -> None:
        """MPI cannot end with messages on their way, so take in everything up to each rank's goodbye."""
        for rank in set(range(self.size)) - {self.number}:
            self._send(rank, _Kind.GOODBYE, None)
        while len(self._arrived[_Kind.GOODBYE]) < self.size - 1:
            self._receive(LONGEST_SILENCE)
        with self._in_touch():
            for request in self._sending:
                request.wait()

    def stopped(self, number: int, _frame: object) -> NoReturn:
        if self.number > 1:  # rank 0 says why, or rank 1 if rank 0 is the one that died
            os._exit(1)
        self._abandon(f"got {signal.Signals(number).name}, so another rank has died or the run was interrupted")

    def _failure(self, error: BaseException) -> str:
        return f"Rank {self.number} of {self.size} failed with {type(error).__name__}: {error}"

    def _send(self, rank: int, kind: _Kind, content: Any) -> None:
        with self._in_touch():
            while self._sending and self._sending[0].Test():
                self._sending.popleft()
            self._sending.append(self._world.isend((self.number, kind, content), rank))

    def _next(self, kind: _Kind) -> tuple[int, Any]:
        while not self._arrived[kind]:
            if self._arrived[_Kind.FAILURE]:
                raise WorkerError(self._arrived[_Kind.FAILURE][0][1])
            if any(rank == 0 for rank, _ in self._arrived[_Kind.GOODBYE]):
                raise _Dismissed
            self._receive(LONGEST_SILENCE if kind == _Kind.ITEM else float("inf"))
        return self._arrived[kind].popleft()

    def _receive(self, patience: float) -> None:
        """MPI's own wait would spin on a core that another rank may need, and could not give up."""
        began = time.monotonic()
        with self._in_touch():
            while (waiting := self._world.improbe()) is None:
                if (waited := time.monotonic() - began) > patience:
                    self._abandon(f"heard nothing for {patience:g} s, so another rank has hung or is cut off")
                time.sleep(min(waited / 10, LONGEST_NAP))
            rank, kind, content = waiting.recv()
        self._arrived[kind].append((rank, content))

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        try:
            yield
        except self._mpi_error:
            self._abandon("lost touch with another rank, which has probably died")

    def _abandon(self, cause: str) -> NoReturn:
        """An orderly end would wait for every rank."""
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
        print(f"netcarto: Rank {self.number} of {self.size} {cause}.", file=sys.stderr, flush=True)
        try:
            self._world.Abort(1)
        finally:
            os._exit(1)  # the launcher may be past listening
