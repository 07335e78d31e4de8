"""How a long history is divided, and where its parts run. This module loads nothing heavy."""

from dataclasses import dataclass
from os import PathLike

from netcartography.errors import InputError
from netcartography.extras import require_extra


@dataclass(frozen=True, kw_only=True)
class Windows:
    """Only `length` changes the result.

    `length` is the time that a window answers for, such as "7d"; by default it follows from the network's size.
    `workers` is the most windows that run at once; by default, as many as the cores and the memory allow.
    `scheduler` is the address of a Dask scheduler to run them on.
    `folder` keeps the finished windows, so that a second run need not repeat them.
    """

    length: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    folder: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise InputError(f"--workers is {self.workers!r}. Give a whole number, 1 or more.")
        if self.scheduler is not None:
            require_extra("dask", "--scheduler")


USUAL_WINDOWS = Windows()
