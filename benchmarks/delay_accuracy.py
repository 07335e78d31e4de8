"""Each method's error on the unprobed delays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import netcartography as nc
from benchmarks.data import public
from benchmarks.delay_scenes import Scene, queueing, random_backbone, steady_mesh
from benchmarks.settings import sized
from benchmarks.tables import percent, show
from netcartography.analysis.delays.paths import Paths

ROUTERS, STEPS, HOSTS, MESH_STEPS = sized((16, 500, 50, 100), (8, 40, 12, 20))
SEATTLE = sized(np.s_[:], np.s_[:20, :15, :15])

Case = tuple[str, Scene, np.ndarray, np.ndarray]  # a name, the truth, what probes would find, and which were sent


def routed_cases() -> Iterator[Case]:
    scene = queueing(random_backbone(ROUTERS, seed=7), STEPS, seed=7)
    probed, routes, rng, late = scene.sample(0.1), scene.paths.routes, np.random.default_rng(7), slice(STEPS // 2, None)
    yield "Queues alone", scene, scene.truth, probed
    wild = (rng.random(probed.shape) < 0.03) * rng.exponential(200, probed.shape)
    yield "3% of the probes are wild", scene, scene.truth + wild, probed
    busiest = int(routes.matrix.sum(axis=0).argmax())
    failed = scene.rerouted(routes.without(frozenset({busiest, int(routes.reverse[busiest])})), late)
    yield "A circuit fails halfway", failed, failed.truth, probed
    topology = scene.paths.topology
    dearer = {link for circuit in topology.circuits[:2] for link in circuit}
    links = [replace(link, weight=link.weight * (3 if at in dearer else 1)) for at, link in enumerate(topology.links)]
    moved = scene.rerouted(Paths.through(replace(topology, links=tuple(links)), False).routes.matrix, late)
    yield "Weights change, and the topology is not updated", moved, moved.truth, probed


def mesh_cases() -> Iterator[Case]:
    scene = steady_mesh(HOSTS, MESH_STEPS, seed=7)
    yield f"A simulated mesh of {HOSTS} hosts", scene, scene.truth, scene.sample(0.2)
    yield (
        "The same, always probed on the same pairs",
        scene,
        scene.truth,
        np.broadcast_to(scene.sample(0.2)[0], scene.truth.shape),
    )
    measured = np.load(public("latency/seattle.npz"))["rtt_ms"][SEATTLE].astype(float)
    hosts = [f"h{host:03}" for host in range(measured.shape[1])]
    paths = Paths.between(hosts, hosts, True)
    scene = Scene(paths, measured[:, *paths.pairs.T])
    yield f"Seattle, {len(hosts)} hosts", scene, scene.truth, scene.sample(0.2) & (scene.truth > 0)


def compare(case: Case, peers: Sequence[str]) -> dict[str, str]:
    """The first fifth of the time is not scored, since a method that uses only the past knows nothing yet."""
    name, scene, found, probed = case
    probes = replace(scene, truth=found).probes(probed)
    scored = ~probed & (scene.truth > 0) & (np.arange(len(probed)) >= len(probed) // 5)[:, None]

    def score(**options: object) -> dict[str, float]:
        return scene.score(nc.map_delays(probes, scene.paths.topology, **options).estimate, scored)

    default = score()
    return {
        "case": name,
        "error": percent(default["nmae"], 1),
        "coverage": percent(default["coverage"]),
        "`--online`": percent(score(online=True)["nmae"], 1),
        **{f"`{peer}`": percent(score(method=peer)["nmae"], 1) for peer in peers},
    }


if __name__ == "__main__":
    routed = (compare(case, ("last", "kalman", "kriging", "wavelets")) for case in routed_cases())
    show(routed, f"With a topology: {ROUTERS * (ROUTERS - 1)} paths, at {STEPS} times.")
    show((compare(case, ("last",)) for case in mesh_cases()), "With none.")
