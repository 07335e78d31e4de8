"""The error of every demands method: `python -m benchmarks.demands`. Exits with 1 if a target is missed."""

import argparse
import sys
from typing import get_args

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.fill_cases import MEASURED, SIMULATED, backbone, noisy, scores
from netcartography.methods.tomography.flows import Method

DEFAULT = get_args(Method)[0]
TARGETS, LEAST_COVERAGE = {"abilene": 0.21, "geant": 0.35}, 0.8
CASES = "all counters", "links only", "tenth measured"


def trial(network: str, case: str, seed: int, method: Method) -> dict[str, float]:
    """In the last case, the tenth of the flows that a first estimate finds largest are measured directly."""
    traffic = backbone(network, seed)
    loads, truth = noisy(traffic.loads(case != "links only"), np.random.default_rng(seed)), traffic.flows
    result = nc.estimate_demands(loads, traffic.topology, method=method)
    if case == "tenth measured":
        largest = result.flows.mean_bps.nlargest(truth.shape[1] // 10).index
        result = nc.estimate_demands(loads, traffic.topology, method=method, measured_flows=truth[largest])
    tables, sure = [truth, result.demands, result.low, result.high], result.flows.well_determined.to_numpy()
    figures = scores(*(table.to_numpy(float) for table in tables))
    figures["well determined"] = truth.loc[:, sure].to_numpy().sum() / truth.to_numpy().sum()
    if sure.any():
        figures["their error"] = scores(*(table.to_numpy(float)[:, sure] for table in tables))["error"]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", default=MEASURED + SIMULATED)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options, missed = parser.parse_args(), False
    for network in options.networks:
        for case in CASES:
            for method in get_args(Method):
                mean = pd.DataFrame([trial(network, case, seed, method) for seed in options.seeds]).mean()
                line = f"{network:<9}{case:<16}{method:<13}" + "".join(f"{k} {v:.3f}  " for k, v in mean.items())
                if (method, case) == (DEFAULT, CASES[0]) and network in TARGETS:
                    met = mean["error"] <= TARGETS[network] and mean["coverage"] >= LEAST_COVERAGE
                    line += f"target {TARGETS[network]}: {'met' if met else 'MISSED'}"
                    missed |= not met
                print(line, flush=True)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
