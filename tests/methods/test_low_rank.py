import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from benchmarks.planted import orthonormal_rows, plant, random_network, relative_error
from netcartography.errors import ConvergenceWarning
from netcartography.methods import factored_certificate, low_rank_plus_sparse, principal_component_pursuit
from netcartography.methods.low_rank.weights import noise_level

pytestmark = pytest.mark.filterwarnings("error::netcartography.errors.ConvergenceWarning")

SMALL_ROUTINGS = {
    "identity": None,
    "paths": (np.random.default_rng(1).random((7, 15)) < 0.35) * np.random.default_rng(2).choice([0.5, 1], (7, 15)),
    "gaussian": np.random.default_rng(3).standard_normal((7, 10)) / 2,
}


def convex_optimum(data, routing, nuclear_weight, sparse_weight, noisy):
    low_rank, anomalies = cp.Variable(data.shape), cp.Variable((len(data), routing.shape[1]))
    residual = (np.nan_to_num(data) - low_rank - anomalies @ routing.T)[np.isfinite(data)]
    cost = nuclear_weight * cp.normNuc(low_rank) + sparse_weight * cp.sum(cp.abs(anomalies))
    if noisy:
        return cp.Problem(cp.Minimize(cost + cp.sum_squares(residual) / 2)).solve(cp.CLARABEL)
    return cp.Problem(cp.Minimize(cost), [residual == 0]).solve(cp.CLARABEL)


def penalties(fit):
    return fit.nuclear_weight * np.linalg.norm(fit.low_rank, "nuc") + fit.sparse_weight * np.abs(fit.sparse).sum()


def noisy_objective(data, routing, fit):
    return np.nansum((data - fit.low_rank - fit.sparse @ routing.T) ** 2) / 2 + penalties(fit)


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("kind", SMALL_ROUTINGS)
def test_both_solvers_reach_cvxpys_objective(kind, missing):
    routing = np.eye(7) if kind == "identity" else SMALL_ROUTINGS[kind]
    data = plant(routing, 12, 2, 0.06, noise=0.1, missing=missing).data
    optimum = convex_optimum(data, routing, 0.8, 0.3, noisy=True)
    for solver in ("admm", "apg"):
        fit = low_rank_plus_sparse(data, SMALL_ROUTINGS[kind], 0.8, 0.3, solver=solver)
        assert fit.rank and fit.sparse.any()
        assert noisy_objective(data, routing, fit) == pytest.approx(optimum, rel=1e-6)
        assert fit.objective == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("missing", [0, 0.25])
@pytest.mark.parametrize("kind", SMALL_ROUTINGS)
def test_the_noise_free_problem_reaches_cvxpys_objective(kind, missing):
    routing = np.eye(7) if kind == "identity" else SMALL_ROUTINGS[kind]
    data = plant(routing, 12, 2, 0.06, noise=0.1, missing=missing).data
    fit = principal_component_pursuit(data, SMALL_ROUTINGS[kind])
    assert penalties(fit) == pytest.approx(convex_optimum(data, routing, 1, fit.sparse_weight, noisy=False), rel=1e-6)
    assert np.nanmax(np.abs(data - fit.low_rank - fit.sparse @ routing.T)) < 1e-5


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 9), st.integers(1, 14), st.sampled_from([0, 0.3]))
def test_any_shape_meets_the_optimality_conditions(seed, samples, links, flows, missing):
    random = np.random.default_rng(seed)
    routing = (random.random((links, flows)) < 0.4).astype(float)  # has empty and repeated columns
    data = plant(routing, samples, 1, 0.1, noise=0.3, missing=missing, seed=seed).data
    data[0, 0] = 1
    fit = low_rank_plus_sparse(data, routing, *random.uniform(0.1, 2, 2), tolerance=1e-10)
    weights = fit.nuclear_weight, fit.sparse_weight
    assert factored_certificate(data, routing, *fit.factors(), fit.sparse, *weights).holds()


def test_the_partial_svd_reaches_the_same_optimum_as_the_full_one():
    routing = orthonormal_rows(60, 90)
    data = plant(routing, 70, 3, 0.02, noise=0.05, missing=0.1).data
    ours, papers = (low_rank_plus_sparse(data, routing, 1.2, 0.15, solver=solver) for solver in ("admm", "apg"))
    assert ours.rank == 3
    assert noisy_objective(data, routing, ours) == pytest.approx(noisy_objective(data, routing, papers), rel=1e-6)


@pytest.mark.parametrize("rank", [None, 4, 7])
@pytest.mark.parametrize("size", [0.1, 3, 100])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_planted_solution_is_recovered(compressed, size, rank):
    routing = orthonormal_rows(70, 140) if compressed else np.eye(90)
    truth = plant(routing, 120, 4, 0.02, size=size)
    fit = principal_component_pursuit(truth.data, routing if compressed else None, rank)
    assert fit.convergence.converged
    assert relative_error(fit.low_rank, truth.low_rank) < 1e-6
    assert relative_error(fit.sparse, truth.sparse) < 1e-6


def test_recovery_survives_gaps():
    routing = orthonormal_rows(70, 140)
    truth = plant(routing, 120, 3, 0.01, missing=0.15)
    fit = principal_component_pursuit(truth.data, sparse.csr_matrix(routing))
    assert relative_error(fit.low_rank, truth.low_rank) < 1e-6
    assert relative_error(fit.sparse, truth.sparse) < 1e-6


def test_a_limit_on_the_rank_binds_and_the_parts_still_add_up():
    data = plant(np.eye(30), 50, 2, 0.05, noise=0.05).data
    fit = principal_component_pursuit(data, rank=2)
    assert np.linalg.matrix_rank(fit.low_rank) == 2 < principal_component_pursuit(data).rank
    assert relative_error(fit.low_rank + fit.sparse, data) < 1e-6


@given(st.integers(0, 10**6), st.sampled_from([None, 3, 6]), st.sampled_from([0, 0.1]))
def test_outliers_of_every_size_are_split_off(seed, rank, missing):
    truth = plant(np.eye(90), 110, 3, 0.04, missing=missing, seed=seed)
    sizes = 10 ** np.random.default_rng(seed).uniform(-5, 9, truth.sparse.shape)
    data = truth.data + truth.sparse * (sizes - 1)
    fit = principal_component_pursuit(data, rank=rank)
    assert relative_error(fit.low_rank, truth.low_rank) < 2e-6
    assert relative_error(fit.sparse, np.nan_to_num(data - truth.low_rank)) < 1e-9
    assert fit.objective == pytest.approx(penalties(fit))


def test_an_exact_split_that_is_not_the_optimum_is_not_certified():
    truth = plant(np.eye(60), 60, 2, 0.03)
    fit = principal_component_pursuit(truth.data, sparse_weight=0.06)
    planted = np.linalg.norm(truth.low_rank, "nuc") + 0.06 * np.abs(truth.sparse).sum()
    assert penalties(fit) < planted * (1 - 1e-4)
    assert relative_error(fit.low_rank + fit.sparse, truth.data) < 1e-6


@pytest.mark.parametrize("method", [low_rank_plus_sparse, principal_component_pursuit])
@pytest.mark.parametrize("routed", [False, True])
def test_one_wild_value_does_not_hide_the_rest(method, routed):
    routing = random_network(10).matrix.toarray() if routed else np.eye(60)
    truth = plant(routing, 150, 2, 0.002, noise=0.02 * (method is low_rank_plus_sparse))
    truth.data[7] += 1e9 * routing[:, 30]
    fit = method(truth.data, routing if routed else None)
    assert relative_error(fit.low_rank, truth.low_rank) < 0.03
    assert fit.sparse[7, 30] == pytest.approx(1e9, rel=1e-6)


def test_a_wild_value_that_belongs_to_the_low_rank_part_stays_there():
    data = np.outer(np.r_[1e5, np.ones(11)], np.r_[1e5, np.ones(9)])
    fit = principal_component_pursuit(data, sparse_weight=2)
    assert not fit.sparse.any() and relative_error(fit.low_rank, data) < 1e-6


def test_a_large_noisy_table_gets_a_tolerance_that_it_can_reach():
    data = plant(np.eye(30), 3500, 2, 0.02, noise=0.1, missing=0.1).data
    fit, closer = (principal_component_pursuit(data, tolerance=tolerance) for tolerance in (None, 1e-4))
    assert (fit.convergence.tolerance, closer.convergence.tolerance) == (1e-3, 1e-4)
    assert penalties(fit) - penalties(closer) <= fit.convergence.violation * penalties(fit)
    assert np.nanmax(np.abs(data - fit.low_rank - fit.sparse)) < 1e-12
    assert principal_component_pursuit(plant(np.eye(60), 1800, 2, 0.02).data).convergence.tolerance == 1e-6


def test_the_default_weight_allows_for_compression():
    routing = orthonormal_rows(36, 72)
    truth = plant(routing, 120, 5, 0.002, size=1)
    assert relative_error(principal_component_pursuit(truth.data, routing).low_rank, truth.low_rank) < 1e-6


def test_single_precision_and_masked_arrays_are_accepted():
    truth = plant(np.eye(60), 80, 2, 0.02, missing=0.1)
    masked = np.ma.masked_array(np.nan_to_num(truth.data, nan=5).astype(np.float32), np.isnan(truth.data))
    fit = principal_component_pursuit(masked)
    assert relative_error(fit.low_rank, truth.low_rank) < 1e-6
    assert not fit.sparse[masked.mask].any()


def test_an_infinite_weight_gives_basis_pursuit_or_matrix_completion():
    routing = orthonormal_rows(40, 80)
    truth = plant(routing, 20, 0, 0.05)
    fit = principal_component_pursuit(truth.data, routing, nuclear_weight=np.inf)
    assert not fit.low_rank.any() and relative_error(fit.sparse, truth.sparse) < 1e-6
    truth = plant(np.eye(40), 60, 2, 0, missing=0.3)
    fit = principal_component_pursuit(truth.data, sparse_weight=np.inf)
    assert not fit.sparse.any() and relative_error(fit.low_rank, truth.low_rank) < 1e-6


def test_an_infinite_weight_leaves_one_threshold():
    data = plant(np.eye(8), 20, 3, 0.1, noise=0.3).data
    left, values, right = np.linalg.svd(data, full_matrices=False)
    pca = low_rank_plus_sparse(data, None, 4.0, np.inf, tolerance=1e-12).low_rank
    np.testing.assert_allclose(pca, left * np.maximum(values - 4, 0) @ right, atol=1e-4)
    lasso = low_rank_plus_sparse(data, None, np.inf, 1.0, tolerance=1e-12).sparse
    np.testing.assert_allclose(lasso, np.sign(data) * np.maximum(np.abs(data) - 1, 0), atol=1e-4)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_default_weights_find_the_planted_flows(missing):
    routing = random_network(12).matrix
    truth = plant(routing, 300, 3, 0.002, noise=0.1, missing=missing)
    assert noise_level(truth.data) == pytest.approx(0.1, rel=0.25)
    fit = low_rank_plus_sparse(truth.data, routing)
    found, planted = np.abs(fit.sparse) > 1.5, truth.sparse != 0
    assert (found & planted).sum() >= 0.9 * max(found.sum(), planted.sum())


@pytest.mark.parametrize("method", [low_rank_plus_sparse, principal_component_pursuit])
@pytest.mark.parametrize("unit", [1e-200, 1e-6, 1e9, 1e200])
def test_the_unit_does_not_matter(method, unit):
    routing = orthonormal_rows(20, 30)
    data = plant(routing, 40, 2, 0.02, noise=0.05, missing=0.1).data
    plain, scaled = method(data, routing), method(data * unit, routing)
    np.testing.assert_allclose(scaled.low_rank / unit, plain.low_rank, atol=1e-6)
    np.testing.assert_allclose(scaled.sparse / unit, plain.sparse, atol=1e-6)


@pytest.mark.parametrize("method", [low_rank_plus_sparse, principal_component_pursuit])
@pytest.mark.parametrize("level", [0.0, 5e9])
@pytest.mark.parametrize("routing", [None, np.zeros((6, 2))])
def test_idle_and_constant_links_have_no_anomalies(method, level, routing):
    data = np.full((30, 6), level)
    data[:, 0] = 0
    fit = method(data, routing)
    np.testing.assert_allclose(fit.low_rank, data, atol=1e-3 * level)
    assert np.abs(fit.sparse).max() <= 1e-6 * level


def test_the_arguments_are_left_as_they_were():
    routing = sparse.csc_array(([1.0, 0.0, 1.0, 1.0], [0, 1, 2, 2], [0, 2, 4]), shape=(3, 2))
    data = np.asfortranarray(plant(routing, 9, 1, 0.1, noise=0.1, missing=0.2).data)
    before = data.copy()
    low_rank_plus_sparse(data, routing)
    np.testing.assert_array_equal(data, before)
    assert routing.nnz == 4


def test_the_gap_bounds_the_distance_to_the_optimum_when_iterations_run_out():
    routing = SMALL_ROUTINGS["paths"]
    data = plant(routing, 12, 2, 0.06, noise=0.1, missing=0.2).data
    with pytest.warns(ConvergenceWarning, match="after 4 iterations"):
        early = low_rank_plus_sparse(data, routing, 0.8, 0.3, max_iterations=4)
    excess = 1 - low_rank_plus_sparse(data, routing, 0.8, 0.3).objective / early.objective
    assert not early.convergence.converged
    assert 1e-4 < excess <= early.convergence.violation


def test_data_that_nothing_can_fit_is_not_called_solved():
    with pytest.warns(ConvergenceWarning):
        fit = principal_component_pursuit(np.eye(3), np.ones((3, 1)), nuclear_weight=np.inf)
    assert not fit.convergence.converged


def test_the_certificate_tells_a_stationary_point_of_too_low_a_rank_from_the_optimum():
    data = plant(np.eye(8), 20, 3, 0).data
    left, values, right = np.linalg.svd(data, full_matrices=False)

    def judge(rank, stretch=1.0):
        root = np.sqrt(values[:rank] - 1)
        return factored_certificate(data, None, left[:, :rank] * root * stretch, right[:rank].T * root, 0 * data, 1, 50)

    assert judge(3).holds()
    assert judge(2).stationarity < 1e-9 and not judge(2).holds()
    assert judge(2).spectral_ratio == pytest.approx(values[2])
    assert judge(3, stretch=1.01).stationarity > 1e-2


@pytest.mark.parametrize("method", [low_rank_plus_sparse, principal_component_pursuit])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": np.ones(4)}, "row per sample"),
        ({"data": np.ones((0, 3))}, "row per sample"),
        ({"data": [["a", "b"]]}, "real numbers"),
        ({"data": np.ones((2, 2)) * 1j}, "complex"),
        ({"data": [[1, np.inf]]}, "row 0, column 1"),
        ({"data": np.full((2, 2), np.nan)}, "missing"),
        ({"routing": np.ones((5, 3))}, "Transpose"),
        ({"routing": np.ones(3)}, "row per link"),
        ({"routing": np.full((3, 2), np.nan)}, "NaN"),
        ({"sparse_weight": -1}, "sparse_weight"),
        ({"sparse_weight": "high"}, "sparse_weight"),
        ({"nuclear_weight": 0}, "nuclear_weight"),
        ({"nuclear_weight": np.nan}, "nuclear_weight"),
        ({"max_iterations": 0}, "max_iterations"),
    ],
)
def test_bad_arguments_get_a_clear_error(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        method(**{"data": np.ones((4, 3))} | arguments)


def test_importing_one_method_loads_neither_the_others_nor_numba():
    code = "from netcartography.methods import low_rank_plus_sparse; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "netcartography.methods.low_rank.batch" in loaded
    assert not {"numba", "pandas", "netcartography.methods.dictionary"} & set(loaded)
