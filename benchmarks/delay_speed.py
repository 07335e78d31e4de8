"""The published filter beside statsmodels and filterpy, and the tracker on a large network."""

from functools import partial

import numpy as np

import netcartography as nc
from benchmarks.data import rocketfuel
from benchmarks.delay_peers import Problem
from benchmarks.delay_scenes import queueing, random_backbone
from benchmarks.processes import peak_bytes
from benchmarks.settings import sized
from benchmarks.tables import gain, memory, seconds, show, target
from benchmarks.timing import best_seconds, timed
from netcartography.analysis.delays.paths import Paths

# Routers, paths, steps, repeats, and how many times as fast as the faster peer we aim to be.
RACES = sized([(9, 72, 1_000, 5, 2), (40, 1_500, 12, 2, 100)], [(9, 72, 50, 2, 2)])
SOLVERS = {
    "ours": Problem.link_space,
    "our general form": Problem.path_space,
    "statsmodels": Problem.statsmodels,
    "filterpy": Problem.filterpy,
    "filterpy, given our form": Problem.filterpy_on_links,
}
ROUTERS, PROBES, STEPS = sized((315, 1_000, 12), (79, 100, 3))
MOST_SECONDS, MOST_BYTES = 2, 2e9


def race(routers: int, paths: int, steps: int, repeats: int, aim: int) -> dict[str, str]:
    matrix = Paths.through(random_backbone(routers), False).routes.matrix[:paths]
    problem, spent = Problem.drawn(matrix, steps, paths // 10), {}
    exact = problem.link_space()
    for name, solver in SOLVERS.items():
        result, spent[name] = timed(partial(solver, problem), repeats)
        np.testing.assert_allclose(result, exact, atol=1e-8 * np.abs(exact).max(), rtol=0)
    times = {name: seconds(each / steps) for name, each in spent.items()}
    return {"paths": f"{paths:,}", **times, **gain(min(spent["statsmodels"], spent["filterpy"]), spent["ours"], aim)}


def large() -> None:
    scene = queueing(rocketfuel(ROUTERS), STEPS)
    probed = np.random.default_rng(0).random(scene.truth.shape).argsort(axis=1) < PROBES
    tracker = nc.DelayTracker(scene.paths.topology)
    steps = [best_seconds(partial(tracker.update, rows), 1) for _, rows in scene.probes(probed).groupby("time")]
    figures = (
        ("The median step", np.median(steps), MOST_SECONDS, seconds),
        (f"The mean of the first {STEPS}, in some of which it learns", np.mean(steps), MOST_SECONDS, seconds),
        ("The slowest", max(steps), None, seconds),
        ("Peak memory", peak_bytes(), MOST_BYTES, memory),
        (f"Planning {PROBES:,} probes", best_seconds(partial(tracker.next_probes, PROBES), 1), None, seconds),
    )
    rows = (
        {"`DelayTracker`": name, "measured": form(value), "target": target(form(aim), value <= aim) if aim else ""}
        for name, value, aim, form in figures
    )
    show(rows, f"{ROUTERS} routers and {len(scene.paths):,} paths, with {PROBES:,} probes a step.")


if __name__ == "__main__":
    large()  # first, so that the peak memory is its own
    show((race(*settings) for settings in RACES), "One step of the published filter.")
