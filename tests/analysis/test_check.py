import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import netcartography as nc
from benchmarks.checking import FAULTS, plant, polled
from benchmarks.data import measured_backbone
from netcartography.cli import main
from netcartography.io.output import write_outputs
from netcartography.io.topology_csv import topology_table
from netcartography.network.topology import EdgePort
from tests.io.exports import long_table, poll_ports, with_ports

LINKS = [("A", "B", 2), ("B", "C", 3), ("C", "D", 7), ("D", "E", 5), ("E", "F", 4), ("F", "A", 3), ("B", "E", 5)]
TOPOLOGY = nc.Topology.from_links(LINKS)
CALM = {"days": 2, "failures_per_day": 0, "misreads_per_day": 0, "lost_polls": 0}
SIMULATED = nc.simulate(TOPOLOGY, **CALM)


@pytest.fixture
def loads():
    return SIMULATED.loads.copy()


def complaints(loads, topology=TOPOLOGY):
    return [finding for finding in nc.check(loads, topology).findings if finding.severity != "note"]


def named(loads, topology=TOPOLOGY):
    return sorted((finding.kind, finding.subject) for finding in complaints(loads, topology))


def loads_of(flows, topology=TOPOLOGY):
    routing = nc.build_routing(topology)
    return pd.DataFrame(flows.to_numpy(float) @ routing.matrix.T, flows.index, routing.counters)


def without_traffic(pattern):
    flows = SIMULATED.flows.copy()
    flows[flows.filter(regex=pattern).columns] = 0
    return loads_of(flows)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([0, 0.005, 0.02]), st.sampled_from([0, 0.1]), st.booleans())
def test_incidents_failures_and_lost_polls_are_no_findings(seed, noise, lost, edges):
    simulated = nc.simulate(TOPOLOGY, days=3, seed=seed, noise=noise, lost_polls=lost, edge_counters=edges)
    assert not complaints(simulated.loads)


@pytest.mark.parametrize("name", ["abilene", "geant"])
def test_measured_traffic_gives_no_findings_however_it_is_polled(public_data, name):
    backbone, rng = measured_backbone(name).first_days(7), np.random.default_rng(0)
    loads, topology = backbone.loads(), with_ports(backbone.topology)
    assert not complaints(loads, topology)
    assert not complaints(polled(loads, 0.02, rng), topology)
    assert not complaints(backbone.loads(edge_counters=False), topology)
    step = loads.index[1] - loads.index[0]
    ports = poll_ports(loads.asfreq(step).interpolate(), topology, rng, skew=step.seconds - 1, jitter=5)
    assert not complaints(nc.read_loads(long_table(ports), topology, counters=True), topology)


@pytest.mark.parametrize("kind", FAULTS)
@settings(max_examples=6)
@given(st.integers(0, 999))
def test_a_planted_mistake_is_named_and_nothing_else_is_blamed(kind, seed):
    rng = np.random.default_rng(seed)
    *faulty, names = plant(kind, polled(SIMULATED.true_loads, 0.005, rng), TOPOLOGY, rng)
    errors = [finding for finding in complaints(*faulty) if finding.severity == "error"]
    assert errors
    assert all(finding.kind == kind and finding.subject in names for finding in errors)


@pytest.mark.parametrize(
    ("counter", "factor", "kind", "words"),
    [("A->B", 1 / 8, "factor_of_8", "8 times too low"), ("C:in", 1e3, "factor_of_1000", "1,000 times too high")],
)
def test_a_unit_that_changes_is_dated(loads, counter, factor, kind, words):
    loads.loc["2025-03-04":, counter] *= factor
    checked = nc.check(loads, TOPOLOGY)
    [finding] = complaints(loads)
    assert (finding.kind, finding.subject) == (kind, counter)
    assert f"{words} from 2025-03-04 00:00 to 2025-03-04 23:55" in finding.message
    assert_array_equal(checked.rates, loads)


def test_mistakes_at_one_router_are_each_named(loads):
    loads["A->B"] *= 8
    loads.loc["2025-03-04":, "B->E"] = 0
    loads[["D:in", "D:out"]] = loads[["D:out", "D:in"]].to_numpy()
    assert named(loads) == [("factor_of_8", "A->B"), ("stuck", "B->E"), ("swapped", "D:out")]


def test_a_counter_of_some_other_port(loads):
    loads["C->D"] = np.random.default_rng(0).uniform(1, 3, len(loads)) * loads["C->D"].max()
    assert named(loads) == [("wrong_port", "C->D")]


def test_a_port_that_is_not_counted_breaks_conservation(loads):
    loads["C:in"] *= 0.6
    [finding] = complaints(loads)
    assert (finding.kind, finding.subject) == ("conservation", "C")
    assert "more leaves C than enters" in finding.message


def test_an_edge_counter_that_is_stuck_at_zero(loads):
    loads.loc["2025-03-04":, "C:out"] = 0
    assert named(loads) == [("stuck", "C:out")]


def test_an_idle_counter_is_not_blamed_for_another_fault():
    loads = without_traffic("->C")
    assert not complaints(loads)
    loads["B->C"] *= 8
    assert named(loads) == [("factor_of_8", "B->C")]


def test_a_repeated_value_needs_no_topology(loads):
    loads.iloc[300:400, 0] = loads.iloc[300, 0]
    assert named(loads, None) == [("stuck", "A->B")]


def test_a_router_with_no_edge_port_is_a_transit_where_others_have_them():
    loads = without_traffic("B").drop(columns=["B:in", "B:out"])
    edged = nc.Topology(TOPOLOGY.nodes, TOPOLOGY.links, tuple(EdgePort(node, "e0") for node in "ACDEF"))
    assert [nc.check(loads, each).tested_routers for each in (TOPOLOGY, edged)] == [5, 6]
    assert not complaints(loads, edged)


def test_parallel_links_may_be_counted_together_and_apart():
    topology = nc.Topology.from_links([*LINKS, LINKS[0]])
    loads = loads_of(SIMULATED.flows, topology)
    loads["A->B"] = loads.pop("A->B#2") + loads["A->B#1"]
    assert nc.check(loads, topology).tested_routers == 6
    assert not complaints(loads, topology)


def test_missing_data(loads):
    loads["A->B"] = np.nan
    loads.iloc[200:, 1] = np.nan
    loads.iloc[np.arange(len(loads)) % 4 > 0, 2] = np.nan
    loads.iloc[50:100] = np.nan
    expected = [("data_stopped", ""), ("data_stopped", "B->C"), ("mostly_missing", "C->D"), ("no_data", "A->B")]
    assert named(loads) == expected


def test_more_than_the_capacity(loads):
    small = nc.Topology.from_links([(*LINKS[0], 1e6), *LINKS[1:]])
    assert named(loads, small) == [("over_capacity", "A->B"), ("over_capacity", "B->A")]


def test_traffic_where_no_shortest_path_goes(loads):
    assert [kind for kind, _ in named(loads, nc.Topology.from_links([*LINKS[:-1], ("B", "E", 50)]))] == ["off_path"]


def test_flows_that_look_alike_and_the_counter_that_helps():
    line = nc.Topology.from_links([("A", "B"), ("B", "C")])
    loads = nc.simulate(line, **CALM).loads
    [finding] = nc.check(loads.drop(columns=["B->C", "B:in", "B:out", "C:out", "A:in"]), line).findings
    assert (finding.kind, finding.subject) == ("ambiguous_flows", "B->C")
    assert "A->B and A->C" in finding.message
    assert "No counter sees 1 flow: B->C" in finding.message
    assert not nc.check(loads, line).findings


def test_flows_are_not_routed_on_a_very_large_network(loads, monkeypatch):
    monkeypatch.setattr("netcartography.analysis.topology_checks.MOST_ROUTED", 5)
    loads["A->B"] *= 8
    assert [finding.kind for finding in nc.check(loads, TOPOLOGY).findings] == ["factor_of_8", "flows_unchecked"]


def test_a_link_that_is_idle_or_constant_is_no_incident():
    stub = nc.Topology.from_links([*LINKS, ("A", "Z")])
    loads = SIMULATED.loads.assign(**{"A->Z": 0.0, "Z->A": 1200.0})
    incidents = nc.detect(loads, stub).incidents
    assert np.isfinite(incidents.score).all()
    assert "Z" not in {*incidents.source, *incidents.target}


def test_the_commands_report_findings_and_keep_names_as_text(loads, tmp_path, capsys):
    names = {"A": "=1+1", "B": "NA", "C": "007"}
    topology = nc.Topology.from_links([(names.get(a, a), names.get(b, b), cost) for a, b, cost in LINKS])
    loads["A->B"] /= 8
    loads.iloc[5, 3] = -1
    tables = {"topology": topology_table(topology), "given": loads.set_axis(topology.labels, axis=1)}
    topology_file, loads_file = map(str, write_outputs(tmp_path, tables))
    inputs = ["--topology", topology_file, "--loads", loads_file, "--out", str(tmp_path / "out"), "--json"]
    main(["check", *inputs])
    assert json.loads(capsys.readouterr().out)["findings"][0]["subject"] == "=1+1->NA"
    assert pd.read_csv(tmp_path / "out" / "findings.csv").subject[0] == "'=1+1->NA"
    assert list(pd.read_csv(tmp_path / "out" / "dropped.csv").reason) == ["negative"]
    assert list(nc.read_loads(tmp_path / "out" / "rates.csv"))[:2] == ["=1+1->NA", "NA->007"]
    main(["analyze", *inputs])
    assert "reads 8 times too low" in (tmp_path / "out" / "report.html").read_text()
