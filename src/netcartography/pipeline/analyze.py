"""The main job: check the data, find the incidents, fill the gaps, estimate the traffic matrix, draw the report."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from netcartography.analysis.check import Checked, check_observations
from netcartography.analysis.delays.mapping import DelayMap, delays_from_rounds
from netcartography.analysis.delays.rounds import Rounds, gather_rounds
from netcartography.analysis.demands import Demands, demands_from_observations
from netcartography.analysis.detect import detect_observations
from netcartography.analysis.faults import Faults, find_faults, with_reported_misreads
from netcartography.analysis.fill import FilledLoads, fill_observations
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Loads, Observations, observe
from netcartography.analysis.result import Result
from netcartography.analysis.tracking import WARM_UP
from netcartography.analysis.windows import Sweep
from netcartography.distributed.options import USUAL_WINDOWS, Windows
from netcartography.io.output import Outputs
from netcartography.methods.delays.routes import ALL_UP, Down
from netcartography.network.topology import Topology
from netcartography.report.traffic import traffic_report
from netcartography.report.verdict import Verdict, reach_verdict
from netcartography.simulation.comparison import Comparison

Stage = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Result):
    """`checked`, `detection`, `filled` and `estimated` are the results of the four jobs; `findings` are all of theirs.

    `delay_map` is set where there were probes. `comparison` is set where the data was simulated, and the report
    then says so.
    """

    tables = "incidents", "loads", "demands"
    observations: Observations
    faults: Faults
    checked: Checked
    detection: Detection
    filled: FilledLoads
    estimated: Demands
    delay_map: DelayMap | None = None
    comparison: Comparison | None = None

    @property
    def incidents(self) -> pd.DataFrame:
        return self.detection.incidents

    @property
    def loads(self) -> pd.DataFrame:
        return self.filled.loads

    @property
    def demands(self) -> pd.DataFrame:
        return self.estimated.demands

    @cached_property
    def verdict(self) -> Verdict:
        return reach_verdict(self.observations, self.detection.found, self.findings)

    @cached_property
    def report(self) -> str:
        """The text of report.html."""
        results = self.detection, self.filled, self.estimated
        extras = self.comparison, self.delay_map
        return traffic_report(self.observations, self.faults, *results, self.findings, self.verdict, *extras)

    @property
    def _parts(self) -> tuple[Result, ...]:
        delays = [self.delay_map] if self.delay_map else []
        return replace(self.checked, findings=self.findings), self.detection, self.filled, self.estimated, *delays

    def outputs(self) -> Outputs:
        tables = {name: table for part in self._parts for name, table in part.outputs().items()}
        return {"report.html": self.report, **tables}

    def summary(self) -> dict[str, object]:
        figures = {name: figure for part in self._parts for name, figure in part.summary().items()}
        verdict = self.verdict
        return {"status": verdict.tone, "headline": verdict.headline, "warnings": list(verdict.warnings), **figures}

    def describe(self) -> list[str]:
        alarm = [f"{self.verdict.headline}."] * (self.verdict.tone == "alarm")
        return [*alarm, *self.verdict.warnings, *(line for part in self._parts[1:] for line in part.describe())]


def analyze(
    loads: Loads,
    topology: Topology,
    probes: pd.DataFrame | None = None,
    *,
    windows: Windows = USUAL_WINDOWS,
    stage: Stage = nullcontext,
    **detection_options: Any,
) -> Analysis:
    """Run `check`, `detect`, `fill` and `estimate_demands` on one reading of the data, and map any `probes`.

    `detection_options` are those of `detect`. Each step runs inside `with stage(name)`, which can show progress.
    """
    with stage("Checking the data"):
        observations = observe(loads, topology, least_samples=WARM_UP + 1)
        checked = check_observations(observations)
        rounds = None if probes is None else gather_rounds(probes, topology)
    with Sweep(observations, windows) as sweep:
        with stage("Looking for incidents"):
            faults = find_faults(observations)
            detection = detect_observations(observations, sweep, faults, **detection_options)
        with stage("Filling the gaps"):
            # The map should show what a link carried, and not what its counter misread.
            faults = with_reported_misreads(faults, observations, detection.found)
            filled = fill_observations(observations, faults, sweep)
        with stage("Estimating the traffic matrix"):
            estimated = demands_from_observations(observations, faults, sweep, filled)
    delay_map = None
    if rounds:
        with stage("Mapping delays"):
            delay_map = delays_from_rounds(rounds, down=_links_down(rounds, observations, faults))
    parts = checked, detection, filled, estimated, *([delay_map] if delay_map else [])
    return Analysis(
        observations=observations,
        faults=faults,
        checked=checked,
        detection=detection,
        filled=filled,
        estimated=estimated,
        delay_map=delay_map,
        findings=tuple(dict.fromkeys(finding for part in parts for finding in part.findings)),
        sources=(*observations.sources, *(rounds.sources if rounds else ())),
    )


def _links_down(rounds: Rounds, observations: Observations, faults: Faults) -> list[Down]:
    """The links that the counters show to be down at each time of the probes."""
    down = [routing.down for rows, routing in faults.spans for _ in range(rows.start, rows.stop)]
    samples = ((rounds.time - observations.time[0]).total_seconds() // observations.step_seconds).astype(int)
    return [down[sample] if 0 <= sample < len(down) else ALL_UP for sample in samples]
