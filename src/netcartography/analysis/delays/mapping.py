"""Every path's delay from probes on a few of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, get_args

import numpy as np
import pandas as pd

from netcartography.analysis.delays.events import DelayEvent, events_table, find_events
from netcartography.analysis.delays.paths import Paths
from netcartography.analysis.delays.rounds import Rounds, clock_errors
from netcartography.analysis.result import Result
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.output import Outputs
from netcartography.methods.delays import baselines
from netcartography.methods.delays.link_tracker import LinkTracker
from netcartography.methods.delays.mesh import smooth_mesh
from netcartography.methods.delays.mesh_features import Mesh
from netcartography.methods.delays.mesh_tracker import MeshTracker
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.methods.delays.routed import LinkMap, smooth_delays
from netcartography.methods.delays.routes import Down
from netcartography.network import limits
from netcartography.units import counted, some_names

Method = Literal["adaptive", "kalman", "last", "kriging", "wavelets"]
MOST_WAVELET_PATHS, MOST_LINK_CELLS = 2_000, 10_000_000
DECIMALS = 4
EVENTS_SHOWN = 5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DelayMap(Result):
    """`estimate` has a row per time and a column per path. `links` is set where the method knows the links' delays."""

    tables = ("delays", "slow_links")

    rounds: Rounds
    estimate: Estimate
    links: LinkMap | None
    events: tuple[DelayEvent, ...]
    method: Method
    online: bool

    @cached_property
    def delays(self) -> pd.DataFrame:
        """A row for each time and pair: `delay_ms`, its 90% range, and whether it was `measured`."""
        return delay_table(self.rounds.paths, self.rounds.time, self.estimate, self.rounds.log)

    @cached_property
    def slow_links(self) -> pd.DataFrame:
        return events_table(self.events, self.rounds.time)

    @property
    def kind(self) -> str:
        return "round-trip" if self.rounds.paths.round_trip else "one-way"

    def outputs(self) -> Outputs:
        return {"delays": self.delays, **({"slow_links": self.slow_links} if self.links else {})}

    def summary(self) -> dict[str, object]:
        rounds = self.rounds
        return {
            "delay_method": self.method,
            "round_trip": rounds.paths.round_trip,
            "paths": len(rounds.paths),
            "probe_times": len(rounds.time),
            "probes": rounds.sent,
            "probes_lost": rounds.sent - rounds.answered,
            "probes_wild": int(self.links.wild.sum()) if self.links else None,
            "share_probed": len(rounds.log) / self.estimate.delay.size,
            "median_delay_ms": float(np.nanmedian(self.estimate.delay)),
            "slow_links": [event.headline for event in self.events],
        }

    def describe(self) -> list[str]:
        rounds, share = self.rounds, len(self.rounds.log) / self.estimate.delay.size
        lines = [
            f"Mapped the {self.kind} delay of {counted(len(rounds.paths), 'path')} at "
            f"{counted(len(rounds.time), 'time')} from {counted(rounds.answered, 'probe')}; {share:.1%} is measured."
        ]
        for event in self.events[:EVENTS_SHOWN]:
            first, last = rounds.time[[event.steps[0], event.steps[-1]]]
            lines.append(f"  {first:%Y-%m-%d %H:%M} to {last:%m-%d %H:%M}  {event.headline}")
        if len(self.events) > EVENTS_SHOWN:
            lines.append(f"  ... and {len(self.events) - EVENTS_SHOWN} more in the table of slow links")
        return lines + ["No link that the probes cross was unusually slow."] * bool(self.links and not self.events)


def delay_table(paths: Paths, time: pd.DatetimeIndex, estimate: Estimate, log: ProbeLog) -> pd.DataFrame:
    measured = np.zeros((len(time), len(paths)), bool)
    measured[log.step, log.path] = True
    values = {"delay_ms": estimate.delay, "low_ms": estimate.low, "high_ms": estimate.high, "measured": measured}
    ends = paths.ends(np.tile(np.arange(len(paths)), len(time)))
    columns = {"time": time.repeat(len(paths)), **ends, **{name: part.ravel() for name, part in values.items()}}
    return pd.DataFrame(columns, copy=False)


def with_probes(estimate: Estimate, log: ProbeLog) -> Estimate:
    """Round the estimates, in place, and put each probe in its cell as it was measured."""
    for part in vars(estimate).values():
        part.round(DECIMALS, out=part)
        part[log.step, log.path] = log.delay
    return estimate


def check_method(method: str, routed: bool, allowed: Sequence[str] = get_args(Method)) -> None:
    if method not in allowed:
        raise InputError(f"method is {method!r}. Give one of {', '.join(allowed)}.")
    if not routed and method not in ("adaptive", "last"):
        raise InputError(f"The method {method!r} needs the paths' links. Give --topology, or leave out --method.")


def new_tracker(paths: Paths, method: Method) -> LinkTracker | MeshTracker:
    if paths.routes:
        return LinkTracker(paths.routes, published=method == "kalman")
    return MeshTracker(Mesh.of(paths.pairs, paths.reverse))


def delays_from_rounds(
    rounds: Rounds, method: Method = "adaptive", online: bool = False, down: Sequence[Down] | None = None
) -> DelayMap:
    """`down` holds the links that are known to be down at each time."""
    check_method(method, rounds.paths.routes is not None)
    if routes := rounds.paths.routes:
        limits.refuse_above(MOST_LINK_CELLS, len(rounds.time) * routes.links, "link delays", "Give a longer --step.")
    corrected, skew = clock_errors(rounds)
    estimate, links = _estimate(corrected.paths, corrected.log, method, online, down)
    for part in vars(estimate).values():
        part += skew
    return DelayMap(
        rounds=rounds,
        estimate=with_probes(estimate, rounds.log),
        links=links,
        events=find_events(corrected, links) if links else (),
        method=method,
        online=online,
        findings=(*corrected.findings, *(_link_findings(rounds, links) if links else ())),
        sources=rounds.sources,
    )


def _estimate(
    paths: Paths, log: ProbeLog, method: Method, online: bool, down: Sequence[Down] | None
) -> tuple[Estimate, LinkMap | None]:
    if method == "last":
        return baselines.with_past_errors(log, baselines.last_value), None
    if paths.routes and method in ("kriging", "wavelets"):
        if method == "wavelets":
            limits.refuse_above(MOST_WAVELET_PATHS, len(paths), "paths", "Choose another --method.")
        baseline = baselines.static_kriging if method == "kriging" else baselines.diffusion_wavelet_delays
        return baselines.with_past_errors(log, partial(baseline, matrix=paths.routes.matrix)), None
    if online:
        return _track(new_tracker(paths, method), log)
    if paths.routes:
        return smooth_delays(log, paths.routes, down, published=method == "kalman")
    return smooth_mesh(log, Mesh.of(paths.pairs, paths.reverse)), None


def _track(tracker: LinkTracker | MeshTracker, log: ProbeLog) -> tuple[Estimate, LinkMap | None]:
    parts, delay, down = np.empty((3, log.steps, log.paths)), [], []
    wild, offset = np.zeros(len(log), bool), np.zeros(len(log))
    for step, time in enumerate(log.clock):
        now = log.at(step)
        parts[:, step] = list(vars(tracker.update(time, log.path[now], log.delay[now])).values())
        if isinstance(tracker, LinkTracker):
            delay.append(tracker.delay)
            down.append(tracker.down)
            wild[now], offset[now] = tracker.wild, tracker.strays.offset[log.path[now]]
    return Estimate(*parts), LinkMap(np.array(delay), down, wild, offset) if delay else None


def _link_findings(rounds: Rounds, links: LinkMap) -> list[Finding]:
    paths, log, findings = rounds.paths, rounds.log, []
    assert paths.routes and paths.topology
    used, seen = paths.routes.matrix.sum(axis=0) > 0, paths.routes.matrix[np.unique(log.path)].sum(axis=0) > 0
    if len(blind := np.flatnonzero(used & ~seen)):
        names = some_names(paths.topology.labels[link] for link in blind)
        message = f"No probe crosses {names}, so the delay there is a guess. `netcarto probes` plans probes that do."
        findings.append(Finding("warning", "links_unprobed", "", message))
    if len(astray := np.unique(log.path[np.abs(links.offset) > 0.1 * np.abs(log.delay)])):
        message = (
            f"The links do not explain the delay of {some_names(map(paths.name, astray))}, so "
            "each was followed on its own. Check the topology's weights, or give the true paths with --routes."
        )
        findings.append(Finding("warning", "routes_differ", "", message))
    if wild := int(links.wild.sum()):
        message = (
            f"Set aside {counted(wild, 'wild probe')} that no other bore out. The table still shows what was measured."
        )
        findings.append(Finding("note", "probes_wild", "", message))
    return findings
