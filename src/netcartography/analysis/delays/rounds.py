"""Probes laid out by time and path, with what they show of the probers' own faults."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

from netcartography.analysis.delays.paths import Paths
from netcartography.findings import Finding
from netcartography.io.in_memory import Tabular
from netcartography.io.probes import read_probes
from netcartography.methods.delays.probe_log import ProbeLog, group_medians, group_quantiles
from netcartography.network import limits
from netcartography.network.grid import USUAL_STEPS
from netcartography.network.series import SECOND
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import counted, format_duration, some_names

MOST_CELLS, MOST_TIMES = 30_000_000, 100_000
SMALL_MAP, FEWEST_IN_A_ROUND = 2_000_000, 5  # cells; probes
SILENT = 3  # losses in a row


@dataclass(frozen=True, eq=False)
class Rounds:
    """`log` holds the answered probes, with a step for each of `time`; `lost` holds the cells in which none was.

    `sent` and `answered` count probes before those of one cell were merged into their median.
    """

    paths: Paths
    time: pd.DatetimeIndex
    log: ProbeLog
    lost: ProbeLog
    sent: int
    answered: int
    findings: tuple[Finding, ...]
    sources: tuple[Path, ...]


def gather_rounds(probes: Tabular, topology: Topology | None, round_trip: bool = False) -> Rounds:
    probes = read_probes(probes, topology, round_trip=round_trip)
    attrs, round_trip = probes.attrs, probes.attrs["round_trip"]
    senders, targets = (list(probes[end].unique()) for end in ("source", "target"))
    paths = Paths.through(topology, round_trip) if topology else Paths.between(senders, targets, round_trip)
    path, moment = paths.numbers(probes.source, probes.target), probes.time.array.asi8
    findings = [*(topology.findings if topology else ()), *(Finding(*stored) for stored in attrs["findings"])]
    if step := attrs["step_us"] or _own_step(moment, path, len(paths), attrs["polled"]):
        moment = moment // step * step
        if not attrs["step_us"]:
            message = f"The probes come at scattered times, and were gathered every {format_duration(step / SECOND)}."
            findings.append(Finding("note", "probes_gathered", "", f"{message} --step sets another interval."))
    moments, number = np.unique(moment, return_inverse=True)
    mend = "Take a shorter period with --since, or a longer --step."
    limits.refuse_above(MOST_TIMES, len(moments), "probe times", mend)
    limits.refuse_above(MOST_CELLS, len(moments) * len(paths), "delays (times by pairs)", mend)
    delay = probes.delay_ms.to_numpy()
    cells = merged((moments - moments[0]) / SECOND, len(paths), number, path, delay)
    log, lost = cells.only(~np.isnan(cells.delay)), cells.only(np.isnan(cells.delay))
    findings += _losses(paths, log, lost, delay)
    time = pd.DatetimeIndex(moments.view("datetime64[us]"), tz="UTC", name="time")
    sources = (*(topology.sources if topology else ()), *map(Path, attrs["sources"]))
    return Rounds(paths, time, log, lost, len(delay), int(np.isfinite(delay).sum()), tuple(findings), sources)


def merged(clock: Floats, paths: int, step: Ints, path: Ints, delay: Floats) -> ProbeLog:
    """The median of the answered probes in each cell, or NaN if all were lost."""
    cells, cell = np.unique(step * paths + path, return_inverse=True)
    answered = ~np.isnan(delay)
    return ProbeLog(
        clock, paths, cells // paths, cells % paths, group_medians(cell[answered], delay[answered], len(cells))
    )


def _own_step(moment: Ints, path: Ints, paths: int, polled: bool) -> int | None:
    """Probes keep their times, unless each path has its own timer or a row for each time would make the map huge."""
    times = len(np.unique(moment))
    scattered = times * paths > SMALL_MAP and len(moment) < FEWEST_IN_A_ROUND * times
    if not (polled or scattered or times * paths > MOST_CELLS or times > MOST_TIMES):
        return None
    order = np.argsort(path, kind="stable")
    waits = np.diff(moment[order])[np.diff(path[order]) == 0]
    waits = waits[waits > 0]
    wait = float(np.median(waits) if len(waits) else np.ptp(moment) + SECOND)
    regular = np.count_nonzero(np.abs(waits / wait - 1) < 0.2) > 0.6 * len(waits)
    if not (polled or scattered or regular):
        return None
    # Paths that are probed at random are looked at several times between one probe and the next.
    wait /= 1 if regular or polled else 8
    steps = np.append(USUAL_STEPS, 240 * SECOND)  # RIPE Atlas's usual interval
    step = int(steps[np.abs(np.log(steps / wait)).argmin()])
    return step if len(np.unique(moment // step)) < times else None


def _losses(paths: Paths, log: ProbeLog, lost: ProbeLog, delays: Floats) -> list[Finding]:
    if not (count := int(np.isnan(delays).sum())):
        return []
    message = f"{count:,} of {counted(len(delays), 'probe')} {'was' if count == 1 else 'were'} lost."
    findings = [Finding("note", "probes_lost", "", message)]
    last = np.full(len(paths), -1)
    last[log.path] = log.step
    since = np.bincount(lost.path[lost.step > last[lost.path]], minlength=len(paths))
    if len(silent := np.flatnonzero(since >= SILENT)):
        message = (
            f"The last {SILENT} or more probes were lost on {some_names(map(paths.name, silent.tolist()))}. "
            "The delay shown there is an estimate, and the path may be down."
        )
        findings.append(Finding("warning", "paths_silent", "", message))
    return findings


def clock_errors(rounds: Rounds) -> tuple[Rounds, Floats]:
    """Negative one-way delays show that the clocks disagree. Returns the probes with that taken out, as well as the
    two directions of a pair allow, and what was taken from each path. Round trips are unchanged by it.
    """
    paths, log = rounds.paths, rounds.log
    if log.delay.min() >= 0:
        return rounds, np.zeros(len(paths))
    least = group_quantiles(log.path, log.delay, len(paths), 0)[0]
    skew = (least - np.append(least, np.nan)[paths.reverse]) / 2
    skew = np.where(np.isnan(skew) & (least < 0), least - np.median(np.abs(log.delay)), skew)
    ends = sparse.csr_array((np.tile([-1.0, 1], len(paths)), paths.pairs.ravel(), 2 * np.arange(len(paths) + 1)))
    known = np.flatnonzero(~np.isnan(skew))
    errors, worst = ends @ lsqr(ends[known], skew[known])[0], int(np.nanargmin(least))
    message = (
        f"The hosts' clocks disagree: {paths.name(worst)} has a one-way delay of {least[worst]:g} ms. One-way delays "
        "are shown as the clocks read them; the sum of a pair's two directions, its round trip, is sound."
    )
    findings = (*rounds.findings, Finding("warning", "clock_offset", paths.name(worst), message))
    return replace(rounds, log=replace(log, delay=log.delay - errors[log.path]), findings=findings), errors
