"""What is wrong with the data or the topology."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import get_args

import numpy as np
import pandas as pd

from netcartography.analysis.counter_checks import capacity_findings, gap_findings, lasting_samples
from netcartography.analysis.observations import Loads, Observations, observe
from netcartography.analysis.result import Result
from netcartography.analysis.stuck_checks import StuckCounters
from netcartography.analysis.topology_checks import describe_mistake, routing_findings
from netcartography.findings import Finding, Severity
from netcartography.io.output import Outputs
from netcartography.io.topology_csv import topology_table
from netcartography.network.balance import Balance
from netcartography.network.draft import draft_topology
from netcartography.network.dropped import REASONS, Dropped
from netcartography.network.mistakes import find_mistakes, opposites
from netcartography.network.series import port_in_label
from netcartography.network.topology import Topology
from netcartography.units import counted, format_duration

SEVERITIES = get_args(Severity)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Checked(Result):
    """`rates` are cleaned but not filled. `dropped` has a row for each run of samples that was not used.

    `tested_routers` counts those at which conservation could be tested, of all `routers`. `draft` is a topology
    made from the counters, when none was given.
    """

    tables = "rates", "dropped"
    rates: pd.DataFrame
    dropped: pd.DataFrame
    unit: str = "bit/s"
    routers: int = 0
    tested_routers: int = 0
    draft: Topology | None = None

    def outputs(self) -> Outputs:
        findings = pd.DataFrame(map(asdict, self.findings), columns=list(Finding.__annotations__), dtype=str)
        tables = {"findings": findings, "rates": self.rates, "dropped": self.dropped}
        if self.draft:
            # Counters do not show IGP weights, so the column is left for the operator to fill.
            tables["draft_topology"] = topology_table(self.draft).assign(weight=np.nan)
        return tables

    def summary(self) -> dict[str, object]:
        return {
            "counters": self.rates.shape[1],
            "samples": len(self.rates),
            "unit": self.unit,
            "missing_share": float(np.isnan(self.rates.to_numpy()).mean()),
            "dropped_samples": int(self.dropped.samples.sum()),
            "routers_tested_for_conservation": self.tested_routers,
            "findings_by_severity": Counter(finding.severity for finding in self.findings),
        }

    def describe(self) -> list[str]:
        time, counts = self.rates.index, Counter(finding.severity for finding in self.findings)
        step = f" of {format_duration((time[1] - time[0]).total_seconds())}" if len(time) > 1 else ""
        verdict = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])
        lines = [
            f"Checked {counted(self.rates.shape[1], 'counter')} over {counted(len(time), 'sample')}{step}, "
            f"{np.isnan(self.rates.to_numpy()).mean():.1%} missing: {verdict or 'nothing found'}."
        ]
        if self.tested_routers < self.routers:
            lines.append(
                f"Conservation was tested at {self.tested_routers} of {counted(self.routers, 'router')}; "
                "it needs all of a router's link and edge counters, in bit/s."
            )
        return lines


def check(loads: Loads, topology: Topology | None = None) -> Checked:
    """Look for lasting faults in the counters and the topology. With no topology, draft one where ports match."""
    return check_observations(observe(loads, topology, least_samples=0, allow_percent=True))


def check_observations(observations: Observations) -> Checked:
    topology, counters = observations.topology, observations.counters
    findings = [*observations.findings, *gap_findings(observations), *capacity_findings(observations)]
    opposite = opposites(topology, counters) if topology else {}
    balance = draft = None
    if topology and observations.unit != "percent":
        balance = Balance(topology, counters, observations.values, 2 * lasting_samples(observations))
    stuck = StuckCounters(observations, balance, opposite)
    mistakes = stuck.account_for(find_mistakes(balance, opposite)) if balance else []
    findings += stuck.findings
    if topology:
        findings += [describe_mistake(mistake, observations, topology) for mistake in mistakes]
        findings += routing_findings(observations, topology)
    else:
        ports = zip(map(port_in_label, counters), observations.values.T, strict=True)
        if draft := draft_topology({port: rates for port, rates in ports if port}):
            size = f"{counted(len(draft.nodes), 'router')} and {counted(len(draft.circuits), 'link')}"
            message = (
                f"Drafted a topology of {size} from ports whose traffic matches. "
                "Review draft_topology, add the IGP weights, and give it as --topology."
            )
            findings += [Finding("note", "draft", "", message), *draft.findings]
    return Checked(
        findings=tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))),
        sources=observations.sources,
        rates=observations.table(observations.values),
        dropped=_dropped_table(observations.dropped),
        unit=observations.unit,
        routers=len(topology.nodes) if topology else 0,
        tested_routers=int(balance.whole.sum()) if balance else 0,
        draft=draft,
    )


def _dropped_table(dropped: Sequence[Dropped]) -> pd.DataFrame:
    table = pd.DataFrame(dropped, columns=Dropped._fields).astype({"counter": str, "samples": int, "reason": str})
    for column in ("start", "end"):
        table[column] = pd.to_datetime(table[column].astype(np.int64), unit="us", utc=True)
    return table.assign(explanation=table.reason.map(REASONS).astype(str)).sort_values(
        ["start", "counter"], ignore_index=True
    )
