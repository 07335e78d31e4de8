"""`netcarto demands`."""

from pathlib import Path
from typing import Literal

from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.windows import DEFAULT_WINDOWS, WindowOptions
from netcartography.errors import InputError


def demands(
    *,
    inputs: Inputs,
    method: Literal["covariance", "tomogravity", "gravity"] = "covariance",
    measured_flows: Path | None = None,
    export: tuple[Literal["pyntm", "sndlib"], ...] = (),
    at: str | None = None,
    spread: WindowOptions = DEFAULT_WINDOWS,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Estimate the traffic matrix over time.

    Parameters
    ----------
    method
        Covariance is the most accurate. The others are baselines.
    measured_flows
        Flows that were measured directly: a table in bit/s with a column A->B for each. It may have gaps.
    export
        Also write the network and one traffic matrix for a planning tool. May be repeated.
    at
        The time to export, in ISO 8601. By default, the mean of the busy hour.
    """
    import netcartography as nc
    from netcartography.analysis.demands import export_time

    if at and not export:
        raise InputError("--at chooses the time to export. Add --export pyntm or --export sndlib.")
    time = export_time(at) if at else None
    windows = spread.of("demands", output)
    with working("Estimating the traffic matrix"):
        measured = nc.read_loads(measured_flows, timezone=inputs.values.timezone) if measured_flows else None
        result = nc.estimate_demands(
            *inputs.read_with_topology(), method=method, measured_flows=measured, windows=windows
        )
    output.deliver(result.with_exports(export, time) if export else result, "demands")
