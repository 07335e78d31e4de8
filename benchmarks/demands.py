"""The error of the traffic matrix, beside tomogravity and the gravity model."""

from functools import cache
from typing import get_args

import numpy as np

import netcartography as nc
from benchmarks.data import NETWORKS, PAIRS
from benchmarks.fill_cases import SIMULATED, backbone, noisy, scores
from benchmarks.tables import paired, percent, show, target
from netcartography.methods.tomography.flows import Method

DEFAULT, *PEERS = get_args(Method)
AIMS, LEAST_COVERAGE = (0.21, 0.35), 0.8  # the highest errors on Abilene and GÉANT, with all counters
CASES = ALL, LINKS, TENTH = (
    "Link and edge counters",
    "Link counters only",
    "All counters, and the tenth of the flows that look largest",
)


@cache
def trial(network: str, case: str, method: Method) -> dict[str, float]:
    traffic = backbone(network)
    loads, truth = noisy(traffic.loads(case != LINKS), np.random.default_rng(0)), traffic.flows
    result = nc.estimate_demands(loads, traffic.topology, method=method)
    if case == TENTH:
        largest = result.flows.mean_bps.nlargest(truth.shape[1] // 10).index
        result = nc.estimate_demands(loads, traffic.topology, method=method, measured_flows=truth[largest])
    tables = [table.to_numpy(float) for table in (truth, result.demands, result.low, result.high)]
    sure = result.flows.well_determined.to_numpy()
    return scores(*tables) | {
        "sure": tables[0][:, sure].sum() / tables[0].sum(),
        "their error": scores(*(table[:, sure] for table in tables))["error"] if sure.any() else np.nan,
    }


def errors(case: str, networks=NETWORKS) -> dict[str, str]:
    def cell(name: str, method: Method = DEFAULT) -> str:
        return paired((trial(network, case, method)[name] for network in networks), percent)

    return {
        "error": cell("error"),
        "coverage": cell("coverage"),
        **{f"`{peer}`": cell("error", peer) for peer in PEERS},
        "traffic in well-determined flows": cell("sure"),
        "their error": cell("their error"),
    }


def main() -> None:
    show(({"given": case, **errors(case)} for case in CASES), PAIRS)
    found = [trial(network, ALL, DEFAULT) for network in NETWORKS]
    met = all(one["error"] <= aim and one["coverage"] >= LEAST_COVERAGE for one, aim in zip(found, AIMS, strict=True))
    print(f"The first row's target is {target(paired(AIMS, percent), met)}.\n")
    show(({"network": name, **errors(ALL, [name])} for name in SIMULATED), "The first row on simulated traffic.")


if __name__ == "__main__":
    main()
