"""How simulated traffic compares with measured traffic on the same topology."""

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.data import NETWORKS, measured_backbone
from benchmarks.settings import sized
from benchmarks.tables import figure, show

SEEDS = sized(9, 1)


def statistics(topology: nc.Topology, table: pd.DataFrame) -> dict[str, float]:
    """The properties of a week of flows that make detection, filling and estimation hard."""
    routing, flows = nc.build_routing(topology), table.to_numpy(float)
    per_day = round(pd.Timedelta(days=1) / (table.index[1] - table.index[0]))
    means, loads = flows.mean(axis=0), flows @ routing.matrix.T
    sent, received = (np.bincount(end, means)[end] for end in routing.pairs.T)
    gravity = sent * received * means.sum() / (sent * received).sum()
    steps = np.median(abs(np.diff(flows, axis=0)), axis=0)
    active = (steps > 0) & (means > np.quantile(means, 0.2))
    strays = abs(flows - table.rolling(per_day // 12 + 1, center=True, min_periods=1).median().to_numpy())
    day = table.sum(axis=1).groupby(table.index.time).median()
    return {
        "share of traffic in the largest tenth of flows": np.sort(means)[-(len(means) // 10) :].sum() / means.sum(),
        "error of the gravity model": abs(gravity - means).sum() / means.sum(),
        "power of the mean that variance follows": 2 * np.polyfit(np.log(means[active]), np.log(steps[active]), 1)[0],
        "flows' deviation from their means": abs(flows - means).sum() / flows.sum(),
        "error of interpolating one lost poll": abs(np.diff(loads, 2, axis=0)).mean() / 2 / loads.mean(),
        "change of loads in a day": abs(loads[per_day:] - loads[:-per_day]).mean() / loads.mean(),
        "busy hour over quiet hour": np.quantile(day, 0.95) / np.quantile(day, 0.05),
        "flows a sample that stray by 15% of a typical load": (strays > 0.15 * np.median(loads.mean(axis=0))).sum()
        / len(flows),
    }


def main() -> None:
    columns = {}
    for network, name in NETWORKS.items():
        measured = measured_backbone(network).first_days(7)
        calm = {
            "step": measured.flows.index[1] - measured.flows.index[0],
            "incidents_per_day": 0,
            "failures_per_day": 0,
        }
        weeks = (nc.simulate(measured.topology, seed=seed, **calm) for seed in range(SEEDS))
        columns[name] = statistics(measured.topology, measured.flows)
        columns[f"{name}, simulated"] = pd.DataFrame(statistics(measured.topology, w.flows) for w in weeks).median()
    table = pd.DataFrame(columns).map(figure)
    show({"property": name.capitalize(), **row} for name, row in table.iterrows())


if __name__ == "__main__":
    main()
