"""The delay map with its report."""

from dataclasses import dataclass, fields
from functools import cached_property

from netcartography.analysis.delays.mapping import DelayMap, Method, delays_from_rounds
from netcartography.analysis.delays.rounds import gather_rounds
from netcartography.io.in_memory import Tabular
from netcartography.io.output import Outputs
from netcartography.network.topology import Topology
from netcartography.report.delays import delay_report


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReportedDelays(DelayMap):
    @cached_property
    def report(self) -> str:
        """The text of report.html."""
        return delay_report(self)

    def outputs(self) -> Outputs:
        return {"report.html": self.report, **super().outputs()}


def map_delays(
    probes: Tabular,
    topology: Topology | None = None,
    *,
    method: Method = "adaptive",
    online: bool = False,
    round_trip: bool = False,
) -> ReportedDelays:
    """Estimate every pair's delay at each time of `probes`, which is anything that `read_probes` takes.

    With a topology, the result also names the `slow_links`. With `online`, each estimate uses only the past.
    """
    found = delays_from_rounds(gather_rounds(probes, topology, round_trip), method, online)
    return ReportedDelays(**{field.name: getattr(found, field.name) for field in fields(found)})
