"""Regression, K-means and dictionary learning on the shared outlier step."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import sparse_encode
from sklearn.metrics import adjusted_rand_score

from netcartography.estimators.robust_clustering import RobustKMeans
from netcartography.estimators.robust_dictionary import RobustDictionaryLearning
from netcartography.estimators.robust_regressor import RobustRegressor

SLOPES = np.array([2.0, -1.0, 0.5])


def line(count, wrong, seed=0):
    random = np.random.default_rng(seed)
    features = random.standard_normal((count, 3))
    targets = features @ SLOPES + 4 + 0.1 * random.standard_normal(count)
    targets[:wrong] += random.uniform(3, 30, wrong)
    return features, targets


@pytest.mark.parametrize("intercept", [True, False])
def test_regression_with_hubers_loss_is_the_convex_optimum(intercept):
    features, targets = line(80, 10)
    slopes, offset = cp.Variable(3), cp.Variable()
    cp.Problem(cp.Minimize(cp.sum(cp.huber(targets - features @ slopes - intercept * offset, 0.4)))).solve(cp.CLARABEL)
    model = RobustRegressor(fit_intercept=intercept, loss="huber", penalty=0.8, tol=1e-10, max_iter=5000).fit(
        features, targets
    )
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*slopes.value, intercept * offset.value], atol=1e-3)


def test_regression_with_a_count_is_least_trimmed_squares():
    features, targets = line(13, 3)
    design = np.column_stack([features, np.ones(13)])
    fits = (np.linalg.lstsq(design[list(rows)], targets[list(rows)]) for rows in combinations(range(13), 10))
    model = RobustRegressor(n_outliers=3).fit(features, targets)
    np.testing.assert_allclose([*model.coef_, model.intercept_], min(fits, key=lambda fit: fit[1][0])[0], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_regression_withstands_rows_that_are_wild_in_the_features_too(unit):
    features, targets = line(2000, 700)
    features[:700] += 8
    model = RobustRegressor().fit(features * unit, np.column_stack([targets, -targets]) / unit)
    np.testing.assert_allclose(model.coef_ * unit**2, [SLOPES, -SLOPES], atol=0.02)
    assert model.outlier_mask_[700:].mean() < 0.03


def test_regression_keeps_a_rare_category():
    features, targets = line(3000, 300)
    rare = np.arange(3000) % 500 == 499
    model = RobustRegressor().fit(np.column_stack([features, rare]), targets + 50 * rare)
    np.testing.assert_allclose(model.coef_, [*SLOPES, 50], atol=0.15)


@pytest.mark.parametrize("unit", [1e-6, 1e9])
@pytest.mark.parametrize("loss", ["trimmed", "huber", "log"])
def test_k_means_finds_unequal_clusters_that_plain_k_means_loses(loss, unit):
    centres = 10.0 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 2]])
    points, truth = make_blobs([200, 100, 100, 60, 30], centers=centres, cluster_std=0.7, random_state=0)
    data = np.vstack([points, np.random.default_rng(0).uniform(-500, 500, (40, 2))]) * unit
    model = RobustKMeans(5, loss=loss).fit(data)
    assert cdist(centres, model.cluster_centers_ / unit).min(axis=1).max() < (1.2 if loss == "huber" else 0.4)
    assert cdist(centres, KMeans(5, random_state=0).fit(data).cluster_centers_ / unit).min(axis=1).max() > 5
    assert adjusted_rand_score(np.r_[truth, np.full(40, -1)], model.labels_) > 0.95
    assert (model.predict(data) == model.labels_).all()


def test_one_cluster_with_a_small_penalty_is_the_geometric_median():
    points, centre = np.random.default_rng(0).exponential(size=(60, 3)), cp.Variable((1, 3))
    cp.Problem(cp.Minimize(cp.sum(cp.norm(points - np.ones((60, 1)) @ centre, axis=1)))).solve(cp.CLARABEL)
    model = RobustKMeans(1, loss="huber", penalty=1e-3, tol=1e-10).fit(points)
    np.testing.assert_allclose(model.cluster_centers_, centre.value, atol=1e-3)


@pytest.mark.parametrize(("loss", "missing"), [("trimmed", 0), ("log", 0), ("trimmed", 0.1)])
def test_the_dictionary_recovers_atoms_among_outliers(loss, missing):
    random = np.random.default_rng(0)
    atoms = random.standard_normal((6, 30))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = random.permuted(random.standard_normal((600, 6)) * (np.arange(6) < 2), axis=1)
    data = codes @ atoms + 0.01 * random.standard_normal((600, 30))
    data[:60] = 3 * random.standard_normal((60, 30))
    data[random.random(data.shape) < missing] = np.nan
    model = RobustDictionaryLearning(6, loss=loss).fit(data * 1e6)
    assert np.abs(atoms @ model.components_.T).max(axis=1).min() > 0.98
    assert model.outlier_mask_[:60].all()
    assert model.outlier_mask_[60:].mean() < 0.05
    assert np.abs(atoms @ RobustDictionaryLearning(6, n_outliers=0).fit(data).components_.T).max(axis=1).min() < 0.8
    exact = sparse_encode(atoms, model.components_, algorithm="lasso_cd", alpha=0.1 * model.dictionary_.scale / 1e6)
    np.testing.assert_allclose(model.transform(atoms * 1e6) / 1e6, exact, atol=1e-4)
