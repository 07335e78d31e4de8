"""`KernelRobustPCA` and robust spectral clustering."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels

from benchmarks.robust_planted import planted_table
from netcartography import InputError, KernelRobustPCA, RobustPCA
from netcartography.estimators.robust_clustering import RobustSpectralClustering


def rings(count, seed=0):
    """Two rings, and every twentieth point on a third, far outside."""
    points = make_circles(count, noise=0.03, factor=0.4, random_state=seed)[0]
    outlying = np.arange(count) % 20 == 0
    points[outlying] *= 2 / np.linalg.norm(points[outlying], axis=1, keepdims=True)
    return points, outlying


@pytest.mark.parametrize("count", [100, 400])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "cosine"])
def test_no_outliers_give_kernel_pca(kernel, count):
    data, new = np.split(np.random.default_rng(0).standard_normal((count + 20, 4)) * [2, 1.4, 1, 0.5], [count])
    model = KernelRobustPCA(3, kernel=kernel, gamma=0.2, n_outliers=0, tol=1e-9).fit(data)
    plain = KernelPCA(3, kernel=kernel, gamma=0.2).fit(data)
    np.testing.assert_allclose(model.eigenvalues_ * count, plain.eigenvalues_, rtol=1e-6)
    np.testing.assert_allclose(np.abs(model.transform(new)), np.abs(plain.transform(new)), atol=1e-5)


@pytest.mark.parametrize("loss", ["huber", "log", "trimmed"])
def test_the_linear_kernel_gives_robust_pca(loss):
    data, settings = planted_table(300).data, {"loss": loss, "penalty": 1.4, "tol": 1e-9}
    kernel = KernelRobustPCA(3, kernel="linear", **settings).fit(data)
    linear = RobustPCA(3, within_subspace=False, **settings).fit(data)
    np.testing.assert_allclose(kernel.score_samples(data), linear.score_samples(data), rtol=1e-5)
    np.testing.assert_allclose(np.abs(kernel.transform(data)), np.abs(linear.transform(data)), atol=1e-5)


@pytest.mark.parametrize("max_samples", [5000, 200])
def test_the_default_finds_points_off_a_curved_shape_in_any_unit(max_samples):
    (points, outlying), (new, new_outlying), units = rings(600), rings(600, seed=1), [1e-6, 1e9]
    model = KernelRobustPCA(max_samples=max_samples).fit(points)
    assert model.outlier_mask_[outlying].all()
    assert model.outlier_mask_[~outlying].mean() < 0.06
    assert roc_auc_score(new_outlying, -model.score_samples(new)) > 0.999
    converted = KernelRobustPCA(max_samples=max_samples).fit(points * units)
    np.testing.assert_allclose(converted.score_samples(new * units), model.score_samples(new), rtol=1e-5)
    assert (KernelRobustPCA(max_samples=max_samples, n_outliers=30).fit(points).outlier_mask_ == outlying).all()


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_a_precomputed_or_callable_kernel_gives_the_same(kernel):
    points, new = rings(30)[0], rings(10, seed=1)[0]

    def products(first, second):
        return pairwise_kernels(np.atleast_2d(first), np.atleast_2d(second), metric=kernel, gamma=0.5)

    named = KernelRobustPCA(3, kernel=kernel, gamma=0.5).fit(points)
    given = KernelRobustPCA(3, kernel="precomputed").fit(products(points, points))
    called = KernelRobustPCA(
        3, kernel=lambda a, b: np.exp(-0.5 * (a - b) @ (a - b)) if kernel == "rbf" else (a @ b / 2 + 1) ** 3
    )
    np.testing.assert_allclose(given.transform(products(new, points)), named.transform(new), atol=1e-8)
    for scores in (
        given.score_samples(products(new, points)),
        given.score_samples(products(new, points), diagonal=products(new, new).diagonal()),
        called.fit(points).score_samples(new),
    ):
        np.testing.assert_allclose(scores, named.score_samples(new), rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "data", "cause"),
    [
        ({"max_samples": 10**6}, np.zeros((10**5, 1)), "would take 80.0 GB"),
        ({"kernel": "precomputed"}, np.tri(5), "square and symmetric"),
        ({"n_components": 6}, np.eye(5), "more than the 5 samples"),
    ],
)
def test_what_cannot_be_fitted_is_refused(settings, data, cause):
    with pytest.raises(InputError, match=cause):
        KernelRobustPCA(**settings).fit(data)


@pytest.mark.parametrize(("size", "form"), [(30, np.array), (150, np.array), (150, sparse.csr_matrix)])
def test_spectral_clustering_sets_aside_the_nodes_of_no_community(size, form):
    truth = np.r_[np.repeat(np.arange(4), size), np.full(6, -1)]
    loose = (truth < 0)[:, None] | (truth < 0)
    chance = np.where(loose, 0.12, np.where(truth[:, None] == truth, 0.5, 0.01))
    edges = np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1)
    model = RobustSpectralClustering(4, affinity="precomputed", n_outliers=6).fit(form(1.0 * (edges + edges.T)))
    assert (model.outlier_mask_ == (truth < 0)).all()
    assert adjusted_rand_score(truth, model.labels_) == 1


def test_negative_weights_are_refused():
    with pytest.raises(InputError, match="zero or more"):
        RobustSpectralClustering(2, affinity="precomputed").fit(-np.ones((4, 4)))
