"""Robust PCA in a kernel's feature space."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import kernel_metrics, pairwise_kernels
from sklearn.utils import Tags, gen_batches

from netcartography.errors import InputError
from netcartography.estimators.base import RobustDetector, trimmed_mean
from netcartography.methods.robust.kernel import kernel_robust_pca
from netcartography.methods.robust.outlier_step import Loss, penalty_of
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.methods.robust.scales import Scaling, cutoff_for_count, robust_scaling, some_rows
from netcartography.numerics.arrays import Floats, Ints

MOST_SAMPLES = 20_000  # a kernel matrix of 3.2 GB
WIDTH_ROWS = 500
BATCH = 128
DISTANCES = {"rbf": "sqeuclidean", "laplacian": "cityblock"}
KERNELS = (*sorted(kernel_metrics()), "precomputed")


class KernelRobustPCA(RobustDetector):
    """Kernel PCA that sets outlying rows aside. The parameters not listed are those of `RobustPCA`.

    A row is an outlier if its features lie far off the subspace.

    Parameters
    ----------
    n_components : int or None
        None takes enough for 90% of the ordinary rows' variance, and at most 20.
    kernel : str or callable
        Any of `sklearn.metrics.pairwise_kernels`, or "precomputed".
    gamma, degree, coef0, kernel_params
        As in KernelPCA. But with no `gamma`, "rbf" and "laplacian" scale each column by its spread and take their
        width from the median distance, so that no unit matters.
    max_samples : int
        A longer table is fitted on a random sample of so many rows (Nyström's approximation); all rows are scored.

    Attributes
    ----------
    eigenvalues_ : (n_components,) array
        The variance along each component.
    outlier_mask_, penalty_, gamma_, n_components_
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Callable[..., float] = "rbf",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        loss: Loss = "trimmed",
        penalty: float | None = None,
        n_outliers: float | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        max_samples: int = 5000,
        tol: float = 1e-3,
        max_iter: int = 500,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.loss = loss
        self.penalty = penalty
        self.n_outliers = n_outliers
        self.false_alarm_rate = false_alarm_rate
        self.max_samples = max_samples
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._fit(self._rows(X, reset=True))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        rows = self._rows(X, reset=True)
        return self._fit(rows).astype(rows.dtype, copy=False)

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        return np.where(self.fit(X).outlier_mask_, -1, 1)

    def _fit(self, rows: np.ndarray) -> Floats:
        """Returns the rows' scores."""
        if not (callable(self.kernel) or self.kernel in KERNELS):
            raise InputError(f"kernel is {self.kernel!r}. Give a function, or one of {', '.join(KERNELS)}.")
        rule, seed = self._rule(), self._seed()
        gram = self._checked_gram(rows) if self.kernel == "precomputed" else self._gram_of_sample(rows, seed)
        count, sampled = rule.count(len(rows)), len(gram) < len(rows)
        if count is not None:
            rule = replace(rule, n_outliers=count * len(gram) // len(rows))
        fit = kernel_robust_pca(gram, self.n_components, rule, seed=seed)
        self._record(fit)
        self.subspace_, self.eigenvalues_ = fit.model.subspace, fit.model.subspace.variances
        self.n_components_ = len(self.eigenvalues_)
        if not sampled:
            return fit.model.scores
        scores, sizes = self._project(rows)
        if count is not None:
            self.threshold_ = cutoff_for_count(sizes, count)
            self.penalty_ = penalty_of(self.threshold_, self.loss)
        self.outlier_mask_ = sizes > self.threshold_
        return scores

    def _checked_gram(self, gram: np.ndarray) -> np.ndarray:
        some = some_rows(len(gram), WIDTH_ROWS)
        corner = gram[some][:, some] if gram.shape[0] == gram.shape[1] else None
        if corner is None or not np.allclose(corner, corner.T, atol=1e-5 * np.abs(corner).max()):
            raise InputError(f"A precomputed kernel must be square and symmetric; this one is {gram.shape}.")
        self.gram_ = np.asarray(gram, float)
        return self.gram_

    def _gram_of_sample(self, rows: np.ndarray, seed: int) -> Floats:
        if (count := min(len(rows), self.max_samples)) > MOST_SAMPLES:
            raise InputError(
                f"A kernel matrix of {count:,} rows would take {8e-9 * count**2:.1f} GB. "
                f"Give a max_samples of at most {MOST_SAMPLES:,}."
            )
        sample = rows[some_rows(len(rows), self.max_samples, seed)]
        adaptive = self.gamma is None and self.kernel in DISTANCES
        unscaled = Scaling(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
        self.scaling_ = robust_scaling(sample, per_column=True) if adaptive else unscaled
        self.X_fit_ = self.scaling_.apply(sample)
        self.gamma_ = self.gamma or (1.0 if self.kernel == "chi2" else 1 / rows.shape[1])
        if adaptive:
            apart = pdist(self.X_fit_[some_rows(count, WIDTH_ROWS, seed)], DISTANCES[str(self.kernel)])
            self.gamma_ = 1 / float(np.median(apart[apart > 0])) if apart.any() else 1.0
        gram = np.empty((count, count))
        for batch in gen_batches(count, BATCH):  # one triangle, a batch at a time, in the cache
            block = self._kernel(self.X_fit_[batch], self.X_fit_[: batch.stop])
            gram[batch, : batch.stop], gram[: batch.stop, batch] = block, block.T
        return gram

    def _kernel(self, first: Floats, second: Floats) -> Floats:
        if callable(self.kernel):
            return pairwise_kernels(first, second, metric=self.kernel, **(self.kernel_params or {}))
        settings = {"gamma": self.gamma_, "degree": self.degree, "coef0": self.coef0}
        return pairwise_kernels(first, second, metric=self.kernel, filter_params=True, **settings)

    def _project(self, rows: np.ndarray, diagonal: ArrayLike | None = None) -> tuple[Floats, Floats]:
        if self.kernel == "precomputed":
            return self.subspace_.project(rows, self._diagonal(rows, diagonal))
        scores, sizes = np.empty((len(rows), self.n_components_)), np.empty(len(rows))
        for batch in gen_batches(len(rows), BATCH):
            part = self.scaling_.apply(rows[batch])
            own = np.ones(len(part)) if self.kernel in DISTANCES else self._kernel(part, part).diagonal()
            scores[batch], sizes[batch] = self.subspace_.project(self._kernel(part, self.X_fit_), own)
        return scores, sizes

    def _diagonal(self, products: np.ndarray, given: ArrayLike | None) -> Floats:
        if given is not None:
            return np.broadcast_to(np.asarray(given, float), len(products))
        known = self.gram_.diagonal()
        if np.allclose(known, known[0], atol=0):
            return np.full(len(products), known[0])
        return np.einsum("ij,ij->i", products @ linalg.pinvh(self.gram_), products)

    def transform(self, X: ArrayLike) -> np.ndarray:
        rows = self._rows(X)
        return self._project(rows, diagonal=0)[0].astype(rows.dtype, copy=False)

    def score_samples(self, X: ArrayLike, diagonal: ArrayLike | None = None) -> Floats:
        """Minus each row's distance over the cutoff.

        A precomputed X lacks k(x, x), which `diagonal` gives. Without it, that is the training rows' value if they
        share one. Otherwise only the part of a row within the span of the training rows can be measured.
        """
        return -self._project(self._rows(X), diagonal)[1] / self.threshold_

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean squared distance of the nearer three quarters of the rows. It compares fits of one kernel."""
        return trimmed_mean(-(self._project(self._rows(X))[1] ** 2))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
