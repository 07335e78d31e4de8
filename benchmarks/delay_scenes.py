"""Simulated delays whose truth is known, for the benchmarks and the tests."""

from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from netcartography.analysis.delays.paths import Paths
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.network.topology import Link, Topology


@dataclass(frozen=True)
class Scene:
    """`truth` is what a probe finds on each path at each step, and `links` is each link's part in it."""

    paths: Paths
    truth: np.ndarray
    links: np.ndarray | None = None

    @property
    def time(self) -> pd.DatetimeIndex:
        return pd.date_range("2025-03-03", periods=len(self.truth), freq="5min", tz="UTC", unit="us")

    def sample(self, share: float, seed: int = 0) -> np.ndarray:
        return np.random.default_rng([seed, 1]).random(self.truth.shape) < share

    def log(self, probed: np.ndarray) -> ProbeLog:
        return ProbeLog.from_table(np.where(probed, self.truth, np.nan))

    def probes(self, probed: np.ndarray) -> pd.DataFrame:
        step, path = np.nonzero(probed)
        return pd.DataFrame({"time": self.time[step], **self.paths.ends(path), "delay_ms": self.truth[probed].round(3)})

    def score(self, estimate: Estimate, cells: np.ndarray) -> dict[str, float]:
        """The interval score is Winkler's: the width of the range plus 20 times any miss."""
        truth, delay, low, high = (part[cells] for part in (self.truth, estimate.delay, estimate.low, estimate.high))
        miss = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
        return {
            "nmae": np.abs(delay - truth).sum() / truth.sum(),
            "coverage": np.mean(miss == 0),
            "interval_score": (high - low + 20 * miss).sum() / truth.sum(),
        }

    def slowed(self, link: int, steps: slice, extra_ms: float) -> "Scene":
        truth = self.truth.copy()
        truth[steps] += extra_ms * self.paths.routes.matrix[:, [link]].toarray().ravel()
        return replace(self, truth=truth)

    def rerouted(self, matrix: np.ndarray, steps: slice) -> "Scene":
        truth = self.truth.copy()
        truth[steps] += self.links[steps] @ (matrix - self.paths.routes.matrix).T
        return replace(self, truth=truth)


def random_backbone(routers: int, seed: int = 0) -> Topology:
    """A ring with half as many chords as routers."""
    rng = np.random.default_rng(seed)
    graph = nx.cycle_graph(routers)
    while graph.number_of_edges() < routers * 3 // 2:
        graph.add_edge(*rng.choice(routers, 2, replace=False).tolist())
    return Topology.from_links(Link(f"r{a}", f"r{b}", float(rng.integers(5, 40))) for a, b in graph.edges)


def _wandering(rng: np.random.Generator, shape: tuple[int, int], memory: float) -> np.ndarray:
    """Columns of unit variance that forget at this rate."""
    start = memory * rng.normal(size=(1, shape[1]))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0, zi=start)[0]


def queueing(topology: Topology, steps: int, seed: int = 0, round_trip: bool = False) -> Scene:
    """Each circuit has a length, and each link a queue that grows steeply with a daily, wandering load."""
    rng, paths = np.random.default_rng(seed), Paths.through(topology, round_trip)
    shape = steps, len(topology.links)
    length = rng.lognormal(1.5, 0.6, shape[1])
    length = (length + length[paths.routes.reverse]) / 2
    day = np.sin(2 * np.pi * np.arange(steps)[:, None] / 288 + rng.normal(0, 0.5, shape[1]))
    load = rng.normal(-0.3, 0.7, shape[1]) + 0.5 * day + 0.5 * _wandering(rng, shape, 0.95)
    links = length + np.exp(load + rng.normal(0, 0.1, shape))
    return Scene(paths, links @ paths.routes.matrix.T + rng.gamma(2, 0.03, (steps, len(paths))), links)


def steady_mesh(hosts: int, steps: int, seed: int = 0, swing: float = 0.1) -> Scene:
    """Round trips between hosts in a few regions: distance, access delay, slow shared swings, and rare spikes."""
    rng = np.random.default_rng(seed)
    names = [f"h{host:03}" for host in range(hosts)]
    paths = Paths.between(names, names, True)
    source, target = paths.pairs.T
    region = rng.integers(5, size=hosts)
    place = rng.normal(0, 50, (5, 3))[region] + rng.normal(0, 8, (hosts, 3))
    detour = rng.normal(0, 0.06, (hosts, hosts))
    distance = np.linalg.norm(place[source] - place[target], axis=1) * np.exp(detour + detour.T)[source, target]
    access = rng.lognormal(1, 0.8, hosts) * np.exp(4 * swing * _wandering(rng, (steps, hosts), 0.9))
    transit = _wandering(rng, (steps, 25), 0.97).reshape(steps, 5, 5)
    transit = (transit + transit.transpose(0, 2, 1))[:, region[source], region[target]]
    truth = distance * np.exp(swing / 2 * transit) + access[:, source] + access[:, target]
    spikes = (rng.random(truth.shape) < 0.005) * rng.exponential(50, truth.shape)
    return Scene(paths, truth * rng.lognormal(0, 0.015, truth.shape) + spikes)
