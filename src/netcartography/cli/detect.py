"""`netcarto detect`."""

from dataclasses import asdict, dataclass
from typing import Literal

from cyclopts import Parameter

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.windows import DEFAULT_WINDOWS, WindowOptions


@Parameter(name="*", group="Detection")
@dataclass(frozen=True, kw_only=True)
class DetectionOptions:
    max_per_day: float = 25
    """How many incidents a day you are willing to read, at most. A larger number also admits smaller ones."""
    method: Literal["pursuit", "low-rank", "in-network", "pca", "bands"] = "pursuit"
    """The default, low rank plus sparse recovery, the same among the routers, Lakhina's PCA test, or median bands."""


DEFAULT_DETECTION = DetectionOptions()


def detect(
    *,
    inputs: Inputs,
    online: bool = False,
    options: DetectionOptions = DEFAULT_DETECTION,
    spread: WindowOptions = DEFAULT_WINDOWS,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Find incidents, each with the flow or the link behind it.

    Parameters
    ----------
    online
        Judge each sample from the past alone, as a live tracker would.
    """
    import netcartography as nc
    from netcartography.distributed.mpi import mpi_ranks

    windows = spread.of("detect", output)
    with mpi_ranks() as ranks, working("Looking for incidents"):
        result = nc.detect(*inputs.read_with_topology(), online=online, windows=windows, ranks=ranks, **asdict(options))
    output.deliver(result, "detect")
