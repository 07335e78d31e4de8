"""Map delays as the probes arrive."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from netcartography.analysis.delays.mapping import check_method, delay_table, new_tracker, with_probes
from netcartography.analysis.delays.paths import Paths
from netcartography.analysis.delays.probe_plan import plan_table, planned
from netcartography.analysis.delays.rounds import merged
from netcartography.errors import InputError
from netcartography.methods.delays.link_tracker import LinkTracker
from netcartography.methods.delays.probe_log import Estimate
from netcartography.network.series import SECOND
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.state import StateFile, load_state, part_of, save_state, with_prefixes
from netcartography.units import counted

STATE_KIND, STATE_VERSION = "delay tracker", 1
Sample: TypeAlias = pd.DataFrame | Mapping[tuple[str, str], float]


class DelayTracker:
    """What `delays --online` runs, one round of probes at a time, in bounded memory.

    Give a `topology`, or else the `hosts` of a mesh. If its `targets` are other hosts, give those too.
    """

    def __init__(
        self,
        topology: Topology | None = None,
        *,
        hosts: Sequence[str] = (),
        targets: Sequence[str] = (),
        round_trip: bool = False,
        method: Literal["adaptive", "kalman"] = "adaptive",
    ) -> None:
        check_method(method, topology is not None, ("adaptive", "kalman"))
        hosts, targets = ([names] if isinstance(names, str) else list(map(str, names)) for names in (hosts, targets))
        if (topology is not None) == (len({*hosts, *targets}) > 1):
            raise InputError("Give the tracker either a topology, or two or more hosts.")
        self._settings: dict[str, Any] = {
            "hosts": hosts, "targets": targets, "round_trip": round_trip, "method": method,
        }  # fmt: skip
        self._paths = (
            Paths.through(topology, round_trip) if topology else Paths.between(hosts, targets or hosts, round_trip)
        )
        self._tracker = new_tracker(self._paths, method)
        self._span: list[int] = []  # the first time and the latest, in microseconds

    def __repr__(self) -> str:
        paths, rounds = counted(len(self._paths), "path"), counted(self._tracker.seen, "round")
        return f"<DelayTracker of {paths}, after {rounds}>"

    def update(self, sample: Sample, time: object = None) -> pd.DataFrame:
        """Take one round of probes, and return every pair's row of the table of delays.

        `sample` is the rows of a table of probes that share a `time`; or else a mapping from (source, target) to the
        delay in ms, with `time`. A lost probe is NaN, or not positive.
        """
        sources, targets, delays, now = _unpack(sample, time)
        moment = int(now.as_unit("us").asm8.view(np.int64))
        if self._span and moment <= self._span[1]:
            last = pd.Timestamp(self._span[1], unit="us", tz="UTC")
            raise InputError(f"The sample at {now} is not later than the last, at {last}.")
        path = self._paths.numbers(sources, targets)
        answered = (delays > 0) & (delays < np.inf)
        log = merged(np.zeros(1), len(self._paths), 0 * path[answered], path[answered], delays[answered])
        self._span = [(self._span or [moment])[0], moment]
        estimate = self._tracker.update((moment - self._span[0]) / SECOND, log.path, log.delay)
        estimate = with_probes(Estimate(*(part[None] for part in vars(estimate).values())), log)
        return delay_table(self._paths, pd.DatetimeIndex([now.tz_convert("UTC").as_unit("us")]), estimate, log)

    def next_probes(self, budget: int, per_router: int | None = None) -> pd.DataFrame:
        """The paths that are best probed in the next round, as in the table of `plan_probes`."""
        return plan_table(self._paths, *planned(self._paths, self._routed(), budget, per_router))

    def set_topology(self, topology: Topology) -> None:
        """Use new weights, routes or links from the next sample on. The routers stay the same."""
        tracker, paths = self._routed(), Paths.through(topology, self._paths.round_trip)
        assert paths.routes
        tracker.reroute(paths.routes, _former_links(_identity(self._paths), paths))
        self._paths = paths

    def _routed(self) -> LinkTracker:
        if not isinstance(self._tracker, LinkTracker):
            raise InputError("This needs a tracker that was made with a topology.")
        return self._tracker

    def save(self, path: StateFile) -> None:
        """Write the state to an .npz file. It holds no topology, so keep that too."""
        own = {"settings": self._settings, "span": self._span, "identity": _identity(self._paths)}
        arrays = with_prefixes(own={"json": json.dumps(own).encode()}, tracker=self._tracker.state())
        save_state(path, STATE_KIND, STATE_VERSION, arrays)

    @classmethod
    def load(cls, path: StateFile, topology: Topology | None = None) -> "DelayTracker":
        """Resume a saved tracker. A topology that has changed since is taken as by `set_topology`."""
        state = load_state(path, STATE_KIND, STATE_VERSION)
        own = json.loads(state["own.json"].item())
        if bool(own["identity"]) != (topology is not None):
            raise InputError(f"{path} was saved {'with' if own['identity'] else 'without'} a topology. Load it so too.")
        resumed = cls(topology, **own["settings"])
        resumed._span, saved = own["span"], part_of(state, "tracker")
        if own["identity"] == _identity(resumed._paths):
            resumed._tracker.restore(saved)
        else:
            resumed._routed().restore(saved, _former_links(own["identity"], resumed._paths))
        return resumed


def _unpack(sample: Sample, time: object) -> tuple[pd.Series, pd.Series, Floats, pd.Timestamp]:
    try:
        if not isinstance(sample, pd.DataFrame):
            rows = [(source, target, delay) for (source, target), delay in sample.items()]
            sample = pd.DataFrame(rows, columns=["source", "target", "delay_ms"])
        parts = sample["source"], sample["target"], sample["delay_ms"].to_numpy(float, na_value=np.nan)
        times = [time] if time is not None else sample["time"].unique() if "time" in sample else []
        now = pd.Timestamp(times[0]) if len(times) == 1 else pd.NaT
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        forms = "Give a table with source, target and delay_ms, or a mapping from (source, target) to ms."
        raise InputError(f"The sample cannot be read ({error}). {forms}") from None
    if now is pd.NaT or now.tzinfo is None:
        raise InputError("The sample needs one time, with a zone. Pass time=, as in '2027-01-02T10:05Z'.")
    return *parts, now


def _identity(paths: Paths) -> dict[str, Any]:
    """What must stay for a saved state to hold as it is. `routes` changes with any path's links."""
    if not (paths.topology and paths.routes):
        return {}
    links = paths.routes.links
    salt = np.random.default_rng(0).random(len(paths) + links)
    routes = f"{salt[links:] @ (paths.routes.matrix @ salt[:links]):.10g}"
    return {
        "nodes": list(paths.hosts),
        "paths": len(paths),
        "links": list(paths.topology.labels[:links]),
        "routes": routes,
    }


def _former_links(before: Mapping[str, Any], paths: Paths) -> Ints:
    now = _identity(paths)
    if (before["nodes"], before["paths"]) != (now["nodes"], now["paths"]):
        raise InputError("The new topology has other routers, or joins other pairs of them. Start a new tracker.")
    return pd.Index(before["links"]).get_indexer(now["links"])
