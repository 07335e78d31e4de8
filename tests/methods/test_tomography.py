import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from netcartography.methods.conservation import Conservation
from netcartography.methods.tomography import nearest
from netcartography.methods.tomography.bursts import find_bursts
from netcartography.methods.tomography.flows import estimate_flows
from netcartography.methods.tomography.problem import Problem
from netcartography.methods.tomography.restlessness import Fluctuations
from netcartography.network.routing import build_routing
from netcartography.network.topology import Topology
from netcartography.numerics.sparse_products import inverse_covariance, quadratic_diagonal, weighted_gram

ROUTING = build_routing(Topology.from_links([*zip("ABCDEFG", "BCDEFGA", strict=True), ("A", "D", 2.5)]))
R, FLOWS = ROUTING.matrix, len(ROUTING.flows)


def problem_of(loads):
    rows = np.zeros(len(loads), int)
    return Problem(loads, 0 * loads, (R,), rows, ROUTING.pairs, 288, np.empty((len(loads), 0)), np.empty(0, int))


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 9))
def test_sparse_products_equal_the_dense_ones(seed, rows, columns):
    rng = np.random.default_rng(seed)
    dense, weights = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.5), rng.random(columns)
    matrix, gram = sparse.csc_array(dense), (dense * weights) @ dense.T
    np.testing.assert_allclose(weighted_gram(matrix, weights), np.tril(gram), atol=1e-12)
    np.testing.assert_allclose(quadratic_diagonal(matrix, gram), np.diag(dense.T @ gram @ dense), atol=1e-10)
    inverse = inverse_covariance(matrix, weights, np.ones(rows))
    np.testing.assert_allclose(inverse, np.linalg.inv(gram + np.eye(rows)), atol=1e-8)


def test_nearest_flows_solves_its_convex_problem():
    rng = np.random.default_rng(0)
    truth, prior, freedom = rng.lognormal(0, 0.7, (3, FLOWS))
    x = cp.Variable(FLOWS)
    divergence = cp.multiply(2 * prior**-0.5, x) - 4 * cp.sqrt(x)
    cp.Problem(cp.Minimize(divergence @ (1 / freedom)), [R @ x == R @ truth]).solve()
    found = nearest.nearest_flows(R, R @ truth, prior, np.full(R.shape[0], 1e-10), freedom)
    np.testing.assert_allclose(found, x.value, rtol=0.01)


def test_nearest_samples_solves_its_quadratic_programme(monkeypatch):
    monkeypatch.setattr(nearest, "GRADIENT_STEPS", 400)
    rng = np.random.default_rng(0)
    loads, prior = R @ rng.lognormal(0, 1.5, (FLOWS, 4)), rng.lognormal(0, 1, (FLOWS, 4))
    variance, noise = rng.lognormal(size=(FLOWS, 1)), np.full(R.shape[0], 1e-4)
    x = cp.Variable(prior.shape, nonneg=True)
    cp.Problem(cp.Minimize(cp.sum_squares((x - prior) / variance**0.5) + cp.sum_squares(R @ x - loads) / 1e-4)).solve()
    found = nearest.nearest_samples(R, loads, prior, variance, noise, inverse_covariance(R, variance[:, 0], noise))
    assert (x.value < 1e-5).any()
    assert np.abs(found - x.value).sum() < 0.01 * x.value.sum()


def test_the_counters_covariance_gives_each_flows_variance():
    rng = np.random.default_rng(0)
    deviation = 0.002 * rng.lognormal(0, 0.6, FLOWS)
    flows = 0.2 + deviation * rng.normal(size=(2000, FLOWS))
    found = Fluctuations.learn(problem_of(flows @ R.T), flows @ R.T, np.full(FLOWS, 0.2), 1).overall
    ratio = np.sqrt(found / 2) / deviation
    assert 0.8 < np.median(ratio) < 1  # taming the wildest changes shrinks all variances a little
    assert np.median(np.abs(ratio / np.median(ratio) - 1)) < 0.08


def test_bursts_are_taken_from_their_own_flows_and_within_their_bounds():
    rng = np.random.default_rng(0)
    planted = np.zeros((50, FLOWS))
    planted[[3, 20, 20, 40], [5, 9, 30, 17]] = 40, 60, 50, -45
    misfit = (planted + rng.normal(size=planted.shape)) @ R.T
    precision = inverse_covariance(R, np.ones(FLOWS), np.full(R.shape[0], 1e-4))
    np.testing.assert_allclose(find_bursts(R, precision, misfit, 5, 0).toarray(), planted, atol=12)
    lowest = np.where(np.arange(FLOWS) == 5, np.nan, 0)
    bounded = find_bursts(R, precision, misfit, 5, 0, lowest).toarray()
    assert bounded.min() == bounded[:, 5].max() == 0 < bounded[20, 9]


def test_a_small_flow_that_often_bursts_is_not_taken_for_a_large_one():
    rng = np.random.default_rng(0)
    sizes, flow = 0.1 * rng.lognormal(0, 0.8, FLOWS), ROUTING.flows.index("B->E")
    sizes[flow] = 0.02
    flows = sizes + 0.04 * sizes**0.75 * rng.normal(size=(800, FLOWS))
    flows[::25, flow] += 0.5
    assert np.median(estimate_flows(problem_of(flows @ R.T)).flows[:, flow]) < 2 * sizes[flow]


def test_flows_far_from_gravity_are_sized_by_their_fluctuations():
    rng = np.random.default_rng(0)
    sizes = 0.1 * rng.lognormal(0, 1.2, FLOWS)
    flows = sizes + 0.04 * sizes**0.75 * rng.normal(size=(800, FLOWS))
    errors = {
        method: np.abs(estimate_flows(problem_of(flows @ R.T), method).flows - flows).sum() / flows.sum()
        for method in ("covariance", "tomogravity", "gravity")
    }
    assert 2 * errors["covariance"] < errors["tomogravity"] < errors["gravity"]


def test_gravity_is_the_product_of_the_edge_totals():
    flows = np.random.default_rng(0).lognormal(-2, 0.5, (5, FLOWS))
    loads, (source, target) = flows @ R.T, ROUTING.pairs.T
    products = loads[:, -14:-7][:, source] * loads[:, -7:][:, target]
    expected = products * (flows.sum(axis=1) / products.sum(axis=1))[:, None]
    np.testing.assert_allclose(estimate_flows(problem_of(loads), "gravity").flows, expected, rtol=1e-3)


def test_a_surge_goes_to_its_own_flow():
    rng = np.random.default_rng(0)
    flows, flow = 0.2 + 0.01 * rng.normal(size=(300, FLOWS)), ROUTING.flows.index("B->E")
    flows[150, flow] += 3
    assert estimate_flows(problem_of(flows @ R.T)).flows[150, flow] == pytest.approx(3.2, rel=0.05)


@given(st.integers(0, 999), st.integers(2, 60), st.floats(0, 1), st.sampled_from(["covariance", "tomogravity"]))
def test_any_loads_give_ordered_ranges_and_flows_that_explain_them(seed, times, idle, method):
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(-2, 1, FLOWS) * (rng.random(FLOWS) >= idle)
    loads = (sizes * rng.lognormal(0, seed % 3 * 0.2, (times, FLOWS))) @ R.T
    result = estimate_flows(problem_of(loads), method)
    assert (np.diff([result.low, result.flows, result.high], axis=0, prepend=0) >= 0).all()
    assert np.abs(result.flows @ R.T - loads).sum() <= 0.01 * loads.sum() + 1e-4 * loads.size


@pytest.mark.parametrize("noise", [0.002, 0.03])
def test_the_counters_noise_is_read_from_the_broken_sums(noise):
    rng = np.random.default_rng(0)
    loads = rng.lognormal(0, 0.1, (500, FLOWS)) @ R.T * (1 + noise * rng.normal(size=(500, R.shape[0])))
    np.testing.assert_allclose(Conservation.of(R).noise(loads, loads.mean(axis=0)), noise, rtol=0.2)
