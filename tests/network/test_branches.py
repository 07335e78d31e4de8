import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netcartography import Topology, build_routing
from netcartography.network.branches import Branches
from netcartography.network.conservation import conservation_of


def random_graph(seed):
    return nx.relabel_nodes(nx.connected_watts_strogatz_graph(9, 3, 0.3, seed=seed), str)


@given(st.integers(0, 10_000))
def test_branches_are_exactly_the_shortest_paths(seed):
    graph = random_graph(seed)
    graph.add_edges_from([("0", "4"), ("2", "7")])
    routing = build_routing(Topology.from_links(graph.edges))
    branches, counters = Branches(routing), np.array(routing.counters)
    flow = int(branches.counts.argmax())
    source, target = routing.flows[flow].split("->")
    count = int(branches.counts[flow])
    matrix = branches.matrix(np.full(count, flow), (np.arange(count) + 0.5) / count).toarray()
    paths = [[f"{a}->{b}" for a, b in nx.utils.pairwise(path)] for path in nx.all_shortest_paths(graph, source, target)]
    expected = sorted(sorted([*path, f"{source}:in", f"{target}:out"]) for path in paths)
    assert sorted(sorted(counters[column == 1]) for column in matrix.T) == expected


@given(st.integers(0, 10_000))
def test_closed_routers_conserve_every_flow(seed):
    topology = Topology.from_links([*random_graph(seed).edges, ("0", "5"), ("0", "5")])
    counters = [name for name in topology.counters if name != "3:in"]
    books = conservation_of(topology, counters)
    left_over = abs(books.matrix @ build_routing(topology, counters).matrix).sum(axis=1)
    assert [node for node, closed in zip(topology.nodes, books.closed, strict=True) if not closed] == ["3"]
    assert np.array_equal(left_over < 1e-12, books.closed)
