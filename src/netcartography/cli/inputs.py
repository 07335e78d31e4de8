"""The options that say where the topology and the loads are, and how to read them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from netcartography.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from netcartography.network.topology import Topology


@Parameter(name="*", group="Input")
@dataclass(frozen=True, kw_only=True)
class Inputs:
    loads: str
    """Link loads."""
    topology: Path | None = None
    """Routers and links."""
    routes: Path | None = None
    """Explicit paths, for the flows that do not follow shortest paths."""

    def read(self) -> tuple[pd.DataFrame, Topology | None]:
        import netcartography as nc

        topology = nc.read_topology(self.topology, routes=self.routes) if self.topology else None
        return nc.read_loads(self.loads, topology), topology

    def read_with_topology(self) -> tuple[pd.DataFrame, Topology]:
        if self.topology is None:
            raise InputError("This command needs a topology. Give one with --topology FILE.")
        loads, topology = self.read()
        assert topology is not None
        return loads, topology
