"""`netcarto analyze`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from netcartography.cli.detect import DEFAULT_DETECTION, DetectionOptions
from netcartography.cli.inputs import Inputs
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working

if TYPE_CHECKING:
    from netcartography.analysis.result import Result


def analyze(*, inputs: Inputs, options: DetectionOptions = DEFAULT_DETECTION, output: Output = DEFAULT_OUTPUT) -> None:
    """Check the data, find incidents, fill the gaps, estimate the traffic matrix, and draw report.html."""
    import netcartography as nc

    with working("Reading"):
        loads, topology = inputs.read_with_topology()
    deliver_with_report(nc.analyze(loads, topology, stage=working, **asdict(options)), output)


def deliver_with_report(result: Result, output: Output) -> None:
    output.deliver(result)
    if not output.json:
        print(f"Open {(output.out / 'report.html').resolve().as_uri()}")
