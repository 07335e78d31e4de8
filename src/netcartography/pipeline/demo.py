"""The main job on a simulated week, with what it found beside what was planted."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, replace

from netcartography.analysis.result import Result
from netcartography.io.output import Outputs
from netcartography.io.topology_csv import topology_table
from netcartography.network.topology import Topology
from netcartography.pipeline.analyze import Analysis, Stage, analyze
from netcartography.simulation.abilene import abilene
from netcartography.simulation.comparison import BURST, Comparison, compare_with_planted
from netcartography.simulation.simulate import Simulation, simulate
from netcartography.units import format_rate


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Demo(Result):
    topology: Topology
    simulation: Simulation
    analysis: Analysis
    comparison: Comparison

    def outputs(self) -> Outputs:
        return {
            **self.analysis.outputs(),
            "comparison": self.comparison.table,
            "inputs/topology": topology_table(self.topology),
            "inputs/loads": self.simulation.loads,
            "inputs/planted": self.simulation.planted,
        }

    def summary(self) -> dict[str, object]:
        return {"simulated": True, "outcomes": self.comparison.counts, **self.analysis.summary()}

    def describe(self) -> list[str]:
        rows: list[tuple[str, ...]] = [("Outcome", "Start (UTC)", "Kind", "Where", "Planted", "Reported")]
        for row in self.comparison.table[self.comparison.table["outcome"] != BURST].itertuples():
            sizes = (_size(bps, row.kind) for bps in (row.planted_bps, row.found_bps))
            rows.append((row.outcome, f"{row.start:%a %H:%M}", row.kind, row.subject, *sizes))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        opening = "This data is simulated, on the shape of the Abilene backbone."
        return [opening, *self.simulation.describe(), "", *table, "", self.comparison.sentence]


def _size(bps: float, kind: str) -> str:
    sign = "" if kind == "link_down" else "+" if bps > 0 else "-"
    return "" if math.isnan(bps) else sign + format_rate(abs(bps))


def run_demo(*, seed: int = 0, stage: Stage = nullcontext) -> Demo:
    """The analysis sees the topology and the polled loads, and nothing of what was planted."""
    topology = abilene()
    with stage("Simulating a week"):
        simulation = simulate(topology, seed=seed, incidents_per_day=2)
    analysis = analyze(simulation.loads, topology, stage=stage)
    comparison = compare_with_planted(analysis.incidents, simulation)
    return Demo(
        topology=topology,
        simulation=simulation,
        analysis=replace(analysis, comparison=comparison),
        comparison=comparison,
        findings=analysis.findings,
    )
