"""A topology drafted from the counters alone."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netcartography as nc
from benchmarks.data import measured_backbone
from netcartography.cli import main
from tests.io.exports import long_table, poll_ports, with_ports

TIME = pd.date_range("2024-03-01", periods=96, freq="5min", tz="UTC")
THERE, BACK, THIRD, FOURTH = np.random.default_rng(0).uniform(1e9, 2e9, (4, len(TIME)))


def cables(topology):
    return {(link.source, link.source_port, link.target, link.target_port) for link in topology.links}


def skewed_polls(loads, topology, seed):
    table = long_table(poll_ports(loads, topology, np.random.default_rng(seed), skew=299, jitter=5))
    return table.sample(frac=0.98, random_state=seed)


def network(seed):
    graph = nx.connected_watts_strogatz_graph(8, 4, 0.3, seed=seed)
    topology = with_ports(nc.Topology.from_links([(f"r{a}", f"r{b}") for a, b in graph.edges]))
    simulated = nc.simulate(topology, days=1, seed=seed, lost_polls=0, misreads_per_day=0, failures_per_day=0)
    return topology, skewed_polls(simulated.loads, topology, seed)


def check_ports(ports):
    columns = {
        f"{port}:{side}": rates for port, both in ports.items() for side, rates in zip(("in", "out"), both, strict=True)
    }
    return nc.check(pd.DataFrame(columns, TIME))


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_a_random_network_is_recovered(seed):
    topology, polls = network(seed)
    draft = nc.check(nc.read_loads(polls, counters=True)).draft
    assert cables(draft) == cables(topology)
    assert {(edge.node, edge.port) for edge in draft.edge_ports} == {(node, "et-1/0/0") for node in topology.nodes}


@pytest.mark.parametrize("name", ["abilene", "geant"])
def test_a_measured_backbone_is_recovered(public_data, name):
    backbone = measured_backbone(name).first_days(7)
    topology, loads = with_ports(backbone.topology), backbone.loads()
    polls = skewed_polls(loads.asfreq(loads.index[1] - loads.index[0]).interpolate(), topology, 0)
    assert cables(nc.check(nc.read_loads(polls, counters=True)).draft) == cables(topology)


def test_the_draft_is_a_topology_file_for_the_same_data(tmp_path):
    topology, polls = network(0)
    polls.to_csv(tmp_path / "polls.csv", index=False)
    main(["check", "--loads", str(tmp_path / "polls.csv"), "--counters", "--out", str(tmp_path)])
    draft = nc.read_topology(tmp_path / "draft_topology.csv")
    checked = nc.check(nc.read_loads(tmp_path / "polls.csv", draft, counters=True), draft)
    assert cables(draft) == cables(topology)
    assert checked.tested_routers == 8
    assert [finding.kind for finding in checked.findings] == ["weights_assumed"]


def test_members_subinterfaces_and_virtual_ports_are_left_out():
    bundle = {"ae0": (BACK + THIRD, THERE + FOURTH), "x1": (BACK, THERE), "x2": (THIRD, FOURTH)}
    ports = {f"A:{name}{unit}": both for name, both in bundle.items() for unit in ("", ".0")}
    ports |= {f"B:{name}": both[::-1] for name, both in bundle.items()}
    ports |= dict.fromkeys(["B:e1", "B:Vlan10"], (THERE[::-1], BACK[::-1]))
    draft = check_ports(ports).draft
    assert cables(draft) == {("A", "ae0", "B", "ae0"), ("B", "ae0", "A", "ae0")}
    assert [(edge.node, edge.port) for edge in draft.edge_ports] == [("B", "e1")]


def test_ports_that_are_unrelated_idle_or_steady_are_not_paired():
    steady, idle = (np.full(len(TIME), 800.0),) * 2, (np.zeros(len(TIME)),) * 2
    ports = {"A:e0": (THERE, BACK), "B:e0": (THIRD, FOURTH), "A:e1": steady, "B:e1": steady, "A:e2": idle, "B:e2": idle}
    assert check_ports(ports).draft is None


def test_a_pair_with_a_rival_is_doubted():
    checked = check_ports({"A:e0": (THERE, BACK), "B:e0": (BACK, THERE), "C:e0": (BACK, THERE)})
    assert "draft_doubt" in {finding.kind for finding in checked.findings}
