"""The paper's identities, each against an oracle that shares no code with the solver."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.decomposition import PCA

from benchmarks.robust_planted import planted_table
from netcartography import RobustPCA
from netcartography.methods.robust.outlier_step import kept_share, robust_cost
from netcartography.methods.robust.stable_pursuit import stable_pursuit

PAPER = {"within_subspace": False, "standardize": False, "tol": 1e-10, "max_iter": 5000}
PENALTIES = {
    "huber": lambda o, t: 2 * t * o,
    "log": lambda o, t: 2 * t**2 * np.log1p(o / t),
    "trimmed": lambda o, t: t**2 * (o > 0),
}


def huber(sizes, penalty):
    return np.where(sizes <= penalty / 2, sizes**2, penalty * sizes - penalty**2 / 4).sum()


@given(st.floats(0, 30), st.floats(0.1, 10), st.sampled_from(list(PENALTIES)))
def test_the_outlier_step_is_the_best_of_a_fine_grid(size, threshold, loss):
    def cost(outlier):
        return (size - outlier) ** 2 + PENALTIES[loss](outlier, threshold)

    found = cost(size * (1 - kept_share(np.array([size]), threshold, loss)[0]))
    assert found <= cost(np.linspace(0, size, 5001)).min() + 1e-9
    assert robust_cost(np.array([size]), threshold, loss) == pytest.approx(found, abs=1e-9)


def test_the_log_penalty_is_where_reweighted_thresholds_end():
    sizes, outliers = np.array([0.5, 1.9, 2.4, 7, 100]), np.zeros(5)
    for _ in range(500):
        outliers = np.maximum(sizes - 2**2 / (2 + outliers), 0)
    np.testing.assert_allclose(sizes * (1 - kept_share(sizes, 2, "log")), outliers, atol=1e-9)


def test_outlying_rows_give_hubers_estimator():
    data, penalty = planted_table(40, 4, 1, noise=0.3, share=0.2, size=2).data, 1.5

    def cost(point):
        axis, centred = point[4:] / np.linalg.norm(point[4:]), data - point[:4]
        return huber(np.linalg.norm(centred - np.outer(centred @ axis, axis), axis=1), penalty)

    plain = PCA(1).fit(data)
    oracle = minimize(cost, np.r_[plain.mean_, plain.components_[0]], tol=1e-10)
    model = RobustPCA(1, loss="huber", penalty=penalty, **PAPER).fit(data)
    assert cost(np.r_[model.mean_, model.components_[0]]) == pytest.approx(oracle.fun, rel=1e-8)
    assert oracle.fun < 0.99 * cost(np.r_[plain.mean_, plain.components_[0]])
    assert model.penalty_ == pytest.approx(penalty)


@pytest.mark.parametrize("kind", ["rows", "cells"])
def test_the_papers_alternation_ends_at_the_same_fit(kind):
    data, penalty = planted_table(60, 8, 2, noise=0.2, errors=kind, size=0.5).data, 1.6
    outliers, basis = np.zeros_like(data), np.linalg.svd(data - data.mean(axis=0))[2][:2].T
    for _ in range(3000):
        mean = (data - outliers).mean(axis=0)
        cleaned = data - outliers - mean
        scores = cleaned @ basis
        left, _, right = np.linalg.svd(cleaned.T @ scores, full_matrices=False)
        basis = left @ right
        residuals = data - mean - scores @ basis.T
        sizes = np.linalg.norm(residuals, axis=1, keepdims=True) if kind == "rows" else np.abs(residuals)
        outliers = residuals * np.maximum(1 - penalty / 2 / sizes, 0)
    model = RobustPCA(2, outliers=kind, loss="huber", penalty=penalty, **PAPER).fit(data)
    assert np.abs(outliers).max() > 0.5
    np.testing.assert_allclose(model.outlier_matrix(data), outliers, atol=2e-3)
    np.testing.assert_allclose(model.components_.T @ model.components_, basis @ basis.T, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_count_of_outliers_gives_least_trimmed_squares(seed):
    data = planted_table(11, 3, 1, noise=0.4, share=0.25, size=1.5, seed=seed).data

    def error(rows):
        return np.sum(np.linalg.svd(data[list(rows)] - data[list(rows)].mean(axis=0), compute_uv=False)[1:] ** 2)

    best = min(combinations(range(11), 8), key=error)
    model = RobustPCA(1, n_outliers=3, n_init=150, **PAPER).fit(data)
    assert tuple(np.flatnonzero(~model.outlier_mask_)) == best
    np.testing.assert_allclose(model.components_, PCA(1).fit(data[list(best)]).components_, atol=1e-9)


def test_no_outliers_give_plain_pca():
    data = planted_table().data
    model, plain = RobustPCA(3, n_outliers=0, standardize=False).fit(data), PCA(3).fit(data)
    np.testing.assert_allclose(model.transform(data), plain.transform(data), atol=1e-8)
    np.testing.assert_allclose(model.explained_variance_ratio_, plain.explained_variance_ratio_)


@pytest.mark.parametrize(("kind", "centre", "missing"), [("cells", False, 0), ("cells", True, 0.1), ("rows", True, 0)])
def test_the_factored_form_solves_stable_pursuit(kind, centre, missing):
    data = planted_table(16, 9, 2, errors=kind, size=1, missing=missing, seed=1).data
    rank_penalty, penalty = 3.0, 1.0 if kind == "cells" else 1.6
    low_rank, outliers, mean = cp.Variable(data.shape), cp.Variable(data.shape), cp.Variable((1, 9))
    misfit = cp.multiply(~np.isnan(data), np.nan_to_num(data) - centre * np.ones((16, 1)) @ mean - low_rank - outliers)
    size = cp.sum(cp.abs(outliers) if kind == "cells" else cp.norm(outliers, axis=1))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(misfit) + rank_penalty * cp.normNuc(low_rank) + penalty * size))
    problem.solve(cp.CLARABEL)
    fit = stable_pursuit(data, rank_penalty, penalty, kind, centre=centre)
    assert fit.certified
    assert fit.objective == pytest.approx(problem.value, rel=1e-6)
    assert fit.rank == np.linalg.matrix_rank(low_rank.value, 1e-3) < 9
    np.testing.assert_allclose(fit.low_rank, low_rank.value, atol=5e-3)
    assert not stable_pursuit(data, rank_penalty, penalty, kind, fit.rank - 1, centre=centre).certified
