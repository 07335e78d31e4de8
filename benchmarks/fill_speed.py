"""`fill` against scikit-learn's IterativeImputer, on one thread: `python -m benchmarks.fill_speed`.

A fifth of the polls are lost at random. `nc.fill` also checks the table, looks for failed links and misreads, and
gives ranges; the smoother alone takes an array, as the imputer does.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import netcartography as nc
from benchmarks.fill_cases import LOSSES, MEASURED, backbone, impute
from benchmarks.timing import best_seconds
from netcartography.analysis.observations import observe
from netcartography.methods.filling.smoother import complete_with_smoother

TARGET = 2


def compare(network: str) -> None:
    traffic = backbone(network)
    truth = traffic.loads()
    polled = LOSSES["scattered"].polled(truth, np.random.default_rng(0))
    seen, lost, true = observe(polled, traffic.topology), polled.isna().to_numpy(), truth.to_numpy()
    smoother = partial(complete_with_smoother, seen.values, seen.routing.matrix, samples_per_day=seen.samples_per_day)
    runs = {
        "IterativeImputer": lambda: impute(polled),
        "nc.fill": lambda: nc.fill(polled, traffic.topology).loads.to_numpy(),
        "the smoother alone": lambda: smoother().loads,
    }
    seconds = {name: best_seconds(run) for name, run in runs.items()}
    for name, run in runs.items():
        error, gain = np.abs(run() - true)[lost].sum() / true[lost].sum(), seconds["IterativeImputer"] / seconds[name]
        verdict = f"target {TARGET}×: {'met' if gain >= TARGET else 'MISSED'}" * (name == "nc.fill")
        print(f"{network:<9}{name:<20}error {error:.4f}{seconds[name]:7.2f} s{gain:6.1f}×  {verdict}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for network in MEASURED:
            compare(network)
