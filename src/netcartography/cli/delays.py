"""`netcarto delays`."""

from pathlib import Path
from typing import Literal

from netcartography.cli.analyze import deliver_with_report
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working
from netcartography.cli.probe_inputs import DEFAULT_READING, ProbeReading
from netcartography.errors import InputError


def delays(
    *,
    probes: str,
    topology: Path | None = None,
    routes: Path | None = None,
    online: bool = False,
    method: Literal["adaptive", "kalman", "last", "kriging", "wavelets"] = "adaptive",
    reading: ProbeReading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Estimate every path's delay from probes on a few, and name the links where it rose.

    Parameters
    ----------
    probes
        A CSV or Parquet file, RIPE Atlas ping results, or the URL of a Prometheus that scrapes blackbox_exporter.
    topology
        Routers and links. Without it, the hosts are taken as a mesh with unknown routes.
    routes
        Explicit paths, for the pairs that do not follow shortest paths.
    online
        Estimate each time from the past alone, as a live tracker would.
    method
        The default, the kriged Kalman filter as published, the last value, static kriging, or diffusion wavelets.
    """
    import netcartography as nc

    if routes and not topology:
        raise InputError("--routes needs a topology. Give one with --topology FILE.")
    with working("Reading"):
        network = nc.read_topology(topology, routes=routes, decimal=reading.values.decimal) if topology else None
        table = reading.read(probes, network)
    with working("Mapping delays"):
        result = nc.map_delays(table, network, method=method, online=online)
    deliver_with_report(result, output)
