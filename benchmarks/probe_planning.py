"""How many planned probes match the error of random ones.

The errors are those of `delays` on simulated queues, over all the paths; a probed path counts with no error.
"""

from itertools import product

import numpy as np

import netcartography as nc
from benchmarks.delay_scenes import Scene, queueing, random_backbone
from benchmarks.settings import sized
from benchmarks.tables import fixed, show
from netcartography.methods.delays.routed import smooth_delays

ROUTERS, STEPS, HISTORY, ROUNDS, DRAWS = sized((20, 200, 100, 25, 3), (10, 30, 15, 5, 1))
SHARES = np.array([0.125, 0.25, 0.5, 1, 2])  # budgets, in probes per link
# Whether the same paths are probed in every round, and whether the plan is made from earlier probes.
PLANS = {
    "A standing set, against a standing random set": (True, False),
    "A rotation, against fresh random paths in each round": (False, False),
    "A rotation planned from the history, against the same": (False, True),
}


def error(scene: Scene, probed: np.ndarray) -> float:
    estimate = smooth_delays(scene.log(probed), scene.paths.routes)[0].delay
    return (np.abs(estimate - scene.truth) * ~probed)[HISTORY:].sum() / scene.truth[HISTORY:].sum()


def at_random(scene: Scene, budget: int, seed: int, standing: bool) -> np.ndarray:
    ranks = np.random.default_rng(seed).random(scene.truth.shape).argsort(axis=1)
    return np.broadcast_to(ranks[0], ranks.shape) < budget if standing else ranks < budget


def planned(scene: Scene, budget: int, method: str, rounds: int, history: np.ndarray | None = None) -> np.ndarray:
    """With a `history`, the plan is made from its probes and takes over from them."""
    past = None if history is None else scene.probes(history & (np.arange(STEPS) < HISTORY)[:, None])
    plan = nc.plan_probes(scene.paths.topology, budget, past, rounds=rounds, method=method).plan
    cycle = np.zeros((rounds, len(scene.paths)), bool)
    cycle[plan["round"] - 1, scene.paths.numbers(plan.source, plan.target)] = True
    probed = cycle[(np.arange(STEPS) - HISTORY) % rounds]
    return probed if history is None else np.vstack([history[:HISTORY], probed[HISTORY:]])


def random_errors(scene: Scene, budgets: np.ndarray, standing: bool) -> list[float]:
    return [np.mean([error(scene, at_random(scene, k, seed, standing)) for seed in range(DRAWS)]) for k in budgets]


def shares_needed(budgets: np.ndarray, planned_errors: list[float], random: list[float]) -> np.ndarray:
    """Interpolated between the budgets, and NaN beyond them."""
    falling = -np.log(np.minimum.accumulate(planned_errors))
    return np.exp(np.interp(-np.log(random), falling, np.log(budgets), np.nan, np.nan)) / budgets


def main() -> None:
    scene = queueing(random_backbone(ROUTERS, seed=1), STEPS, seed=1)
    budgets, rows = (SHARES * scene.paths.routes.links).astype(int), []
    random = {standing: random_errors(scene, budgets, standing) for standing in (True, False)}
    for (plan, (standing, with_history)), method in product(PLANS.items(), ("variance", "determinant")):
        histories = {int(k): at_random(scene, k, 0, False) if with_history else None for k in budgets}
        rounds = 1 if standing else ROUNDS
        errors = [error(scene, planned(scene, k, method, rounds, history)) for k, history in histories.items()]
        shares = map(fixed, shares_needed(budgets, errors, random[standing]))
        rows.append({"plan": plan, "`--method`": f"`{method}`"} | dict(zip(map(str, budgets), shares, strict=True)))
    size = f"{len(scene.paths)} paths on {scene.paths.routes.links} links"
    show(rows, f"{size}. A column is a number of random probes a round; a dash is beyond the budgets that were tried.")


if __name__ == "__main__":
    main()
