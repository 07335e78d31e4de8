"""`netcarto fill`."""

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


def fill(*, inputs: Inputs, output: Output = DEFAULT_OUTPUT) -> None:
    """Complete the link loads, with a range for each estimate."""
    import netcartography as nc

    with working("Filling the gaps"):
        result = nc.fill(*inputs.read())
    output.deliver(result)
