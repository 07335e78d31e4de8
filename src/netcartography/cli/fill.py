"""`netcarto fill`."""

from typing import Literal

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.windows import DEFAULT_WINDOWS, WindowOptions


def fill(
    *,
    inputs: Inputs,
    method: Literal["smoother", "interpolation", "dictionary", "wavelets", "entropy"] = "smoother",
    spread: WindowOptions = DEFAULT_WINDOWS,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Complete the link loads, with a range for each estimate.

    Parameters
    ----------
    method
        The smoother is the most accurate. The others are published methods and baselines.
    """
    import netcartography as nc

    output.spare(inputs.loads, "loads")
    windows = spread.of("fill", output)
    with working("Filling the gaps"):
        result = nc.fill(*inputs.read(), method=method, windows=windows)
    output.deliver(result, "fill")
