from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcartography import InputError, Link, Topology, build_routing
from netcartography.network.topology import Route


def shares(routing, flow):
    column = routing.matrix[:, [routing.flows.index(flow)]].toarray().ravel()
    return {counter: share for counter, share in zip(routing.counters, column, strict=True) if share}


def walk(graph, node, target, share, seen):
    """The oracle: forward a flow recursively, asking networkx for each router's next hops."""
    hops = {path[1] for path in nx.all_shortest_paths(graph, node, target, "weight") if len(path) > 1}
    for hop in hops:
        seen[f"{node}->{hop}"] = seen.get(f"{node}->{hop}", 0) + share / len(hops)
        walk(graph, hop, target, share / len(hops), seen)
    return seen


@given(st.integers(0, 10_000))
def test_shares_match_recursive_forwarding(seed):
    rng = np.random.default_rng(seed)
    graph = nx.relabel_nodes(nx.connected_watts_strogatz_graph(7, 4, 0.5, seed=seed), str).to_directed()
    nx.set_edge_attributes(graph, {edge: int(rng.integers(1, 4)) for edge in graph.edges}, "weight")
    routing = build_routing(Topology.from_links(graph.edges(data="weight")))
    for flow in routing.flows:
        source, target = flow.split("->")
        expected = walk(graph, source, target, 1.0, {f"{source}:in": 1, f"{target}:out": 1})
        assert shares(routing, flow) == pytest.approx(expected)


def test_traffic_splits_per_hop_not_per_path():
    topology = Topology.from_links([*map(tuple, ["SA", "SB", "BC", "BD", "CT", "DT"]), ("A", "T", 2)])
    seen = shares(build_routing(topology), "S->T")
    assert (seen["S->A"], seen["B->C"]) == (0.5, 0.25)


def test_fractional_weights_still_tie():
    topology = Topology.from_links([("A", "B", 0.1), ("B", "C", 0.2), ("A", "C", 0.3)])
    assert shares(build_routing(topology), "A->C")["A->C"] == 0.5


def test_parallel_links_share_the_load_and_keep_their_weight():
    topology = Topology.from_links([("A", "B", 2), ("A", "B", 2), ("A", "C", 1), ("C", "B", 2)])
    routing = build_routing(topology, ["A->B#1", "A->B#2", "A->B", "A->C"])
    assert shares(routing, "A->B") == {"A->B#1": 0.5, "A->B#2": 0.5, "A->B": 1}
    assert shares(routing.without(topology.circuits[0]), "A->B") == {"A->B#2": 1, "A->B": 1}


def test_circuits_pair_parallel_links_by_port():
    ports = [("A", "B", "a1", "b1"), ("A", "B", "a2", "b2"), ("B", "A", "b2", "a2"), ("B", "A", "b1", "a1")]
    topology = Topology.from_links(Link(a, b, source_port=here, target_port=there) for a, b, here, there in ports)
    assert topology.circuits == ((0, 3), (1, 2))


def test_pairs_with_no_path_are_left_out_and_cut_flows_keep_their_column():
    topology = Topology.from_links([("A", "B"), ("C", "D")])
    routing = build_routing(topology)
    assert routing.flows == ("A->B", "B->A", "C->D", "D->C")
    assert shares(routing.without(topology.circuits[0]), "A->B") == {}


def test_explicit_routes_hold_until_they_fail():
    triangle = Topology.from_links([("A", "B"), ("B", "C"), ("A", "C")])
    routing = build_routing(replace(triangle, routes=(Route((0, 1), 3), Route((2,), 1))), ["A->B", "B->C", "A->C"])
    assert shares(routing, "A->C") == {"A->B": 0.75, "B->C": 0.75, "A->C": 0.25}
    assert shares(routing.without([1]), "A->C") == {"A->C": 1}


@pytest.mark.parametrize("link", [("A", "B", -1), ("A", "B", 0), ("A", "B", float("nan")), ("A", "A")])
def test_impossible_links_are_refused(link):
    with pytest.raises(InputError, match="Link A->"):
        Topology.from_links([link])
