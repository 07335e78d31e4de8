"""The options that say how to read probes."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from netcartography.io.options import SourceOptions, ValueOptions
from netcartography.io.probe_options import DelayOptions

if TYPE_CHECKING:
    import pandas as pd

    from netcartography.network.topology import Topology

DELAYS = Parameter(name="*", group="Reading probes")
DEFAULT_DELAYS = DelayOptions()
UNUSED = Parameter(parse=False)


@dataclass(frozen=True, kw_only=True)
class _Values(ValueOptions):
    counters: Annotated[bool, UNUSED] = False
    unit: Annotated[None, UNUSED] = None
    stamped: Annotated[Any, UNUSED] = "start"
    step: Annotated[str | None, Parameter(help="Gather the probes into intervals of this length, such as 5m.")] = None
    skip_unknown: Annotated[bool, Parameter(help="Leave out the probes of routers that the topology lacks.")] = False
    time_column: Annotated[str | None, Parameter(help="The column of times.")] = None


@dataclass(frozen=True, kw_only=True)
class _Server(SourceOptions):
    selector: Annotated[None, UNUSED] = None
    rrd_ports: Annotated[None, UNUSED] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ProbeReading:
    delays: Annotated[DelayOptions, DELAYS] = DEFAULT_DELAYS
    values: Annotated[_Values, DELAYS] = field(default_factory=_Values)
    server: Annotated[_Server, Parameter(name="*", group="Prometheus")] = field(default_factory=_Server)

    def read(self, source: str, topology: Topology | None) -> pd.DataFrame:
        import netcartography as nc

        return nc.read_probes(source, topology, **asdict(self.delays), **asdict(self.values), **asdict(self.server))


DEFAULT_READING = ProbeReading()
