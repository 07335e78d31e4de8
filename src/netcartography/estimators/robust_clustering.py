"""Clustering that gives outliers the label −1, as DBSCAN does."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from netcartography.errors import InputError
from netcartography.estimators.base import RobustEstimator, trimmed_mean
from netcartography.methods.robust.clustering import nearest_centres, robust_k_means, robust_spectral_clustering
from netcartography.methods.robust.outlier_step import Loss
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.numerics.arrays import Ints


class RobustKMeans(ClusterMixin, RobustEstimator):
    """K-means that sets outlying rows aside. The parameters after `n_clusters` are those of `RobustPCA`.

    After `fit` it has `cluster_centers_`, `labels_`, `outlier_mask_` and `penalty_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        loss: Loss = "trimmed",
        penalty: float | None = None,
        n_outliers: float | None = None,
        noise_level: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        n_init: int = 10,
        tol: float = 1e-3,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.noise_level = noise_level
        self.false_alarm_rate = false_alarm_rate
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = self._rows(X, reset=True, dtype=np.float64)
        fit = robust_k_means(rows, self.n_clusters, self._rule(), self.n_init, self._seed())
        self.cluster_centers_ = fit.model
        self.labels_ = np.where(fit.outlying, -1, nearest_centres(rows, fit.model)[0])
        return self._record(fit)

    def predict(self, X: ArrayLike) -> Ints:
        nearest, distances = nearest_centres(self._rows(X, dtype=np.float64), self.cluster_centers_)
        return np.where(distances > self.threshold_, -1, nearest)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean squared distance of the three quarters of the rows that are nearest to a centre."""
        return trimmed_mean(-(nearest_centres(self._rows(X, dtype=np.float64), self.cluster_centers_)[1] ** 2))


class RobustSpectralClustering(ClusterMixin, RobustEstimator):
    """Communities of a graph, and the nodes that belong to none: kernel robust PCA, then K-means.

    With `affinity="precomputed"`, X is an adjacency matrix, dense or sparse. Otherwise each row is joined to its
    `n_neighbors` nearest. The parameters after those are as in `RobustPCA`. After `fit` it has `labels_`,
    `nearest_labels_` (which places the outliers too), `embedding_`, `distances_` and `outlier_mask_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        affinity: Literal["nearest_neighbors", "precomputed"] = "nearest_neighbors",
        n_neighbors: int = 10,
        loss: Loss = "huber",
        penalty: float | None = None,
        n_outliers: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        tol: float = 1e-5,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.false_alarm_rate = false_alarm_rate
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rule = self._rule()
        graph = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        if self.affinity == "nearest_neighbors":
            graph = kneighbors_graph(graph, min(self.n_neighbors, graph.shape[0] - 1))
        elif self.affinity != "precomputed":
            raise InputError(f"affinity is {self.affinity!r}. Give 'nearest_neighbors' or 'precomputed'.")
        found = robust_spectral_clustering(graph, self.n_clusters, rule, self._seed())
        self.nearest_labels_, self.labels_ = found.labels, np.where(found.fit.outlying, -1, found.labels)
        self.embedding_, self.distances_ = found.fit.model.scores, found.fit.sizes
        return self._record(found.fit)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.affinity == "precomputed"
        return tags
