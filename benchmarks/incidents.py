"""The default detector beside the published methods and median bands, on measured traffic with planted incidents."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.data import NETWORKS, PAIRS, measured_backbone
from benchmarks.incident_trials import Trial, plant
from benchmarks.settings import sized
from benchmarks.tables import figure, fixed, paired, percent, show

ALL, LINKS, ONLINE = "Link and edge counters", "Link counters only", "`--online`"
FAULTS = "With failures, misreads and 5% of polls lost"
CASES = {
    ALL: {},
    FAULTS: {"faults": True, "lost": 0.05},
    LINKS: {"edge_counters": False},
    "20% of polls lost": {"lost": 0.2},
    "Routers polled up to a step apart": {"skew": 1},
    ONLINE: {},
}
DEFAULT, PEERS = "pursuit", ("low-rank", "pca")
METHODS = DEFAULT, *PEERS, "bands"
SEEDS = sized(3, 1)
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


def run_trials() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The mean figures of each method, the shares that no method could name, and the default's flow incidents."""
    rows, hidden, named = [], [], []
    for network in NETWORKS:
        backbone = measured_backbone(network)
        for (case, settings), seed in product(CASES.items(), range(SEEDS)):
            trial, place = plant(backbone, seed, **settings), {"case": case, "network": network}
            if case in (ALL, LINKS):
                hidden.append(place | dict(zip(("twin", "faint"), trial.hidden(), strict=True)))
            for method in METHODS:
                detection = nc.detect(trial.loads, backbone.topology, method=method, online=case == ONLINE)
                found = trial.scored(detection.incidents)
                rows.append(place | {"method": method} | figures(trial, found))
                if method == DEFAULT:
                    named.append(found[found["kind"] == "flow"])
    return (
        pd.DataFrame(rows).groupby(["case", "method", "network"]).mean(),
        pd.DataFrame(hidden).groupby(["case", "network"]).mean(),
        pd.concat(named),
    )


def show_methods(means: pd.DataFrame) -> None:
    def cell(case, method, name, form=percent):
        return paired(means.loc[case, method][name], form)

    daily = partial(fixed, decimals=1)
    show(
        (
            {
                "case": case,
                "recall": cell(case, DEFAULT, "recall"),
                "false a day": cell(case, DEFAULT, "false/day", daily),
                "all a day": cell(case, DEFAULT, "all/day", figure),
                "error of the peak": cell(case, DEFAULT, "size error"),
            }
            | {f"`{peer}` recall": cell(case, peer, "at 1 false") for peer in PEERS}
            for case in CASES
        ),
        PAIRS,
    )
    show(
        (
            {"case": case}
            | {f"`{peer}` recall": cell(case, peer, "recall") for peer in PEERS}
            | {f"`{peer}` false a day": cell(case, peer, "false/day", daily) for peer in PEERS}
            | {"`bands` all a day": cell(case, "bands", "all/day", figure)}
            for case in CASES
        ),
        "The peers' lists uncut. `bands` names no flow.",
    )
    print(
        f"The default found {cell(FAULTS, DEFAULT, 'links')} of the failed links, and "
        f"{cell(FAULTS, DEFAULT, 'misreads')} of the misreads. Online, it reported the median incident "
        f"{cell(ONLINE, DEFAULT, 'delay', daily)} samples after its first.\n"
    )


def show_hidden(shares: pd.DataFrame) -> None:
    names = {"twin": "another flow loads the same counters", "faint": "faint"}
    rows = (
        {"case": case} | {name: paired(shares.loc[case][column], percent) for column, name in names.items()}
        for case in (ALL, LINKS)
    )
    show(rows, "The planted incidents that no method could name.")


def show_calibration(flows: pd.DataFrame) -> None:
    rows = (
        {
            "confidence": f"{span.left:g} to {span.right:g}",
            "incidents": f"{len(group):,}",
            "mean stated": fixed(group["confidence"].mean(), 3),
            "share that were true": fixed(group["true"].mean(), 3),
        }
        for span, group in flows.groupby(pd.cut(flows["confidence"], CONFIDENCES))
    )
    show(rows, "The default's flow incidents, on both networks and in all cases.")


def main() -> None:
    means, hidden, named = run_trials()
    show_methods(means)
    show_hidden(hidden)
    show_calibration(named)


if __name__ == "__main__":
    main()
