"""The options for long histories, and the folder from which an interrupted run resumes."""

import os
from dataclasses import dataclass

from cyclopts import Parameter

from netcartography.cli.output import Output
from netcartography.distributed.options import Windows


@Parameter(name="*", group="Long histories")
@dataclass(frozen=True, kw_only=True)
class WindowOptions:
    window: str | None = None
    """The length of the windows in which a long history is worked through, such as 7d. Default: by network size."""
    workers: int | None = None
    """How many windows to work on at once. Default: as many as the cores and the memory allow."""
    scheduler: str | None = None
    """The address of a Dask scheduler to work on, in place of the local cores."""

    def of(self, command: str, output: Output) -> Windows:
        """Also gives the writing of the results as many cores as there are workers."""
        import pyarrow

        folder = output.workshop(command)
        windows = Windows(length=self.window, workers=self.workers, scheduler=self.scheduler, folder=folder)
        pyarrow.set_cpu_count(self.workers or os.cpu_count() or 1)
        return windows


DEFAULT_WINDOWS = WindowOptions()
