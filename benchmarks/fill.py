"""The error of every fill method on lost polls: `python -m benchmarks.fill`. Exits with 1 if a target is missed."""

import argparse
import sys
from typing import get_args

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.fill_cases import LOSSES, MEASURED, SIMULATED, backbone, impute, scores
from netcartography.analysis.fill import FillMethod

DEFAULT, *RIVALS = get_args(FillMethod)
METHODS = DEFAULT, "no topology", *RIVALS, "IterativeImputer"
TARGETS = {
    "abilene": dict(zip(LOSSES, (0.011, 0.024, 0.018, 0.035, 0.026), strict=True)),
    "geant": dict(zip(LOSSES, (0.011, 0.021, 0.017, 0.032, 0.025), strict=True)),
}
COVERAGE, MOST_INTERVAL_SCORE = (0.86, 0.95), 8


def trial(network: str, loss: str, seed: int, method: str) -> dict[str, float]:
    traffic = backbone(network, seed)
    truth = traffic.loads(LOSSES[loss].edge_counters)
    polled = LOSSES[loss].polled(truth, np.random.default_rng(seed))
    lost = polled.isna().to_numpy()
    if method == "IterativeImputer":
        return {"error": scores(truth.to_numpy()[lost], *[impute(polled)[lost]] * 3)["error"]}
    result = nc.fill(polled) if method == "no topology" else nc.fill(polled, traffic.topology, method=method)
    tables = (table[truth.columns].to_numpy()[lost] for table in (truth, result.loads, result.low, result.high))
    return scores(*tables) | {"held out": result.held_out_error}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", default=MEASURED + SIMULATED)
    parser.add_argument("--losses", nargs="+", choices=LOSSES, default=LOSSES)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options, missed = parser.parse_args(), False
    for network in options.networks:
        for loss in options.losses:
            for method in options.methods:
                mean = pd.DataFrame([trial(network, loss, seed, method) for seed in options.seeds]).mean()
                line = f"{network:<9}{loss:<12}{method:<18}" + "".join(f"{k} {v:.4f}  " for k, v in mean.items())
                if method == DEFAULT and network in TARGETS:
                    met = mean["error"] <= TARGETS[network][loss] and COVERAGE[0] <= mean["coverage"] <= COVERAGE[1]
                    met &= mean["interval score"] <= MOST_INTERVAL_SCORE * mean["error"]
                    line += f"target {TARGETS[network][loss]}: {'met' if met else 'MISSED'}"
                    missed |= not met
                print(line, flush=True)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
