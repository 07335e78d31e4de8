"""Find the incidents in a table of loads, and name what is behind each."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Literal, get_args

from netcartography.analysis.detection.alerts import Alerts
from netcartography.analysis.detection.candidates import find_candidates, latest, require_history
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.runs import baseline_runs, runs_of
from netcartography.analysis.detection.triage import USUAL_PER_DAY, Triage
from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.in_network import InNetworkDetection, fit_in_network
from netcartography.analysis.incidents import Detection, Incident
from netcartography.analysis.observations import Loads, Observations, observe
from netcartography.analysis.tracking import WARM_UP, IncidentTracker
from netcartography.analysis.windows import Sweep
from netcartography.distributed.options import USUAL_WINDOWS, Windows
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.methods.in_network.messages import Ranks
from netcartography.network.topology import Topology
from netcartography.units import counted

Method = Literal["pursuit", "low-rank", "in-network", "pca", "bands"]


def detect(
    loads: Loads,
    topology: Topology,
    *,
    online: bool = False,
    method: Method = "pursuit",
    max_per_day: float = USUAL_PER_DAY,
    windows: Windows = USUAL_WINDOWS,
    ranks: Ranks | None = None,
) -> Detection:
    """`max_per_day` is how many traffic incidents a day you are willing to read. `online` uses only the past.

    `ranks`, from `distributed.mpi.mpi_ranks`, are where the in-network method runs its routers.
    """
    if method == "in-network" and (online or windows.length or windows.workers or windows.scheduler):
        raise InputError(
            "The in-network method takes the whole history at once, and spreads over processes under mpiexec. "
            "Leave out --online, --window, --workers and --scheduler."
        )
    observations = observe(loads, topology, least_samples=WARM_UP + 1)
    with Sweep(observations, windows) as sweep:
        if online and (windows.length or windows.scheduler):
            raise InputError("--online takes one sample after another. Leave out --window and --scheduler.")
        return detect_observations(
            observations, sweep, online=online, method=method, max_per_day=max_per_day, ranks=ranks
        )


def detect_observations(
    observations: Observations,
    sweep: Sweep,
    faults: Faults | None = None,
    *,
    online: bool = False,
    method: Method = "pursuit",
    max_per_day: float = USUAL_PER_DAY,
    ranks: Ranks | None = None,
) -> Detection:
    if method not in get_args(Method):
        raise InputError(f"There is no detection method {method!r}. Choose one of {', '.join(get_args(Method))}.")
    if ranks and method != "in-network":
        raise InputError("Only --method in-network runs on MPI ranks. Give it, or run without mpiexec.")
    require_history(observations)
    triage, findings = Triage(max_per_day), observations.findings
    result: Callable[..., Detection] = Detection
    if online:
        found = latest(_track(observations, triage) if method == "pursuit" else _alert(observations, method, triage))
    else:
        faults = (faults or find_faults(observations)) if method == "pursuit" else None
        if method == "in-network":
            fit, doubts = fit_in_network(observations, ranks)
            candidates = latest(runs_of(fit.sparse, observations, triage.least_size))
            result = partial(InNetworkDetection, fit=fit, ranks=ranks.size if ranks else 1)
        else:
            candidates, doubts = find_candidates(observations, faults, method, triage.least_size, sweep)
        findings = doubts + findings
        days = len(observations.time) / observations.samples_per_day
        found = [*(faults.incidents if faults else ()), *filter(None, triage.judge(candidates, days))]
        if (shut_out := len(candidates) - triage.allowance(days)) > 0:
            message = f"Left out {counted(shut_out, 'lesser incident')}. Raise --max-per-day to see them."
            findings += (Finding("note", "allowance", "", message),)
    return result(
        found=tuple(sorted(found, key=lambda incident: incident.identity)),
        observations=observations,
        findings=findings,
        sources=observations.sources,
    )


def _track(observations: Observations, triage: Triage) -> Iterator[list[Incident]]:
    time, routing = observations.time, observations.routing
    tracker = IncidentTracker(routing.topology, routing.counters, time[1] - time[0], max_per_day=triage.max_per_day)
    return map(tracker.update, observations.values, time)


def _alert(observations: Observations, method: str, triage: Triage) -> Iterator[list[Incident]]:
    alerts = Alerts(triage, Clock.of(observations.time))
    return map(alerts.update, baseline_runs(observations, method, triage.least_size, WARM_UP), count(WARM_UP))
