"""Choosing the paths to probe, greedily.

With B the covariance of the links' delays and U the path-link matrix, a probe on path u takes kkᵀ from B, where
k = Bu / √(uᵀBu + σ²). Every path's variance, and the gain from probing it, then follow from products with the sparse U.
That rank-one update gives all the gains exactly for less than lazy evaluation spends on a few.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from netcartography.methods.delays import kernels
from netcartography.methods.delays.link_space import Belief, Step, as_rows, take_probes
from netcartography.numerics.arrays import Floats, Ints

Criterion = Literal["variance", "determinant"]
# Before any probe: a link's drift per round, its jitter and a probe's noise, as shares of the variance of its delay.
ASSUMED_DRIFT, ASSUMED_JITTER, ASSUMED_NOISE = 1e-2, 1e-2, 1e-3
FOLD_IN = 64  # updates that are kept as vectors before they are taken from B


@dataclass(frozen=True, eq=False)
class Choice:
    """`error[k]` is the root mean square, over all the paths, of the error after the first k of `paths` are probed."""

    paths: Ints
    error: Floats


@dataclass(frozen=True, eq=False)
class Budget:
    """`total` probes a round, of which `per_source` at most are sent by one router. `source` is each path's."""

    total: int
    source: Ints
    per_source: int | None = None


def choose_probes(
    matrix: sparse.csr_array, covariance: Floats, noise: float, budget: Budget, criterion: Criterion = "variance"
) -> Choice:
    """Each probe is the one that most lowers the paths' total error variance; or, as published, the log determinant
    of the error covariance of the unprobed paths, which takes the path whose variance is largest.
    """
    rows, B = as_rows(matrix), covariance.copy()
    gram = (matrix.T @ matrix).toarray()
    variance = kernels.variances_along(rows, B)
    reach = kernels.variances_along(rows, B @ gram @ B)  # each path's squared covariances with all the paths
    free, sent = np.diff(matrix.indptr) > 0, np.zeros(budget.source.max() + 1, int)
    chosen: list[int] = []
    errors = [variance.mean()]
    pending = np.zeros((FOLD_IN, len(B)))
    while len(chosen) < budget.total and free.any():
        gain = np.where(free, variance if criterion == "determinant" else reach / (variance + noise), -np.inf)
        # Ties are common, and must not be settled by rounding.
        path = int(np.argmax(gain >= gain.max() - 1e-9 * abs(gain.max())))
        entries = slice(*matrix.indptr[path : path + 2])
        links, shares = matrix.indices[entries], matrix.data[entries]
        k = shares @ B[links] - (pending[:, links] @ shares) @ pending
        k /= np.sqrt(max(k[links] @ shares, 0) + noise)
        lessened, spread = kernels.along(rows, k), gram @ k
        reach -= lessened * (
            2 * kernels.along(rows, B @ spread - (pending @ spread) @ pending) - lessened * (k @ spread)
        )
        variance = np.maximum(variance - lessened**2, 0)
        pending[len(chosen) % FOLD_IN] = k
        chosen.append(path)
        errors.append(variance.mean())
        if len(chosen) % FOLD_IN == 0:
            B -= pending.T @ pending
            pending[:] = 0
        sent[source := budget.source[path]] += 1
        free[budget.source == source if sent[source] == budget.per_source else path] = False
    return Choice(np.array(chosen, np.int64), np.sqrt(np.array(errors) + noise))


def before_any_probe(links: int) -> tuple[Belief, Step]:
    """Links that are alike and independent, with a variance of one."""
    ones = np.ones(links)
    moves = np.sqrt(ones - ASSUMED_DRIFT), ASSUMED_DRIFT * ones, np.zeros((0, links)), ASSUMED_JITTER * ones
    return Belief(0 * ones, np.eye(links)), Step(*moves, as_rows(np.zeros((0, links))), ones[:0], ones[:0])


def plan_rounds(
    matrix: sparse.csr_array, level: Belief, step: Step, noise: float, budget: Budget, criterion: Criterion = "variance"
) -> Iterator[Choice]:
    """One round after another. The errors' covariance does not depend on what the probes will find."""
    level = level.copy()
    while True:
        kernels.advance(*level, step.decay, step.drift, step.loadings)
        choice = choose_probes(matrix, level.covariance + np.diag(step.jitter), noise, budget, criterion)
        yield choice
        blank = np.zeros(len(choice.paths))
        take_probes(level, step._replace(rows=as_rows(matrix[choice.paths]), delays=blank, noise=blank + noise))
