"""The kriged Kalman filter in other libraries, and a small model for comparing them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.delays.link_space import Belief, LinkSystem, as_rows, filter_links
from netcartography.methods.delays.path_space import kriged_kalman_filter
from netcartography.methods.delays.probe_log import ProbeLog

DRIFT, JITTER, NOISE, START = 0.05, 0.2, 0.01, 9.0


@dataclass(frozen=True)
class Problem:
    """The published model, whose covariances are multiples of UUᵀ. `data` has NaN where there was no probe.

    Each solver returns the mean of every path's delay at every step, given the probes so far.
    """

    matrix: sparse.csr_array
    data: np.ndarray

    @classmethod
    def drawn(cls, matrix: sparse.csr_array, steps: int, probes: int, seed: int = 0) -> "Problem":
        rng, links = np.random.default_rng(seed), matrix.shape[1]
        level = rng.normal(0, START**0.5, links) + rng.normal(0, DRIFT**0.5, (steps, links)).cumsum(axis=0)
        delays = (level + rng.normal(0, JITTER**0.5, level.shape)) @ matrix.T
        probed = rng.random(delays.shape).argsort(axis=1) < probes
        return cls(matrix, np.where(probed, delays + rng.normal(0, NOISE**0.5, delays.shape), np.nan))

    @property
    def shared(self) -> np.ndarray:
        return (self.matrix @ self.matrix.T).toarray()

    def system(self) -> LinkSystem:
        log, links = ProbeLog.from_table(self.data), self.matrix.shape[1]
        ones = np.ones((log.steps, links))
        moves = ones, DRIFT * ones, np.zeros((0, links)), ones, JITTER * ones
        probes = self.matrix[log.path], log.bounds, log.delay, np.full(len(log), NOISE)
        return LinkSystem(Belief(np.zeros(links), START * np.eye(links)), *moves, *probes)

    def link_space(self) -> np.ndarray:
        """It also computes each path's error variance, which the others are spared."""
        rows = as_rows(self.matrix)
        return np.array([belief.along(rows)[0] for belief in filter_links(self.system())])

    def path_space(self) -> np.ndarray:
        shared = self.shared
        return kriged_kalman_filter(self.data, DRIFT * shared, JITTER * shared, NOISE, 0 * shared[0], START * shared)[0]

    def _kriged(self, trend: np.ndarray, shared: np.ndarray) -> np.ndarray:
        for level, row in zip(trend, self.data, strict=True):
            probed = np.flatnonzero(~np.isnan(row))
            spatial = JITTER * shared[probed]
            level += np.linalg.solve(spatial[:, probed] + NOISE * np.eye(len(probed)), (row - level)[probed]) @ spatial
        return trend

    def statsmodels(self) -> np.ndarray:
        from statsmodels.tsa.statespace.kalman_filter import MEMORY_CONSERVE, MEMORY_NO_FILTERED_MEAN, KalmanFilter

        shared, eye = self.shared, np.eye(self.data.shape[1])
        matrices = {"design": eye, "transition": eye, "selection": eye, "state_cov": DRIFT * shared}
        model = KalmanFilter(len(eye), len(eye), obs_cov=JITTER * shared + NOISE * eye, tolerance=0, **matrices)
        model.bind(np.ascontiguousarray(self.data))
        model.initialize_known(np.zeros(len(eye)), (START + DRIFT) * shared)
        model.set_conserve_memory(MEMORY_CONSERVE & ~MEMORY_NO_FILTERED_MEAN)
        return self._kriged(np.array(model._filter().filtered_state).T, shared)

    def filterpy(self) -> np.ndarray:
        """The transition is the identity, so its products are left out, in filterpy's favour."""
        from filterpy.kalman import update

        shared, eye = self.shared, np.eye(self.data.shape[1])
        trend, covariance, trends = np.zeros(len(eye)), START * shared, []
        for row in self.data:
            probed = np.flatnonzero(~np.isnan(row))
            noise = JITTER * shared[np.ix_(probed, probed)] + NOISE * np.eye(len(probed))
            trend, covariance = update(trend, covariance + DRIFT * shared, row[probed], noise, eye[probed])
            trends.append(trend)
        return self._kriged(np.array(trends), shared)

    def filterpy_on_links(self) -> np.ndarray:
        """filterpy, handed the link-space form."""
        from filterpy.kalman import update

        matrix, eye = self.matrix.toarray(), np.eye(self.matrix.shape[1])
        level, covariance, delays = np.zeros(len(eye)), START * eye, []
        for row in self.data:
            probed, found = matrix[~np.isnan(row)], row[~np.isnan(row)]
            noise = JITTER * probed @ probed.T + NOISE * np.eye(len(probed))
            level, covariance = update(level, covariance + DRIFT * eye, found, noise, probed)
            delays.append(matrix @ (level + JITTER * np.linalg.solve(noise, found - probed @ level) @ probed))
        return np.array(delays)
