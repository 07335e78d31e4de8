"""Each method's error on the unprobed delays: `python -m benchmarks.delay_accuracy [routed] [mesh]`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import netcartography as nc
from benchmarks.data import DATA
from benchmarks.delay_scenes import Scene, queueing, random_backbone, steady_mesh
from netcartography.analysis.delays.paths import Paths

Case = tuple[str, Scene, np.ndarray, np.ndarray]  # a name, the truth, what probes would find, and which were sent


def routed_cases() -> Iterator[Case]:
    scene = queueing(random_backbone(16, seed=7), 500, seed=7)
    probed, routes, rng, late = scene.sample(0.1), scene.paths.routes, np.random.default_rng(7), slice(250, None)
    yield "queues", scene, scene.truth, probed
    yield "3% wild", scene, scene.truth + (rng.random(probed.shape) < 0.03) * rng.exponential(200, probed.shape), probed
    busiest = int(routes.matrix.sum(axis=0).argmax())
    failed = scene.rerouted(routes.without(frozenset({busiest, int(routes.reverse[busiest])})), late)
    yield "a failure", failed, failed.truth, probed
    topology = scene.paths.topology
    dearer = {link for circuit in topology.circuits[:2] for link in circuit}
    links = [replace(link, weight=link.weight * (3 if at in dearer else 1)) for at, link in enumerate(topology.links)]
    moved = scene.rerouted(Paths.through(replace(topology, links=tuple(links)), False).routes.matrix, late)
    yield "new weights", moved, moved.truth, probed


def mesh_cases() -> Iterator[Case]:
    scene = steady_mesh(50, 100, seed=7)
    yield "steady", scene, scene.truth, scene.sample(0.2)
    yield "fixed pairs", scene, scene.truth, np.broadcast_to(scene.sample(0.2)[0], scene.truth.shape)
    measured = np.load(DATA / "latency" / "seattle.npz")["rtt_ms"].astype(float)
    hosts = [f"h{host:03}" for host in range(measured.shape[1])]
    paths = Paths.between(hosts, hosts, True)
    scene = Scene(paths, measured[:, *paths.pairs.T])
    yield "Seattle", scene, scene.truth, scene.sample(0.2) & (scene.truth > 0)


def compare(cases: Iterator[Case], methods: Sequence[tuple[str, bool]]) -> None:
    """The first fifth of the time is not scored, since a method that uses only the past knows nothing yet."""
    for name, scene, found, probed in cases:
        probes = replace(scene, truth=found).probes(probed)
        scored = ~probed & (scene.truth > 0) & (np.arange(len(probed)) >= len(probed) // 5)[:, None]
        for method, online in methods:
            estimate = nc.map_delays(probes, scene.paths.topology, method=method, online=online).estimate
            figures = (f"{figure} {value:.4f}" for figure, value in scene.score(estimate, scored).items())
            print(f"{name:<13}{method + ', online' * online:<18}", *figures, flush=True)


if __name__ == "__main__":
    shared = [("adaptive", False), ("adaptive", True), ("last", False)]
    if "routed" in (chosen := sys.argv[1:] or ["routed", "mesh"]):
        compare(routed_cases(), [*shared, ("kalman", False), ("kriging", False), ("wavelets", False)])
    if "mesh" in chosen:
        compare(mesh_cases(), shared)
