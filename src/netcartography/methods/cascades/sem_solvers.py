"""Solvers for the structural equation model: the paper's proximal gradient steps, and an exact active-set method."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse.linalg import eigsh

from netcartography.methods.cascades.sem_moments import Moments
from netcartography.numerics.arrays import Floats
from netcartography.numerics.gram_lasso import solve_gram_lasso
from netcartography.numerics.thresholds import soft_threshold

Point = tuple[Floats, Floats]  # A and b
FIRST_WORKING_SET = 8


def step_size(moments: Moments) -> float:
    """One over a Lipschitz constant of the gradient."""
    top = 0.0
    if moments.gram.any():
        start = np.sqrt(2.0 + np.arange(len(moments.gram)))
        top = 1.001 * eigsh(moments.gram, 1, v0=start, tol=1e-4, return_eigenvectors=False)[0]
    return 1 / (float(top + moments.energy.max()) or 1.0)


def proximal_step(moments: Moments, point: Point, penalty: float, step: float) -> Point:
    pull, outside = moments.gradients(*point)
    pull *= -step
    pull += point[0]
    return soft_threshold(pull, step * penalty), point[1] - step * outside


@dataclass(frozen=True, eq=False)
class Momentum:
    """FISTA's last two iterates, and the term of Nesterov's sequence that weighs their difference."""

    point: Point
    previous: Point
    term: float = 1.0

    @classmethod
    def at_rest(cls, point: Point) -> "Momentum":
        return cls(point, point)

    def advanced(self, moments: Moments, penalty: float, step: float) -> "Momentum":
        term = (1 + np.sqrt(1 + 4 * self.term**2)) / 2
        a, b = (
            now + (self.term - 1) / term * (now - then) for now, then in zip(self.point, self.previous, strict=True)
        )
        return Momentum(proximal_step(moments, (a, b), penalty, step), self.point, term)


def ista(moments: Moments, point: Point, penalty: float) -> Iterator[Point]:
    step = step_size(moments)
    while True:
        yield (point := proximal_step(moments, point, penalty, step))


def fista(moments: Moments, point: Point, penalty: float) -> Iterator[Point]:
    step, momentum = step_size(moments), Momentum.at_rest(point)
    while True:
        momentum = momentum.advanced(moments, penalty, step)
        yield momentum.point


def active_set(
    moments: Moments, point: Point, penalty: float, tolerance: float, rounds: int
) -> tuple[Point, int, float]:
    """The optimum, the most rounds that a row took, and the violation that is left."""
    influence = point[0].copy()
    sums = moments.gram, moments.cross, moments.energy
    external, taken, violation = _solve_rows(*sums, influence, float(penalty), float(tolerance), rounds)
    return (influence, external), taken, violation


@njit(cache=True, fastmath=True)
def _solve_rows(
    gram: Floats, cross: Floats, energy: Floats, influence: Floats, penalty: float, tolerance: float, rounds: int
) -> tuple[Floats, int, float]:
    """Each row is a lasso once its b is eliminated. It is solved exactly on a working set, which then grows."""
    nodes = len(gram)
    external, pull, most_rounds, worst = np.zeros(nodes), np.empty(nodes), 0, 0.0
    for node in range(nodes):
        row, mixed = influence[node], cross[node]
        inverse = 1 / energy[node] if energy[node] > 0 else 0.0
        working = np.flatnonzero(row)
        for taken in range(1, rounds + 1):
            if len(working):
                _solve_within(gram, mixed, inverse, node, working, penalty, row)
            support = working[row[working] != 0]
            external[node] = outside = (mixed[node] - np.sum(row[support] * mixed[support])) * inverse
            for other in range(nodes):
                pull[other] = gram[node, other] - outside * mixed[other]
            for source in support:
                value = row[source]
                for other in range(nodes):
                    pull[other] -= value * gram[source, other]
            breach = 0.0
            for source in support:
                breach = max(breach, abs(pull[source] - penalty * np.sign(row[source])))
                pull[source] = 0.0
            pull[node] = 0.0
            outsiders = np.flatnonzero(np.abs(pull) > penalty * (1 + tolerance))
            most_rounds = max(most_rounds, taken)
            if not len(outsiders):
                break
            strength, room = np.abs(pull[outsiders]), max(FIRST_WORKING_SET, len(support))
            breach = max(breach, strength.max() - penalty)
            if len(outsiders) > room:
                outsiders = outsiders[strength >= np.partition(strength, len(strength) - room)[-room]]
            working = np.concatenate((support, outsiders))
        worst = max(worst, breach / penalty)
    return external, most_rounds, worst


@njit(cache=True, fastmath=True)
def _solve_within(
    gram: Floats, mixed: Floats, inverse: float, node: int, working: np.ndarray, penalty: float, row: Floats
) -> None:
    size = len(working)
    small, correlation, values = np.empty((size, size)), np.empty(size), row[working]
    for i in range(size):
        through = mixed[working[i]] * inverse
        correlation[i] = gram[node, working[i]] - through * mixed[node]
        for j in range(i + 1):
            small[i, j] = small[j, i] = gram[working[i], working[j]] - through * mixed[working[j]]
    solve_gram_lasso(small, correlation, penalty, values)
    row[working] = values
