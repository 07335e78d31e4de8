"""The default detector beside the published methods and median bands, on measured traffic with planted incidents."""

import argparse
import time

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.data import measured_backbone
from benchmarks.incident_trials import Trial, plant

CASES = {
    "all counters": {},
    "faults": {"faults": True, "lost": 0.05},
    "backbone only": {"edge_counters": False},
    "20% lost": {"lost": 0.2},
    "skewed polls": {"skew": 1},
    "online": {},
}
METHODS = ("pursuit", "low-rank", "pca", "bands")
CONFIDENCES = [0, 0.9, 0.97, 0.99, 1]


def figures(trial: Trial, found: pd.DataFrame) -> dict[str, float]:
    planted, step = trial.planted, trial.loads.index[1] - trial.loads.index[0]
    hits = found[found["planted"] >= 0].drop_duplicates("planted")
    flows, truth = hits[hits["kind"] == "flow"], planted.loc[hits.loc[hits["kind"] == "flow", "planted"]]
    within_budget = ((~found["true"]).cumsum() <= trial.days)[flows.index]
    share = {kind: (hits["kind"] == kind).sum() / len(rows) for kind, rows in planted.groupby("kind")}
    return {
        "recall": share["flow"],
        "at 1 false": within_budget.sum() / (planted["kind"] == "flow").sum(),
        "false/day": (~found["true"]).sum() / trial.days,
        "all/day": len(found) / trial.days,
        "size error": (flows["peak_bps"] / truth["peak_bps"].to_numpy() - 1).abs().median(),
        "links": share.get("link_down", np.nan),
        "misreads": share.get("bad_counter", np.nan),
        "delay": ((flows["alerted"] - truth["start"].set_axis(flows.index)) / step).median(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    rows, hidden, named = [], [], []
    for network in ("abilene", "geant"):
        backbone = measured_backbone(network)
        for case, settings in CASES.items():
            for seed in range(options.seeds):
                trial, online = plant(backbone, seed, **settings), case == "online"
                if case in ("all counters", "backbone only"):
                    hidden.append((network, case, *trial.hidden()))
                for method in options.methods:
                    start = time.process_time()
                    incidents = nc.detect(trial.loads, backbone.topology, method=method, online=online).incidents
                    seconds, found = time.process_time() - start, trial.scored(incidents)
                    rows.append(
                        {"network": network, "case": case, "method": method, **figures(trial, found), "s": seconds}
                    )
                    named += [found[found["kind"] == "flow"]] * (method == "pursuit")
    print(pd.DataFrame(rows).groupby(["network", "case", "method"], sort=False).mean().round(2).to_string(na_rep=""))
    print("\nPlanted incidents that the counters cannot identify")
    print(
        pd.DataFrame(hidden, columns=["network", "case", "twin", "faint"]).groupby(["network", "case"]).mean().round(3)
    )
    if named:
        flows = pd.concat(named)
        groups = flows.groupby(pd.cut(flows["confidence"], CONFIDENCES))
        print("\nThe default's confidence beside the share of its flow incidents that were true")
        print(groups.agg(incidents=("true", "size"), stated=("confidence", "mean"), true=("true", "mean")).round(3))


if __name__ == "__main__":
    main()
