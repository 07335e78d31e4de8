"""`netcarto demands`."""

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


def demands(*, inputs: Inputs, output: Output = DEFAULT_OUTPUT) -> None:
    """Estimate the traffic matrix over time."""
    import netcartography as nc

    with working("Estimating the demands"):
        result = nc.estimate_demands(*inputs.read_with_topology())
    output.deliver(result)
