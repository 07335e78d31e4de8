"""The options that say where the topology and the loads are, and how to read them."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from netcartography.errors import InputError
from netcartography.io.options import ColumnOptions, SourceOptions, ValueOptions

if TYPE_CHECKING:
    from netcartography.analysis.observations import Observations
    from netcartography.network.topology import Topology

VALUES = Parameter(name="*", group="Reading loads")
COLUMNS = Parameter(name="*", group="Unusual names")
SOURCES = Parameter(name="*", group="Prometheus and RRD")


@Parameter(name="*", group=Group("Input", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Inputs:
    loads: str
    """Link loads: a CSV or Parquet file, a folder of RRD files, or the URL of a Prometheus server."""
    topology: Path | None = None
    """Routers and links, as CSV, GraphML, GML or SNDlib."""
    routes: Path | None = None
    """Explicit paths, for the flows that do not follow shortest paths."""
    values: Annotated[ValueOptions, VALUES] = field(default_factory=ValueOptions)
    columns: Annotated[ColumnOptions, COLUMNS] = field(default_factory=ColumnOptions)
    sources: Annotated[SourceOptions, SOURCES] = field(default_factory=SourceOptions)

    def read(self) -> tuple[Observations, Topology | None]:
        import netcartography as nc
        from netcartography.analysis.observations import observe

        if self.routes and not self.topology:
            raise InputError("--routes needs a topology. Give one with --topology FILE.")
        decimal = self.values.decimal
        topology = nc.read_topology(self.topology, routes=self.routes, decimal=decimal) if self.topology else None
        options = asdict(self.values) | asdict(self.columns) | asdict(self.sources)
        loads = nc.read_loads(self.loads, topology, **options)
        return observe(loads, topology, least_samples=0, allow_percent=True), topology

    def read_with_topology(self) -> tuple[Observations, Topology]:
        if self.topology is None:
            raise InputError("This command needs a topology. Give one with --topology FILE.")
        loads, topology = self.read()
        assert topology is not None
        return loads, topology
