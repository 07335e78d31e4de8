import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.simulation.abilene import abilene


@pytest.fixture(scope="module")
def day():
    return nc.simulate(abilene(), days=1, failures_per_day=0, misreads_per_day=0)


def test_the_incidents_are_those_of_detect_with_the_same_options(day):
    result = nc.analyze(day.loads, abilene(), max_per_day=1)
    pd.testing.assert_frame_equal(result.incidents, nc.detect(day.loads, abilene(), max_per_day=1).incidents)
    assert result.demands.shape == day.flows.shape


def test_a_misread_is_estimated_in_the_loads_and_kept_in_the_rates(day):
    loads = day.loads.copy()
    cell = loads.index[150], "Denver->Kansas City"
    truth = day.true_loads.loc[cell]
    loads.loc[cell] = 2 * truth
    given = loads.copy()
    result = nc.analyze(loads, abilene())
    tables = result.outputs()
    assert "bad_counter" in set(result.incidents.kind)
    assert tables["rates"].loc[cell] == 2 * truth
    assert result.loads.loc[cell] == pytest.approx(truth, rel=0.15)
    assert not tables["measured"].loc[cell]
    np.testing.assert_array_equal(loads, given)
