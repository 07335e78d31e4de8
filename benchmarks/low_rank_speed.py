"""The default low-rank plus sparse solver against the paper's APG.

Each side starts from zero, with the default weights, and is timed until its objective is within 1e-4 of the optimum.
APG is charged for its iterations alone. The default solver is charged for a whole call of the public function: its
checks, its setup and its duality gap too. `certified` is that call's time when it must find out for itself, by the
gap, that it is within 1e-4.
"""

import statistics
import warnings

import numpy as np
import pandas as pd

from benchmarks.data import measured_backbone, rocketfuel
from benchmarks.planted import add_anomalies, random_network
from benchmarks.settings import sized
from benchmarks.tables import figure, seconds, show, target
from benchmarks.timing import best_seconds, race
from netcartography import build_routing, simulate
from netcartography.errors import ConvergenceWarning
from netcartography.methods import LowRankTracker, low_rank_plus_sparse
from netcartography.methods.low_rank.admm import admm
from netcartography.methods.low_rank.apg import accelerated_proximal_gradient
from netcartography.methods.low_rank.batch import scaled_problem

ACCURACY, AIM = 1e-4, 100
PER_DAY = 288
RANDOM_NETWORKS = sized(((20, 2 * PER_DAY), (35, PER_DAY)), ((8, 100),))  # routers and samples
DAYS, TRACKED = sized((7, PER_DAY), (0.5, 40))


def cyclic_traffic(routing, samples):
    """Log-normal flows with daily cycles, of rank 5; anomalies in 0.2% of the flows' samples; noise of 2%."""
    random = np.random.default_rng(0)
    angle = 2 * np.pi * np.arange(samples) / PER_DAY
    cycles = np.c_[
        np.ones(samples), 0.4 * np.sin(angle), 0.4 * np.cos(angle), np.sin(2 * angle) / 10, np.cos(2 * angle) / 10
    ]
    mix = random.random((5, routing.shape[1])) * random.lognormal(0, 1, routing.shape[1])
    loads = cycles @ mix @ routing.T
    return add_anomalies(loads, routing, 0.002, 0.4 * loads.mean(), 0.02 * loads.mean(), 0, random).data


def cases():
    abilene = measured_backbone("abilene").first_days(DAYS)
    yield "Abilene, measured", abilene.loads().to_numpy(), build_routing(abilene.topology).matrix
    for routers, samples in RANDOM_NETWORKS:
        routing = random_network(routers).matrix
        yield f"{routers} routers", cyclic_traffic(routing, samples), routing


def compare(data, routing):
    optimum = low_rank_plus_sparse(data, routing, tolerance=1e-7)
    weights = optimum.nuclear_weight, optimum.sparse_weight
    problem, unit = scaled_problem(data, routing, *weights, noisy=True)
    goal = optimum.objective * (1 + ACCURACY)

    def arrived(point):
        return problem.objective(point) * unit**2 <= goal

    def stopped_on_arrival():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            assert low_rank_plus_sparse(data, routing, *weights, max_iterations=iterations).objective <= goal

    iterations, _ = race(admm(problem, 1e-6), arrived)
    return {
        "APG": race(accelerated_proximal_gradient(problem), arrived)[1],
        "ours": best_seconds(stopped_on_arrival, 5),
        "certified": best_seconds(lambda: low_rank_plus_sparse(data, routing, *weights, tolerance=ACCURACY), 5),
    }


def larger_problem():
    topology = rocketfuel(79)
    loads = simulate(topology, days=DAYS).loads
    data, routing = loads.to_numpy(), build_routing(topology, list(loads)).matrix
    whole = best_seconds(lambda: low_rank_plus_sparse(data, routing), 1)
    tracker = LowRankTracker.from_warm_up(data[:TRACKED], routing)
    online = best_seconds(lambda: [tracker.update(sample) for sample in data[TRACKED : 2 * TRACKED]], 1)
    print(
        f"On 79 routers, {len(data):,} samples of {routing.shape[0]} counters and {routing.shape[1]:,} flows take "
        f"{seconds(whole)} with the defaults.\nThe tracker takes {seconds(online / TRACKED)} a sample there."
    )


def main() -> None:
    rows, gains = [], []
    for name, data, routing in cases():
        spent = compare(data, routing)
        gains.append(
            {"times as fast": spent["APG"] / spent["ours"], "when certified": spent["APG"] / spent["certified"]}
        )
        shape = dict(zip(("samples", "links", "flows"), map("{:,}".format, (len(data), *routing.shape)), strict=True))
        rows.append({"case": name, **shape, **pd.Series(spent).map(seconds), **pd.Series(gains[-1]).map(figure)})
    mean = pd.DataFrame(gains).apply(statistics.geometric_mean)
    show([*rows, {"case": "Geometric mean", **mean.map(figure), "target": target(f"{AIM}×", mean.iloc[0] >= AIM)}])
    larger_problem()


if __name__ == "__main__":
    main()
