import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.analysis.detection.fault_watch import FaultWatch
from netcartography.analysis.detection.recent import Recent, usual_loads
from netcartography.simulation.abilene import abilene


@pytest.mark.parametrize("seed", [0, 2, 3, 5])
def test_following_a_history_gives_the_verdicts_of_single_updates(seed):
    topology = abilene()
    faults = {"failures_per_day": 4, "misreads_per_day": 12, "lost_polls": 0.1}
    table = nc.simulate(topology, days=2, seed=seed, **faults).loads
    loads, routing = table.to_numpy(copy=True), nc.build_routing(topology, table.columns)
    links = loads[:, : len(topology.links)]
    if seed % 2:
        links[links == 0] = np.nan  # ports that stop answering when they are down
    loads[:200, 3], loads[200:203, 3] = np.nan, [1e9, 1e9, 1e13]  # a misread just after a counter's first reading
    one, other = (FaultWatch(routing, Recent.like(loads[:36])) for _ in range(2))

    expected = {row: each for row, each in enumerate(map(one.update, loads)) if each.down or each.misread.any()}
    found = dict(other.follow(loads))

    assert any(each.down for each in expected.values()) and expected[202].misread[3]
    assert found.keys() == expected.keys()
    for row, verdict in found.items():
        np.testing.assert_equal(vars(verdict), vars(expected[row]))
    np.testing.assert_equal(vars(other.recent), vars(one.recent))


@pytest.mark.parametrize("rows", [0, 1, 2, 9])
@pytest.mark.parametrize("quantile", [0, 0.2, 0.5, 1])
def test_usual_loads_are_the_quantiles_of_the_readings(rows, quantile):
    loads, chance = np.random.default_rng(0).random((2, rows, 40))
    loads[chance < np.linspace(0, 1, 40)] = np.nan
    np.testing.assert_allclose(usual_loads(loads, quantile), pd.DataFrame(loads).quantile(quantile))
