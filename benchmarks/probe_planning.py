"""How many planned probes match the error of random ones: `python -m benchmarks.probe_planning`.

The errors are those of `delays` on simulated queues, over all the paths; a probed path counts with no error.
"""

import numpy as np

import netcartography as nc
from benchmarks.delay_scenes import Scene, queueing, random_backbone
from netcartography.methods.delays.routed import smooth_delays

STEPS, HISTORY, ROUNDS, DRAWS = 200, 100, 25, 3
SHARES = np.array([0.125, 0.25, 0.5, 1, 2])  # budgets, in probes per link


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


def compare(scene: Scene, title: str, standing: bool, with_history: bool) -> None:
    budgets = (SHARES * scene.paths.routes.links).astype(int)
    rounds = 1 if standing else ROUNDS
    errors = {
        "random": [
            np.mean([error(scene, at_random(scene, k, seed, standing)) for seed in range(DRAWS)]) for k in budgets
        ]
    }
    for method in ("variance", "determinant"):
        errors[method] = [
            error(
                scene, planned(scene, int(k), method, rounds, at_random(scene, k, 0, False) if with_history else None)
            )
            for k in budgets
        ]
    print(f"{title}\n  {'probes a round':<14}", *(f"{budget:7}" for budget in budgets))
    for name, row in errors.items():
        print(f"  {name:<14}", *(f"{value:7.4f}" for value in row))
    for method in ("variance", "determinant"):
        falling = -np.log(np.minimum.accumulate(errors[method]))
        needed = np.exp(np.interp(-np.log(errors["random"]), falling, np.log(budgets), np.nan, np.nan))
        print(f"  {method} needs this share of the random probes:", *(f"{share:.2f}" for share in needed / budgets))


def main() -> None:
    scene = queueing(random_backbone(20, seed=1), STEPS, seed=1)
    print(f"{len(scene.paths)} paths, {scene.paths.routes.links} links; the aim is a share of 0.5")
    compare(scene, "The same paths in every round, planned before any probe", True, False)
    compare(scene, "Other paths in each round, planned before any probe", False, False)
    compare(scene, "Other paths in each round, planned from the history", False, True)


if __name__ == "__main__":
    main()
