"""Reading a topology, whatever its format."""

from os import PathLike
from pathlib import Path

from netcartography.io.topology_csv import read_topology_csv
from netcartography.network.topology import Topology


def read_topology(path: str | PathLike[str], *, routes: str | PathLike[str] | None = None) -> Topology:
    return read_topology_csv(Path(path))
