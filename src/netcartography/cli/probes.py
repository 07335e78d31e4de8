"""`netcarto probes`."""

from pathlib import Path
from typing import Literal

from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.probe_inputs import DEFAULT_READING, ProbeReading


def probes(
    *,
    topology: Path,
    budget: int,
    probes: str | None = None,
    routes: Path | None = None,
    per_router: int | None = None,
    rounds: int = 1,
    method: Literal["variance", "determinant"] = "variance",
    targets: bool = False,
    addresses: Path | None = None,
    reading: ProbeReading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Choose the paths to probe next, and give the error to expect for each budget.

    Parameters
    ----------
    topology
        Routers and links, as CSV, GraphML, GML or SNDlib.
    budget
        The number of paths to probe in a round.
    probes
        Past probes, as for `delays`. With them the plan favours what is restless or unseen, and errors are in ms.
    routes
        Explicit paths, for the pairs that do not follow shortest paths.
    per_router
        The most probes that one router may send in a round.
    rounds
        Plan this many rounds, each of which makes up for those before it.
    method
        Lower the paths' total error variance or, as published, the determinant of its covariance.
    targets
        Also write Prometheus target files for blackbox_exporter.
    addresses
        For those files, a table of router, address and optionally exporter. Default: routers' names are host names.
    """
    import netcartography as nc

    with working("Planning"):
        network = nc.read_topology(topology, routes=routes, decimal=reading.values.decimal)
        plan = nc.plan_probes(
            network,
            budget,
            reading.read(probes, network) if probes else None,
            per_router=per_router,
            rounds=rounds,
            round_trip=reading.delays.round_trip,
            method=method,
            targets=targets,
            addresses=addresses,
        )
    output.deliver(plan)
