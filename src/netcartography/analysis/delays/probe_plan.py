"""Which paths to probe next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from netcartography.analysis.delays.paths import Paths
from netcartography.analysis.delays.rounds import clock_errors, gather_rounds
from netcartography.analysis.result import Result
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.in_memory import Tabular
from netcartography.io.output import Outputs
from netcartography.io.probe_names import require_topology
from netcartography.io.probe_targets import read_addresses, target_file
from netcartography.methods.delays.link_tracker import LinkTracker
from netcartography.methods.delays.planning import (
    ASSUMED_NOISE,
    Budget,
    Choice,
    Criterion,
    before_any_probe,
    plan_rounds,
)
from netcartography.network import limits
from netcartography.network.topology import Topology
from netcartography.numerics.validation import require_count
from netcartography.units import counted

MOST_PLANNED, MOST_ROUNDS = 20_000, 1_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProbePlan(Result):
    """`plan` lists each round's probes, the most useful first, so its first k rows are the plan for a budget of k.

    `error_share` is the error that is then expected, as a share of that with no probe in the round.
    `expected_error_ms` is its root mean square over all the paths, and needs a history of probes.
    """

    tables = ("plan",)

    plan: pd.DataFrame
    paths: int
    target_files: dict[str, str] = field(default_factory=dict)

    def outputs(self) -> Outputs:
        return {"plan": self.plan, **self.target_files}

    @property
    def _first(self) -> pd.DataFrame:
        return self.plan[self.plan["round"] == 1]

    def summary(self) -> dict[str, object]:
        last = self._first.iloc[-1]
        return {
            "paths": self.paths,
            "probes": len(self._first),
            "rounds": int(self.plan["round"].max()),
            "error_share": float(last.error_share),
            "expected_error_ms": None if np.isnan(last.expected_error_ms) else float(last.expected_error_ms),
        }

    def describe(self) -> list[str]:
        first, rounds = self._first, int(self.plan["round"].max())
        lines = [
            f"Planned {counted(len(first), 'probe')} among {counted(self.paths, 'path')}"
            + f", in each of {rounds} rounds" * (rounds > 1)
            + "."
        ]
        for row in first.iloc[np.unique(np.ceil(len(first) * np.arange(1, 5) / 4).astype(int)) - 1].itertuples():
            size = "" if np.isnan(row.expected_error_ms) else f"{row.expected_error_ms:.3g} ms, "
            lines.append(f"  With {row.rank}, the expected error is {size}{row.error_share:.0%} of that with none.")
        return lines


def plan_probes(
    topology: Topology,
    budget: int,
    probes: Tabular | None = None,
    *,
    per_router: int | None = None,
    rounds: int = 1,
    round_trip: bool = False,
    method: Criterion = "variance",
    targets: bool = False,
    addresses: str | PathLike[str] | None = None,
) -> ProbePlan:
    """Choose `budget` paths, of which each router sends `per_router` at most, for each of the next `rounds`.

    With past `probes`, the plan favours what is restless or has not been seen. `targets` adds Prometheus target files,
    whose pings are round trips; `addresses` is a table of `router`, `address` and optionally `exporter` for them.
    """
    require_topology(topology)
    targets = targets or addresses is not None
    known = read_addresses(Path(addresses), topology) if addresses else {}
    tracker, findings, sources = None, topology.findings, topology.sources
    if probes is None:
        paths = Paths.through(topology, round_trip or targets)
    else:
        history = clock_errors(gather_rounds(probes, topology, round_trip))[0]
        paths, findings, sources = history.paths, history.findings, history.sources
        assert paths.routes
        (tracker := LinkTracker(paths.routes)).catch_up(history.log)
    plan = plan_table(paths, *planned(paths, tracker, budget, per_router, rounds, method))
    if (count := int((plan["round"] == 1).sum())) < budget:
        limit = "--per-router allows no more" if per_router else "there are no more paths"
        findings += (Finding("note", "budget_unspent", "", f"The plan has {counted(count, 'probe')}, as {limit}."),)
    files = {
        "targets.json" if rounds == 1 else f"targets-{number}.json": target_file(
            zip(rows.source, rows.target, strict=True), known
        )
        for number, rows in (plan.groupby("round") if targets else ())
    }
    sources += (Path(addresses),) if addresses else ()
    return ProbePlan(plan=plan, paths=len(paths), target_files=files, findings=findings, sources=sources)


def planned(
    paths: Paths,
    tracker: LinkTracker | None,
    budget: int,
    per_router: int | None,
    rounds: int = 1,
    method: Criterion = "variance",
) -> tuple[list[Choice], bool]:
    """Each round's choice, and whether its errors are in ms."""
    require_count(budget=budget or 0, per_router=per_router, rounds=rounds or 0)
    if method not in get_args(Criterion):
        raise InputError(f"{method!r} is not a method of planning. Give variance or determinant.")
    limits.refuse_above(MOST_ROUNDS, rounds, "rounds", "Plan fewer, and repeat them.")
    limits.refuse_above(MOST_PLANNED, min(budget, len(paths)) * rounds, "planned probes", "Plan fewer.")
    assert paths.routes
    if learned := bool(tracker and tracker.model):
        assert tracker and tracker.model
        matrix, (level, step), noise = (
            paths.routes.without(tracker.down),
            tracker.foresee(rounds > 1),
            tracker.model.noise,
        )
    else:
        matrix, (level, step), noise = paths.routes.matrix, before_any_probe(paths.routes.links), ASSUMED_NOISE
    choices = plan_rounds(matrix, level, step, noise, Budget(budget, paths.pairs[:, 0], per_router), method)
    return list(islice(choices, rounds)), learned


def plan_table(paths: Paths, choices: Sequence[Choice], in_ms: bool) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {
                "round": number,
                "rank": np.arange(1, len(choice.paths) + 1),
                **{end: names.astype(str) for end, names in paths.ends(choice.paths).items()},
                "error_share": (choice.error[1:] / choice.error[0]).round(5),
                "expected_error_ms": choice.error[1:].round(5) if in_ms else np.nan,
            }
        )
        for number, choice in enumerate(choices, 1)
    ]
    return pd.concat(tables, ignore_index=True)
