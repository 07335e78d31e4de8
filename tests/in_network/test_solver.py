import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from benchmarks.data import measured_backbone
from benchmarks.in_network import Case
from benchmarks.planted import plant, random_network, relative_error
from netcartography.analysis.in_network import counter_owners
from netcartography.errors import ConvergenceWarning, InputError
from netcartography.methods import factored_certificate, low_rank_in_network, low_rank_plus_sparse
from tests.methods.test_low_rank import SMALL_ROUTINGS, convex_optimum

pytestmark = pytest.mark.filterwarnings("error::netcartography.errors.ConvergenceWarning")

LINE = np.array([(0, 1), (1, 2), (2, 3)])


def assert_optimal(case, fit):
    optimum = case.central(fit).objective
    assert case.objective(fit) == pytest.approx(optimum, rel=1e-3)
    assert fit.objective == pytest.approx(case.objective(fit), rel=1e-6)
    assert fit.certificate.lower_bound <= optimum * (1 + 1e-6)


def test_the_routers_reach_the_central_optimum_with_nearly_its_weights(solved):
    for case, fit in solved:
        assert_optimal(case, fit)
        central = low_rank_plus_sparse(case.data, case.routing, tolerance=0.1)
        assert fit.islands[0].nuclear_weight == pytest.approx(central.nuclear_weight, rel=0.1)
        assert fit.islands[0].sparse_weight == pytest.approx(central.sparse_weight, rel=0.1)
        assert 0 < fit.certificate.consensus_error < 0.01


def test_measured_abilene(public_data):
    backbone = measured_backbone("abilene").first_days(1)
    case = Case.of(backbone.loads(), backbone.topology)
    assert_optimal(case, low_rank_in_network(*case))


def test_a_tight_tolerance_reaches_cvxpys_objective():
    routing = SMALL_ROUTINGS["paths"]
    data = plant(routing, 12, 2, 0.06, noise=0.1, missing=0.25).data
    fit = low_rank_in_network(data, routing, np.arange(7) % 4, LINE, 0.8, 0.3, tolerance=1e-6)
    assert fit.objective == pytest.approx(convex_optimum(data, routing, 0.8, 0.3, noisy=True), rel=1e-6)
    left, values, right = np.linalg.svd(fit.low_rank, full_matrices=False)
    factors = left * np.sqrt(values), right.T * np.sqrt(values)
    assert factored_certificate(data, routing, *factors, fit.sparse, 0.8, 0.3).holds()


def test_the_papers_iteration_reaches_cvxpys_objective_and_too_low_a_rank_is_not_certified():
    routing = SMALL_ROUTINGS["paths"]
    data = plant(routing, 12, 2, 0.06, noise=0.1, missing=0.25).data
    problem = data, routing, np.arange(7) % 4, LINE, 0.8, 0.3
    optimum = convex_optimum(data, routing, 0.8, 0.3, noisy=True)
    fit = low_rank_in_network(*problem, consensus_rank=5, tolerance=1e-5, max_iterations=5000)
    assert fit.objective == pytest.approx(optimum, rel=1e-5)
    with pytest.warns(ConvergenceWarning):
        narrow = low_rank_in_network(*problem[:4], 0.05, 0.3, consensus_rank=1, max_iterations=300)
    assert narrow.certificate.spectral_ratio > 1.01
    assert narrow.certificate.lower_bound < convex_optimum(data, routing, 0.05, 0.3, noisy=True) < narrow.objective


@pytest.mark.parametrize("iterations", [1, 6])
def test_an_unfinished_run_warns_and_its_certificate_is_still_true(solved, iterations):
    case, _ = solved[0]
    with pytest.warns(ConvergenceWarning):
        fit = low_rank_in_network(*case, max_iterations=iterations)
    residual = np.nan_to_num(case.data - fit.low_rank - fit.sparse @ case.routing.T)
    ratio = np.linalg.norm(residual, 2) / fit.islands[0].nuclear_weight
    assert fit.certificate.spectral_ratio == pytest.approx(ratio, rel=1e-6)
    assert fit.certificate.lower_bound < case.central(fit).objective < 0.999 * fit.objective


@settings(max_examples=10)
@given(st.integers(1, 7), st.integers(1, 30), st.integers(0, 10_000))
def test_any_network_and_any_sharing_of_the_counters(routers, samples, seed):
    """Flows are seen by routers far apart, and some routers hold no counter."""
    random = np.random.default_rng(seed)
    routing = (random.random((12, 20)) < 0.2) * random.uniform(0.3, 1, (12, 20))
    links = [(router, random.integers(router)) for router in range(1, routers)]
    links += random.integers(routers, size=(2, 2)).tolist()
    data = plant(routing, samples, 2, 0.03, noise=0.05, missing=0.2, seed=seed).data * 10.0 ** random.integers(-9, 12)
    case = Case(data, routing, random.integers(routers, size=12), links)
    assert_optimal(case, low_rank_in_network(*case))


def test_robust_pca_finds_the_planted_outliers():
    planted = plant(np.eye(60), 80, 3, 0.03, noise=0.01, missing=0.1)
    fit = low_rank_in_network(planted.data, None, np.arange(60) % 4, LINE)
    assert relative_error(fit.low_rank, planted.low_rank) < 0.05
    assert ((abs(fit.sparse) > 1) == ((planted.sparse != 0) & np.isfinite(planted.data))).all()


def test_matrix_completion_fills_the_gaps():
    planted = plant(np.eye(60), 80, 3, 0, noise=0.01, missing=0.5)
    fit = low_rank_in_network(planted.data, None, np.arange(60) % 4, LINE, 0.1, np.inf)
    assert relative_error(fit.low_rank, planted.low_rank) < 0.02
    assert fit.islands[0].rank >= 3 and not fit.sparse.any()


def test_the_factors_widen_to_a_high_rank():
    case = Case(plant(np.eye(60), 80, 40, 0.01, noise=0.01).data, np.eye(60), np.arange(60) % 4, LINE)
    fit = low_rank_in_network(*case, 0.5, 0.2)
    assert fit.islands[0].rank == case.central(fit).rank >= 40


def test_a_wild_value_does_not_hide_the_rest(solved):
    case, _ = solved[0]
    case = case._replace(data=case.data.copy())
    case.data[30, 3] = 1e5 * np.nanmean(case.data)
    fit = low_rank_in_network(*case)
    calm = np.arange(len(case.data)) != 30
    assert relative_error(fit.low_rank[calm], case.central(fit).low_rank[calm]) < 1e-3


def test_each_island_solves_its_own_problem():
    network = random_network(5)
    routing, owners, links = network.matrix.toarray(), counter_owners(network), network.topology.ends
    parts = [size * plant(routing, 30, 2, 0.01, noise=0.05, seed=size).data for size in (1, 1000)]
    silent = np.full((30, 1), np.nan)
    whole = low_rank_in_network(
        np.hstack([*parts, silent]),
        block_diag(routing, routing, 1),
        np.r_[owners, owners + 5, 11],
        np.vstack([links, links + 5]),
    )
    alone = [low_rank_in_network(part, routing, owners, links) for part in parts]
    assert [island.routers for island in whole.islands] == [5, 5, 1, 1]
    assert whole.objective == pytest.approx(sum(fit.objective for fit in alone))
    np.testing.assert_allclose(whole.low_rank, np.hstack([*(fit.low_rank for fit in alone), np.zeros((30, 1))]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"owners": [0, 1]}, "a router for each"),
        ({"owners": [0, 1, -1]}, "owners must be"),
        ({"owners": ["a", "b", "c"]}, "owners must be"),
        ({"neighbours": [(0, 1), (2,)]}, "neighbours must be"),
        ({"neighbours": nx.to_numpy_array(nx.path_graph(3), dtype=int)}, "two routers for each link"),
        ({"neighbours": [(0, 1)]}, "no path between them"),
        ({"nuclear_weight": np.inf}, "Give a finite one"),
        ({"tolerance": 0}, "tolerance is 0"),
        ({"data": np.ones((40_000, 3)), "routing": np.ones((3, 1000))}, "at least 120,120,000 values"),
        ({"data": np.ones((2501, 2501)), "routing": None, "owners": [0] * 2501}, "at most 2,500"),
    ],
)
def test_bad_input_is_refused(change, message):
    usual = {"data": np.ones((5, 3)), "routing": np.ones((3, 2)), "owners": [0, 1, 2], "neighbours": LINE}
    with pytest.raises(InputError, match=message):
        low_rank_in_network(**usual | change)
