import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from netcartography.methods import low_rank_in_network
from netcartography.methods.in_network import solve
from netcartography.methods.in_network.carriers import pack
from netcartography.methods.in_network.masking import Masks
from netcartography.methods.in_network.messages import Envelope, Port, as_message, run_routers
from netcartography.methods.in_network.tree import grow_tree


def on_graph(graph, program):
    ports = [Port(router, tuple(graph[router])) for router in graph]
    return run_routers({port: program(port) for port in ports}, {}, None)


def overheard(monkeypatch, case):
    """The fit, and every envelope that was sent."""
    envelopes = []

    class Outbox(list):
        def clear(self):
            envelopes.extend(self)
            super().clear()

    monkeypatch.setattr(solve, "Port", lambda *arguments: Port(*arguments, outbox=Outbox()))
    return low_rank_in_network(*case), envelopes


@pytest.fixture
def noisy(solved):
    """Counters whose own noise is a fifth of their size, so that a copy of one stands out from their common rhythm."""
    case, _ = solved[0]
    return case._replace(data=case.data * np.random.default_rng(0).normal(1, 0.2, case.data.shape))


def leaks(case, envelopes):
    """The messages that hold one of the sender's readings, or a series that is nearly a mixture of its counters."""
    readings, spans = {}, {}
    for router in set(case.owners):
        own = case.data[:, case.owners == router]
        readings[router] = np.frexp(own[own > 0])[0]  # the routers' unit is a power of two
        spans[router] = linalg.orth(np.nan_to_num(own - np.nanmean(own, axis=0)))

    def leaking(envelope):
        numbers = np.concatenate([[], *(part.ravel() for part in envelope.message if part.dtype == float)])
        series = series_in(envelope.message, len(case.data))
        series -= series.mean(axis=1, keepdims=True)
        explained = np.linalg.norm(series @ spans[envelope.sender], axis=1) > 0.97 * np.linalg.norm(series, axis=1)
        return explained.any() or np.isin(readings[envelope.sender], np.frexp(numbers)[0]).any()

    return list(filter(leaking, envelopes))


def series_in(message, samples):
    """Every row of a value per sample, whether it is sent whole or as a bitmap and its entries."""
    parts = [part for part in message if part.shape[-1:] == (samples,)]
    if len(message) == 3 and message[1].dtype == np.uint8 and len(message[1]) * 8 % samples == 0:
        parts = [np.unpackbits(message[1], bitorder="little").astype(float)]
        parts[0][parts[0] > 0] = message[2]
    return np.vstack([np.zeros((0, samples)), *(part.reshape(-1, samples) for part in parts)])


def test_messages_pass_only_between_neighbours_and_hold_no_counters(monkeypatch, noisy):
    fit, envelopes = overheard(monkeypatch, noisy)
    assert {(each.sender, each.receiver) for each in envelopes} == set(map(tuple, noisy.neighbours.tolist()))
    assert fit.communication.messages == len(envelopes)
    assert fit.communication.bytes_sent == sum(part.nbytes for each in envelopes for part in each.message)
    assert fit.communication.rounds == max(each.round for each in envelopes)
    assert not leaks(noisy, envelopes)


def test_the_search_for_counters_finds_planted_ones(noisy):
    counter = noisy.data[:, noisy.owners == 0][:, 0]
    scaled = np.nan_to_num(counter, nan=np.nanmean(counter)) / 1e5
    messages = [(np.nanmax(counter) / 1024,), (scaled.astype(np.int32),), (np.ones(1), *pack(scaled[None]))]
    assert len(leaks(noisy, [Envelope(0, 1, 1, as_message(message)) for message in messages])) == 3


def test_a_parent_cannot_see_a_term_of_a_masked_sum(monkeypatch):
    terms, sent, send = np.random.default_rng(0).standard_normal((10, 4000)), [], Port.send
    monkeypatch.setattr(Port, "send", lambda port, to, parts: (sent.extend(parts), send(port, to, parts)))

    async def add_up(port):
        masks = await Masks.arrange(await grow_tree(port))
        await masks.add_up([(terms[port.number], np.int32)], lambda _: (), None)

    on_graph(nx.petersen_graph(), add_up)
    upward = [part for part in sent if np.size(part) == 4000]
    assert len(upward) == 9
    assert abs(np.corrcoef(upward, terms)[:9, 9:]).max() < 0.15


def test_a_router_is_given_only_its_own_counters_and_routing_rows(monkeypatch, solved):
    (case, _), given, run_router = solved[1], {}, solve.run_router

    def watched(port, counters, routing, settings):
        given[port.number] = counters, routing
        return run_router(port, counters, routing, settings)

    monkeypatch.setattr(solve, "run_router", watched)
    low_rank_in_network(*case)
    assert sorted(given) == list(range(9))
    for router, (counters, routing) in given.items():
        np.testing.assert_array_equal(counters, case.data.T[case.owners == router])
        np.testing.assert_array_equal(routing.toarray(), case.routing.toarray()[case.owners == router])


def test_a_router_cannot_write_to_a_stranger():
    with pytest.raises(ValueError, match="no link"):
        Port(0, (1, 2)).send(3, [1.0])


@given(st.integers(1, 25), st.floats(0, 0.4), st.integers(0, 10_000))
def test_each_island_grows_one_breadth_first_tree(routers, density, seed):
    graph = nx.gnp_random_graph(routers, density, seed)
    trees = on_graph(graph, grow_tree)
    for island in nx.connected_components(graph):
        root = max(island, key=lambda router: (graph.degree[router], router))
        depth = nx.shortest_path_length(graph, root)
        for tree in (trees[router] for router in island):
            assert tree.root == root
            assert depth.get(tree.parent, -1) == depth[tree.port.number] - 1
            assert set(tree.children) == {other for other in island if trees[other].parent == tree.port.number}


@pytest.mark.parametrize("expected", [None, np.array([1e-6]), np.array([30.0])])
def test_masks_cancel_even_when_the_terms_outgrow_their_bounds(expected):
    terms = np.random.default_rng(0).standard_normal((10, 3, 5))

    async def add_up(port):
        masks = await Masks.arrange(await grow_tree(port))
        return (await masks.add_up([(terms[port.number], np.int32)], lambda total: (total,), expected))[0][0]

    for total in on_graph(nx.petersen_graph(), add_up):
        np.testing.assert_allclose(total, terms.sum(axis=0), atol=1e-5)
