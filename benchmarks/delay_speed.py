"""The filter beside statsmodels and filterpy, and each interface on small and large inputs.

`python -m benchmarks.delay_speed [race] [large] [commands]`. Times are processor times, on one thread.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import netcartography as nc
from benchmarks.analyze import MAXRSS_BYTES, run, show, show_cost
from benchmarks.data import DATA
from benchmarks.delay_peers import Problem
from benchmarks.delay_scenes import Scene, queueing, random_backbone, steady_mesh
from netcartography.analysis.delays.paths import Paths
from netcartography.io.topology_csv import topology_table
from netcartography.network.topology import Topology

LARGE = DATA / "topologies" / "rocketfuel-315.csv"
LARGE_PROBES, LARGE_STEPS = 1_000, 12


def timed(job: Callable[[], object]) -> tuple[float, object]:
    began = time.process_time()
    result = job()
    return time.process_time() - began, result


def race() -> None:
    for routers, paths, steps, repeats, target in ((9, 72, 1_000, 5, 2), (40, 1_500, 12, 2, 100)):
        matrix = Paths.through(random_backbone(routers), False).routes.matrix[:paths]
        problem, seconds = Problem.drawn(matrix, steps, paths // 10), {}
        print(f"{paths:,} paths, {matrix.shape[1]} links, {paths // 10} probes a step")
        exact = problem.link_space()
        for name in ("link_space", "path_space", "statsmodels", "filterpy", "filterpy_on_links"):
            seconds[name], result = min((timed(getattr(problem, name)) for _ in range(repeats)), key=lambda run: run[0])
            np.testing.assert_allclose(result, exact, atol=1e-8 * np.abs(exact).max(), rtol=0)
            show(f"  {name}, a step", 1e3 * seconds[name] / steps, "ms")
        gain = min(seconds["statsmodels"], seconds["filterpy"]) / seconds["link_space"]
        print(f"  {gain:.1f} times the faster peer; target {target}: {'met' if gain >= target else 'MISSED'}")


def large_scene() -> tuple[Scene, np.ndarray]:
    scene = queueing(nc.read_topology(LARGE), LARGE_STEPS)
    return scene, np.random.default_rng(0).random(scene.truth.shape).argsort(axis=1) < LARGE_PROBES


def large() -> None:
    scene, probed = large_scene()
    print(f"rocketfuel-315: {len(scene.paths):,} paths, {LARGE_PROBES:,} probes a step")
    tracker = nc.DelayTracker(scene.paths.topology)
    seconds = [timed(lambda rows=rows: tracker.update(rows))[0] for _, rows in scene.probes(probed).groupby("time")]
    show("  DelayTracker.update, median", float(np.median(seconds)), "s", 2)
    show("  mean, with the learning of the first steps", float(np.mean(seconds)), "s", 2)
    show("  slowest", max(seconds), "s")
    show("  peak memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES / 1e9, "GB", 2)
    show(f"  next_probes({LARGE_PROBES})", timed(lambda: tracker.next_probes(LARGE_PROBES))[0], "s")


def commands() -> None:
    small, mesh = queueing(random_backbone(12), 1_000), steady_mesh(100, 200)
    cases = {
        "132 paths, 1,000 times": (small, small.sample(0.1), [(), ("--online",)]),
        "a mesh of 9,900 paths, 200 times": (mesh, mesh.sample(0.2), [()]),
        f"rocketfuel-315, {LARGE_STEPS} times": (*large_scene(), [()]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, (scene, probed, variants) in cases.items():
            scene.probes(probed).to_csv(folder / "probes.csv", index=False)
            network = _topology_option(scene.paths.topology, folder)
            for options in variants:
                cost = run("delays", "--probes", folder / "probes.csv", *network, *options, "--out", folder / "out")
                show_cost(" ".join(["delays", *options]) + f": {name}", cost)
            if network:
                budget = str(probed[0].sum())
                show_cost(
                    f"probes --budget {budget}", run("probes", *network, "--budget", budget, "--out", folder / "out")
                )


def _topology_option(topology: Topology | None, folder: Path) -> tuple[str | Path, ...]:
    if topology is None:
        return ()
    topology_table(topology).to_csv(folder / "topology.csv", index=False)
    return "--topology", folder / "topology.csv"


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("large", "race", "commands"):
            {"race": race, "large": large, "commands": commands}[part]()
