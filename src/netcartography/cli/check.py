"""`netcarto check`."""

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


def check(*, inputs: Inputs, output: Output = DEFAULT_OUTPUT) -> None:
    """Say what is wrong with the data or the topology. With no topology, draft one from the counters."""
    import netcartography as nc

    with working("Checking"):
        result = nc.check(*inputs.read())
    output.deliver(result)
