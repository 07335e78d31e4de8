import cvxpy as cp
import numpy as np
import pytest

from benchmarks.planted import random_network, relative_error
from netcartography.methods import complete_with_entropy, entropy_penalised_flows

NETWORK = random_network(6)
SOURCES, TARGETS = NETWORK.pairs.T


def test_neither_the_flows_nor_their_gravity_model_can_be_improved():
    random = np.random.default_rng(0)
    routing = NETWORK.matrix.toarray() * random.choice([1, 0.5, 0.3], NETWORK.matrix.shape)
    loads = routing @ random.lognormal(size=30)
    loads[random.random(len(loads)) < 0.4] = np.nan
    flows = entropy_penalised_flows([loads], routing, NETWORK.pairs, 0.05, 1e-10, 100_000).flows[0]
    sent, received = cp.Variable(6), cp.Variable(6)
    logarithm = sent[SOURCES] + received[TARGETS]
    cp.Problem(cp.Minimize(cp.sum(cp.exp(logarithm)) - flows @ logarithm), [sent[0] == 0]).solve(cp.CLARABEL)
    best, seen = cp.Variable(30), np.isfinite(loads)
    penalty = 0.05 * np.sqrt(np.nanmean(loads**2)) * cp.sum(cp.kl_div(best, np.exp(logarithm.value)))
    cp.Problem(cp.Minimize(cp.sum_squares(routing[seen] @ best - loads[seen]) / 2 + penalty)).solve(cp.CLARABEL)
    assert relative_error(flows, best.value) < 1e-3


@pytest.mark.parametrize("unit", [1, 1e9])
def test_traffic_that_follows_a_gravity_model_is_completed(unit):
    random = np.random.default_rng(0)
    sent, received = random.lognormal(0, 0.5, (2, 30, 6))
    loads = unit * (sent[:, SOURCES] * received[:, TARGETS]) @ NETWORK.matrix.T
    hidden = random.random(loads.shape) < 0.2
    hidden[:, 2] = True
    completed = complete_with_entropy(np.where(hidden, np.nan, loads), NETWORK.matrix, NETWORK.pairs)
    np.testing.assert_array_equal(completed[~hidden], loads[~hidden])
    assert relative_error(completed[hidden], loads[hidden]) < 0.02


def test_an_idle_router_stays_near_zero():
    loads = np.tile(NETWORK.matrix @ (SOURCES != 0), (2, 1))
    data = loads.copy()
    data[0, NETWORK.counters.index(f"{NETWORK.topology.nodes[0]}:in")] = np.nan
    np.testing.assert_allclose(complete_with_entropy(data, NETWORK.matrix, NETWORK.pairs), loads, atol=0.1)


def test_bad_arguments_get_a_clear_error():
    data = np.ones((2, NETWORK.matrix.shape[0]))
    with pytest.raises(ValueError, match="needs a topology"):
        complete_with_entropy(data, None, None)
    with pytest.raises(ValueError, match="two node numbers"):
        entropy_penalised_flows(data, NETWORK.matrix, NETWORK.pairs[1:])
    with pytest.raises(ValueError, match="negative"):
        entropy_penalised_flows(-data, NETWORK.matrix, NETWORK.pairs)
