"""`netcarto analyze`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from netcartography.cli.detect import DEFAULT_DETECTION, DetectionOptions
from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.probe_inputs import DEFAULT_DELAYS, DELAYS
from netcartography.cli.windows import DEFAULT_WINDOWS, WindowOptions
from netcartography.errors import InputError
from netcartography.io.probe_options import DelayOptions

if TYPE_CHECKING:
    from netcartography.analysis.result import Result


def analyze(
    *,
    inputs: Inputs,
    probes: str | None = None,
    options: DetectionOptions = DEFAULT_DETECTION,
    delays: Annotated[DelayOptions, DELAYS] = DEFAULT_DELAYS,
    spread: WindowOptions = DEFAULT_WINDOWS,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Check the data, find incidents, fill the gaps, estimate the traffic matrix, and draw report.html.

    Parameters
    ----------
    probes
        Also map the delays, from a CSV or Parquet file, RIPE Atlas ping results, or the URL of a Prometheus server.
    """
    import netcartography as nc
    from netcartography.distributed.mpi import mpi_ranks

    if probes and "://" in probes and "://" in inputs.loads and probes.split("/")[:3] != inputs.loads.split("/")[:3]:
        cause = "--loads and --probes are different servers, and one would be sent the other's credentials."
        raise InputError(f"{cause} Map the delays apart, with `netcarto delays`.")
    output.spare(inputs.loads, "loads", "rates")
    windows = spread.of("analyze", output)
    with mpi_ranks() as ranks:
        with working("Reading"):
            loads, topology = inputs.read_with_topology()
            shared = {**asdict(inputs.values), **asdict(inputs.sources), **asdict(delays)}
            table = nc.read_probes(probes, topology, **shared) if probes else None
        result = nc.analyze(loads, topology, table, windows=windows, stage=working, ranks=ranks, **asdict(options))
    deliver_with_report(result, output, "analyze")


def deliver_with_report(result: Result, output: Output, command: str | None = None) -> None:
    output.deliver(result, command)
    if not output.json:
        print(f"Open {(output.out / 'report.html').resolve().as_uri()}")
