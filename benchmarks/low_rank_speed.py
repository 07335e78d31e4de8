"""The default low-rank plus sparse solver against the paper's APG: `python -m benchmarks.low_rank_speed`.

Each side starts from zero, with the default weights, and is timed until its objective is within 1e-4 of the optimum.
APG is charged for its iterations alone. The default solver is charged for a whole call of the public function: its
checks, its setup and its duality gap too. `certified` is that call's time when it must find out for itself, by the
gap, that it is within 1e-4.
"""

import statistics
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.data import DATA, measured_backbone
from benchmarks.planted import add_anomalies, random_network
from benchmarks.timing import best_seconds, race
from netcartography import build_routing, read_topology, simulate
from netcartography.errors import ConvergenceWarning
from netcartography.methods import LowRankTracker, low_rank_plus_sparse
from netcartography.methods.low_rank.admm import admm
from netcartography.methods.low_rank.apg import accelerated_proximal_gradient
from netcartography.methods.low_rank.batch import scaled_problem

ACCURACY = 1e-4
PER_DAY = 288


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
    abilene = measured_backbone("abilene").first_days(7)
    yield "Abilene, measured", abilene.loads().to_numpy(), build_routing(abilene.topology).matrix
    for routers, samples in ((20, 2 * PER_DAY), (50, PER_DAY)):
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
    seconds = best_seconds(stopped_on_arrival, 5)
    certified = best_seconds(lambda: low_rank_plus_sparse(data, routing, *weights, tolerance=ACCURACY), 5)
    apg_iterations, apg_seconds = race(accelerated_proximal_gradient(problem), arrived)
    return {
        "samples, links, flows": f"{len(data)}, {routing.shape[0]}, {routing.shape[1]}",
        "APG iterations": apg_iterations,
        "APG s": apg_seconds,
        "iterations": iterations,
        "s": seconds,
        "certified s": certified,
        "times sooner": apg_seconds / seconds,
        "certified": apg_seconds / certified,
    }


def larger_problems():
    topology = read_topology(DATA / "topologies" / "rocketfuel-79.csv")
    loads = simulate(topology, days=7).loads
    data, routing = loads.to_numpy(), build_routing(topology, list(loads)).matrix
    seconds = best_seconds(lambda: print(low_rank_plus_sparse(data, routing).convergence), 1)
    print(f"A simulated week on rocketfuel-79, {(*data.shape, routing.shape[1])}, by default: {seconds:.1f} s")
    tracker = LowRankTracker.from_warm_up(data[:PER_DAY], routing)
    seconds = best_seconds(lambda: [tracker.update(sample) for sample in data[PER_DAY : 2 * PER_DAY]], 1)
    print(f"The tracker on its second day: {1e3 * seconds / PER_DAY:.1f} ms a sample")


def main() -> None:
    table = pd.DataFrame.from_dict({name: compare(data, routing) for name, data, routing in cases()}, orient="index")
    print(table.to_string(float_format="%.4g"))
    sooner, certified = (statistics.geometric_mean(table[column]) for column in ("times sooner", "certified"))
    print(f"Geometric mean: {sooner:.0f} times sooner (target 100); {certified:.0f} with the certificate")
    larger_problems()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
