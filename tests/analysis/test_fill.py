import json

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.analysis.faults import Faults
from netcartography.analysis.fill import fill_observations
from netcartography.analysis.observations import observe
from netcartography.analysis.windows import Sweep
from netcartography.cli import main
from netcartography.distributed.options import Windows
from netcartography.io.topology_csv import topology_table

TOPOLOGY = nc.Topology.from_links([*zip("ABCDE", "BCDEA", strict=True), ("A", "C", 1.5)])
CALM = {"incidents_per_day": 0, "failures_per_day": 0, "misreads_per_day": 0}


@pytest.fixture(scope="module")
def day():
    return nc.simulate(TOPOLOGY, days=1, lost_polls=0.1, **CALM)


def error(estimate, truth):
    return np.abs(estimate - truth).to_numpy().sum() / truth.to_numpy().sum()


def kinds(result):
    return {finding.kind: finding for finding in result.findings}


@pytest.mark.parametrize("method", ["smoother", "interpolation", "dictionary", "wavelets", "entropy"])
def test_every_method_keeps_the_readings_and_fills_the_rest(day, method):
    loads = day.loads.iloc[:96]
    result = nc.fill(loads, TOPOLOGY, method=method)
    pd.testing.assert_frame_equal(result.loads.where(result.measured), loads, check_freq=False)
    assert ((result.low >= 0) & (result.low <= result.loads) & (result.loads <= result.high)).all(axis=None)
    assert error(result.loads, day.true_loads.iloc[:96]) < 0.03
    assert 0 < result.held_out_error < 0.3


def test_a_link_that_was_never_polled_follows_from_the_routing(day):
    result = nc.fill(day.loads.drop(columns="A->B"), TOPOLOGY)
    truth = day.true_loads["A->B"]
    assert error(result.loads["A->B"], truth) < 0.05
    assert 0.8 < truth.between(result.low["A->B"], result.high["A->B"]).mean() < 1
    assert not result.measured["A->B"].any()
    assert kinds(result)["implied"].subject == "A->B"


def test_a_link_that_nothing_determines_stays_empty_and_edge_counters_are_not_missed(day):
    links = [name for name in day.loads if "->" in name]
    result = nc.fill(day.loads[links].assign(**{"A->B": np.nan}), TOPOLOGY)
    # Nothing passes through B, so its two outgoing links add up to what enters there.
    assert list(result.loads) == [*links, "B:in"]
    assert error(result.loads["B:in"], day.true_loads["B:in"]) < 0.02
    assert result.loads[links].isna().sum().to_dict() == {name: len(day.loads) * (name == "A->B") for name in links}
    assert kinds(result)["undetermined"].subject == "A->B"


def test_a_counter_with_one_reading_gets_values_and_a_wide_range(day):
    loads = day.true_loads.copy()
    loads.iloc[1:, 0] = np.nan
    result = nc.fill(loads)
    assert result.loads.notna().all(axis=None)
    assert day.true_loads.iloc[:, 0].between(result.low.iloc[:, 0], result.high.iloc[:, 0]).mean() > 0.7


def test_a_misread_is_kept_and_named_but_spoils_no_estimate(day):
    loads = day.true_loads.copy()
    loads.iloc[100, 0] *= 1000
    loads.iloc[[99, 101], 0] = np.nan
    result = nc.fill(loads, TOPOLOGY)
    assert result.loads.iloc[100, 0] == loads.iloc[100, 0]
    assert error(result.loads.iloc[[99, 101], 0], day.true_loads.iloc[[99, 101], 0]) < 0.02
    assert kinds(result)["misread"].subject == loads.columns[0]


def test_gaps_during_a_reroute_follow_the_new_routing(day):
    usual = nc.build_routing(TOPOLOGY)
    rerouted, span = usual.without(TOPOLOGY.circuits[0]), slice(100, 120)
    truth = day.true_loads.copy()
    truth.iloc[span] = day.flows.to_numpy(float)[span] @ rerouted.matrix.T
    loads, lost = truth.copy(), ["A->B", "A->C"]
    loads.loc[loads.index[90:130], lost] = np.nan
    spans = ((slice(0, 100), usual), (span, rerouted), (slice(120, len(loads)), usual))
    observations, faults = observe(loads, TOPOLOGY), Faults(np.zeros(loads.shape, bool), spans)
    result = fill_observations(observations, faults, Sweep(observations, Windows()))
    assert (result.high["A->B"].iloc[span] == 0).all()
    assert error(result.loads["A->C"].iloc[span], truth["A->C"].iloc[span]) < 0.02
    assert error(result.loads[lost].iloc[120:130], truth[lost].iloc[120:130]) < 0.1


def test_percent_of_capacity_is_filled_without_the_routings_sums(day):
    truth = 50 * day.true_loads / day.true_loads.max()
    loads = truth.where(day.loads.notna())
    loads.attrs = {"unit": "percent"}
    assert error(nc.fill(loads, TOPOLOGY).loads, truth) < 0.005


def test_complete_loads_pass_through(day):
    result = nc.fill(day.true_loads, TOPOLOGY)
    assert (result.high == day.true_loads).all(axis=None)
    assert result.summary()["held_out_error"] is None


def test_bad_choices_are_refused(day):
    with pytest.raises(nc.InputError, match="no fill method 'magic'"):
        nc.fill(day.loads, method="magic")
    with pytest.raises(nc.InputError, match="needs a topology"):
        nc.fill(day.loads, method="entropy")


def test_the_command_writes_the_same_four_tables_every_time(day, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    day.loads.to_csv("loads.csv")
    topology_table(TOPOLOGY).to_csv("topology.csv", index=False)
    for folder in "one", "two":
        main(["fill", "--loads", "loads.csv", "--topology", "topology.csv", "--out", folder, "--json"])
        assert json.loads(capsys.readouterr().out)["filled_samples"] == day.loads.isna().sum().sum()
    for name in "loads", "loads_low", "loads_high", "measured":
        assert (tmp_path / f"one/{name}.csv").read_bytes() == (tmp_path / f"two/{name}.csv").read_bytes()
    assert (pd.read_csv("one/measured.csv", index_col="time").to_numpy() == day.loads.notna().to_numpy()).all()
