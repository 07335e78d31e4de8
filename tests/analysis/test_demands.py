import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.analysis.demands import demands_from_observations
from netcartography.analysis.faults import Faults
from netcartography.analysis.observations import observe
from netcartography.analysis.windows import Sweep
from netcartography.cli import main
from netcartography.distributed.options import Windows
from netcartography.io.topology_csv import topology_table

TOPOLOGY = nc.Topology.from_links([*zip("ABCDEF", "BCDEFA", strict=True), ("A", "D", 2.5), ("F", "G")])
CALM = {"incidents_per_day": 0, "failures_per_day": 0, "misreads_per_day": 0}


@pytest.fixture(scope="module")
def days():
    return nc.simulate(TOPOLOGY, days=2, **CALM)


@pytest.fixture(scope="module")
def estimated(days):
    return nc.estimate_demands(days.loads, TOPOLOGY)


def error(estimate, truth):
    return np.abs(estimate - truth).to_numpy().sum() / truth.to_numpy().sum()


def test_the_default_beats_tomogravity_and_explains_the_counters(days, estimated):
    rival = nc.estimate_demands(days.loads, TOPOLOGY, method="tomogravity")
    assert error(estimated.demands, days.flows) < 0.8 * error(rival.demands, days.flows)
    assert ((estimated.low <= days.flows) & (days.flows <= estimated.high)).mean(axis=None) > 0.8
    assert error(estimated.demands.to_numpy() @ nc.build_routing(TOPOLOGY).matrix.T, days.true_loads) < 0.01


def test_well_determined_flows_are_the_accurate_ones(days, estimated):
    sure = estimated.flows.well_determined
    assert 0 < sure.sum() < len(sure)
    errors = [error(estimated.demands.loc[:, chosen], days.flows.loc[:, chosen]) for chosen in (sure, ~sure)]
    assert errors[0] < min(0.15, errors[1] / 2)


def test_link_counters_alone_will_do(days):
    links = [name for name in days.loads if "->" in name]
    results = [nc.estimate_demands(days.loads[links], TOPOLOGY, method=name) for name in ("covariance", "tomogravity")]
    assert error(results[0].demands, days.flows) < error(results[1].demands, days.flows)
    assert results[0].misfit < 0.01


def test_a_flow_that_no_counter_sees_is_called_a_guess(days):
    result = nc.estimate_demands(days.loads[["A->B", "B->C"]], TOPOLOGY)
    assert "unseen_flows" in {finding.kind for finding in result.findings}
    assert not result.flows.well_determined["F->G"]
    assert result.demands.notna().all(axis=None)


def test_measured_flows_are_kept_improve_the_others_and_still_help_after_they_end(days, estimated):
    worst = (estimated.demands - days.flows).abs().sum().nlargest(8).index
    others = days.flows.columns.difference(worst)
    result = nc.estimate_demands(days.loads, TOPOLOGY, measured_flows=days.flows[worst].iloc[:288])
    for table in result.demands, result.low, result.high:
        np.testing.assert_allclose(table[worst].iloc[:288], days.flows[worst].iloc[:288], rtol=1e-5)
    assert (result.high[worst] > result.low[worst]).iloc[288:].all(axis=None)
    assert result.flows.measured_share[worst].tolist() == [0.5] * 8
    for part in (slice(None, 288), days.flows.columns.isin(others)), slice(288, None):
        helped, alone = (error(each.demands.iloc[part], days.flows.iloc[part]) for each in (result, estimated))
        assert helped < 0.8 * alone


def test_hourly_measurements_of_every_flow_are_enough(days, estimated):
    result = nc.estimate_demands(days.loads, TOPOLOGY, measured_flows=days.flows.resample("1h").mean())
    assert error(result.demands, days.flows) < 0.6 * error(estimated.demands, days.flows)


def test_an_idle_network_has_no_demands_and_no_misfit(days):
    result = nc.estimate_demands(0 * days.loads.iloc[:50], TOPOLOGY)
    assert result.misfit == result.high.max(axis=None) == 0


def test_unusable_measured_flows_are_refused(days):
    with pytest.raises(nc.InputError, match="'A->Z' is no flow"):
        nc.estimate_demands(days.loads, TOPOLOGY, measured_flows=days.flows.rename(columns={"A->B": "A->Z"}))
    with pytest.raises(nc.InputError, match="no value falls between"):
        nc.estimate_demands(days.loads, TOPOLOGY, measured_flows=days.flows.shift(freq="30D"))


def test_a_misread_does_not_reach_the_demands(days, estimated):
    loads = days.loads.copy()
    loads.iloc[300, 0] = 1000 * days.true_loads.iloc[300, 0]
    assert error(nc.estimate_demands(loads, TOPOLOGY).demands.iloc[300], estimated.demands.iloc[300]) < 0.05


def test_demands_hold_still_through_a_reroute_and_cut_off_flows_are_zero(days, estimated):
    usual = nc.build_routing(TOPOLOGY)
    rerouted, span = usual.without([*TOPOLOGY.circuits[0], *TOPOLOGY.circuits[-1]]), slice(300, 320)
    cut_off = np.array(["G" in flow for flow in usual.flows])
    loads, truth = days.true_loads.copy(), days.flows.iloc[span] * ~cut_off
    loads.iloc[span] = truth.to_numpy(float) @ rerouted.matrix.T
    spans = ((slice(0, 300), usual), (span, rerouted), (slice(320, len(loads)), usual))
    observations, faults = observe(loads, TOPOLOGY), Faults(np.zeros(loads.shape, bool), spans)
    result = demands_from_observations(observations, faults, Sweep(observations, Windows()))
    assert (result.high.iloc[span, cut_off] == 0).all(axis=None)
    assert error(result.demands.iloc[span], truth) < 1.3 * error(estimated.demands.iloc[span] * ~cut_off, truth)


def test_the_busy_hour_and_a_chosen_time(estimated):
    hourly = estimated.demands.astype(float).rolling(12).mean()
    np.testing.assert_allclose(estimated.at(), hourly.loc[hourly.sum(axis=1).idxmax()])
    assert (estimated.at(estimated.demands.index[7] + pd.Timedelta("4min")) == estimated.demands.iloc[7]).all()
    for time, message in ("1999-01-01", "no loads at 1999"), ("noon", "not a time"):
        with pytest.raises(nc.InputError, match=message):
            estimated.at(time)


def test_the_command_takes_measured_flows_and_exports(days, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    days.loads.to_csv("loads.csv")
    days.flows[["A->C"]].to_csv("netflow.csv")
    topology_table(TOPOLOGY).to_csv("topology.csv", index=False)
    inputs = ["--loads", "loads.csv", "--topology", "topology.csv", "--measured-flows", "netflow.csv"]
    main(["demands", *inputs, "--export", "pyntm", "--export", "sndlib", "--at", days.loads.index[5].isoformat()])
    assert "Estimated 42 flows" in capsys.readouterr().out
    rows = [line.split("\t") for line in (tmp_path / "out/pyntm_model.tsv").read_text().splitlines()]
    (exported,) = (int(row[2]) for row in rows if row[:2] == ["A", "C"])
    assert exported == pytest.approx(days.flows["A->C"].iloc[5], rel=1e-5)
    assert nc.read_topology("out/sndlib_network.txt").nodes == TOPOLOGY.nodes
    assert pd.read_csv("out/flows.csv", index_col="flow").well_determined["A->C"]
