"""Every flow at every sample, with a range."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from netcartography.methods.filling.held_out import NORMAL_REACH
from netcartography.methods.tomography.bursts import find_bursts
from netcartography.methods.tomography.gravity import gravity_prior
from netcartography.methods.tomography.nearest import nearest_samples
from netcartography.methods.tomography.priors import restless_prior
from netcartography.methods.tomography.problem import Prior, Problem
from netcartography.numerics.arrays import Floats, Ints, Singles
from netcartography.numerics.sparse_products import inverse_covariance, quadratic_diagonal

Method = Literal["covariance", "tomogravity", "gravity"]

BLOCK_VALUES = 500_000
LEAST_BLOCK = 16
BURST_DEVIATIONS, BURST_SPARED = 5, 1


@dataclass(frozen=True, eq=False)
class FlowEstimate:
    """Single precision halves the memory of tables that can hold hundreds of millions of values.

    `misfit` is Σ|R·flows − loads| / Σ loads.
    """

    flows: Singles
    low: Singles
    high: Singles
    misfit: float


def estimate_flows(problem: Problem, method: Method = "covariance") -> FlowEstimate:
    prior = restless_prior(problem) if method == "covariance" else gravity_prior(problem)
    flows, low, high = (np.empty((len(problem.loads), len(problem.pairs)), np.float32) for _ in range(3))
    misfit, ever_seen = 0.0, problem.routing.sum(axis=0) > 0
    for window, routing, rows in _stretches(problem):
        cut_off = ever_seen & (routing.sum(axis=0) == 0)
        path_length = np.maximum(routing.sum(axis=0), 1)[:, None]
        spread = _Spread.learn(problem, prior, window, routing, rows, fitted=method != "gravity")
        length = max(BLOCK_VALUES // len(problem.pairs), LEAST_BLOCK)
        for block in np.array_split(rows, -(-len(rows) // length)):
            loads, estimate, variance = problem.loads[block].T.copy(), prior.mean(block), spread.variance[:, None]
            measured = np.zeros(estimate.shape, bool)
            measured[problem.measured_flows] = ~np.isnan(problem.measured[block].T)
            if problem.measured.size:
                variance = np.where(measured, 0, variance)
            if method == "covariance":
                unexplained, lowest = (loads - routing @ estimate).T, np.where(measured, np.nan, -estimate).T
                bursts = find_bursts(routing, spread.precision, unexplained, BURST_DEVIATIONS, BURST_SPARED, lowest)
                estimate += bursts.T.toarray()
            if method != "gravity":
                estimate = nearest_samples(routing, loads, estimate, variance, spread.noise, spread.precision)
            misfit += np.abs(routing @ estimate - loads).sum()
            # On the scale of square roots, a range leans upwards, as the errors of small flows do.
            guessed = routing.T @ (problem.variance[block].T / (problem.level**2)[:, None]) / path_length
            reach = np.sqrt(spread.reach[:, None] ** 2 + (NORMAL_REACH / 2) ** 2 * guessed * estimate)
            root, reach[measured] = np.sqrt(estimate), 0
            root[cut_off] = reach[cut_off] = 0
            flows[block], high[block] = (root**2).T, ((root + reach) ** 2).T
            low[block] = (np.maximum(root - reach, 0) ** 2).T
    return FlowEstimate(flows, low, high, misfit / (problem.loads.sum() or np.inf))


def _stretches(problem: Problem) -> Iterator[tuple[int, sparse.csc_array, Ints]]:
    """The rows that share their nearest window and their routing."""
    nearest = np.rint(np.arange(len(problem.loads)) / problem.centres[1]).astype(int)
    for window, number in np.unique(np.column_stack([nearest, problem.routed_by]), axis=0):
        yield window, problem.routings[number], np.flatnonzero((nearest == window) & (problem.routed_by == number))


@dataclass(frozen=True, eq=False)
class _Spread:
    """How flows and counters stray in one stretch. `reach` is half of each flow's range, in square roots."""

    variance: Floats
    noise: Floats
    precision: Floats
    reach: Floats

    @classmethod
    def learn(
        cls, problem: Problem, prior: Prior, window: int, routing: sparse.csc_array, rows: Ints, *, fitted: bool
    ) -> "_Spread":
        some = rows[:: -(-len(rows) // 32)]
        expected, variance = prior.mean(some), prior.variance[window].copy()
        sizes, misfit = expected.mean(axis=1) + 1e-12, problem.loads[some].T - routing @ expected
        noise = problem.noise_variance(problem.loads[rows].mean(axis=0))
        variance[problem.measured_flows] *= np.isnan(problem.measured[rows]).any(axis=0)
        variance *= (np.abs(misfit).mean(axis=1).sum() / (np.sqrt(routing**2 @ variance).sum() + 1e-30)) ** 2
        # One step of the likelihood in a common factor. The counters' noise explains its own part of the misfit.
        precision = inverse_covariance(routing, variance, noise)
        energy = variance @ (routing.T @ (precision @ misfit)) ** 2
        variance *= np.median(energy) / (variance @ quadratic_diagonal(routing, precision) + 1e-30)
        variance += (1e-3 * sizes) ** 2 * (variance > 0)
        precision = inverse_covariance(routing, variance, noise)
        error = variance + prior.doubt[window]
        if fitted:
            error *= np.maximum(1 - error * quadratic_diagonal(routing, inverse_covariance(routing, error, noise)), 0)
        reach = NORMAL_REACH * np.sqrt(error / (4 * sizes + np.sqrt(error)))
        return cls(variance, noise, precision, reach)
