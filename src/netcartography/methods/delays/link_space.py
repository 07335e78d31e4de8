"""The kriged Kalman filter and smoother, on the links' delays in place of the paths'.

    level[t] = decay[t] · level[t−1] + step[t]
    link[t] = level[t] + jitter[t]
    probe = (its path's row of the path-link matrix) · link[t] + noise

With decay 1 this is exactly the filter of Rajawat, Dall'Anese and Giannakis whose covariances have the form UQUᵀ, at a
cost that grows with the number of paths only where each is predicted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from netcartography.methods.delays import kernels
from netcartography.methods.delays.kernels import Rows
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.kalman import Evidence

STORED_BYTES = 600e6  # beyond this, the forward pass is run again in place of being stored
CHECKPOINTS = 8
BLOCK = 256  # rows
CROWDED = 2  # probes per link, beyond which a step's probes are first condensed to one per link


class Belief(NamedTuple):
    mean: Floats
    covariance: Floats

    def copy(self) -> "Belief":
        return Belief(self.mean.copy(), self.covariance.copy())

    def along(self, rows: Rows) -> tuple[Floats, Floats]:
        """The mean and the variance of each of these paths."""
        return kernels.along(rows, self.mean), kernels.variances_along(rows, self.covariance)


def as_rows(matrix: sparse.sparray | Floats) -> Rows:
    rows = sparse.csr_array(matrix).sorted_indices()
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(float)


class Step(NamedTuple):
    """One time of the model. The step's covariance is diag(drift) + loadingsᵀ·loadings; the others are variances."""

    decay: Floats
    drift: Floats
    loadings: Floats
    jitter: Floats
    rows: Rows
    delays: Floats
    noise: Floats


class Update(NamedTuple):
    """What a step's probes left behind; see `kernels.condition`."""

    rows: Rows
    gain: Floats
    inverse: Floats
    score: Floats


def filter_step(level: Belief, step: Step) -> Update:
    """Move `level`, in place, to its posterior after this step."""
    kernels.advance(*level, step.decay, step.drift, step.loadings)
    return take_probes(level, step)


def take_probes(level: Belief, step: Step) -> Update:
    crowded = len(step.delays) > CROWDED * len(step.jitter)
    rows, delays, noise = _condensed(step) if crowded else (step.rows, step.delays, step.noise)
    return Update(rows, *kernels.condition(*level, step.jitter, rows, delays, noise))


def _condensed(step: Step) -> tuple[Rows, Floats, Floats]:
    """At most one probe per link, of unit noise, that say all that the step's probes do."""
    begins, columns, shares = step.rows
    own = slice(begins[0], begins[-1])
    probed = sparse.csr_array((shares[own], columns[own], begins - begins[0]), (len(step.delays), len(step.jitter)))
    weighted = probed.T @ sparse.diags_array(1 / step.noise)
    strengths, directions = np.linalg.eigh((weighted @ probed).toarray())
    seen = strengths > 1e-13 * strengths[-1]
    roots, basis = np.sqrt(strengths[seen]), directions.T[seen]
    return as_rows(roots[:, None] * basis), basis @ (weighted @ step.delays) / roots, np.ones(len(roots))


def kriged(level: Belief, jitter: Floats, update: Update) -> tuple[Belief, Floats]:
    """The links' delays, jitter included, given the probes so far; and their covariance with the level."""
    covariance, cross = kernels.krige(level.covariance, jitter, update.rows, update.gain, update.inverse)
    return Belief(level.mean + jitter * kernels.link_scores(update.rows, update.score, len(jitter)), covariance), cross


@dataclass(frozen=True, eq=False)
class LinkSystem:
    """The whole model. `start` is the level before the first step, and `probed` has a row per probe.

    The probes of step t lie between `bounds[t]` and `bounds[t + 1]`. `decay`, `drift`, `jitter` and `sway` have the
    shape (times, links). The links also move together: the loadings of step t are `factors * sway[t]`.
    """

    start: Belief
    decay: Floats
    drift: Floats
    factors: Floats
    sway: Floats
    jitter: Floats
    probed: sparse.csr_array
    bounds: Ints
    delays: Floats
    noise: Floats

    @cached_property
    def _rows(self) -> Rows:
        return as_rows(self.probed)

    def step(self, t: int) -> Step:
        (begins, columns, shares), first, stop = self._rows, self.bounds[t], self.bounds[t + 1]
        probes = (begins[first : stop + 1], columns, shares), self.delays[first:stop], self.noise[first:stop]
        return Step(self.decay[t], self.drift[t], self.factors * self.sway[t], self.jitter[t], *probes)


def filter_links(system: LinkSystem) -> Iterator[Belief]:
    """The links' delays at each step, from the probes up to it."""
    level = system.start.copy()
    for t in range(len(system.drift)):
        step = system.step(t)
        yield kriged(level, step.jitter, filter_step(level, step))[0]


@dataclass(frozen=True, eq=False)
class SmoothedLinks:
    """The posterior means of the links' `level` and `delay`, and what the probes say of each disturbance.

    `shared` is about the steps times `sway`: a score for each time, and the sum of their information matrices.
    """

    level: Floats
    delay: Floats
    drift: Evidence
    shared: Evidence
    jitter: Evidence
    noise: Evidence


def smooth_links(system: LinkSystem, each: Callable[[int, Belief], None] | None = None) -> SmoothedLinks:
    """Use all the probes. `each(t, belief)` gets the links' delays with the lower triangle of their
    covariance, from the last step back.
    """
    times, links = system.drift.shape
    drift, jitter = (Evidence(*np.zeros((2, times, links))) for _ in range(2))
    noise, shared = Evidence(*np.zeros((2, len(system.delays)))), np.zeros((links, links))
    r, N = np.zeros(links), np.zeros((links, links))
    counts = np.diff(system.bounds)
    crowded, taken = counts > CROWDED * links, np.minimum(counts, CROWDED * links)
    stored = 8 * (taken * (links + taken) + links**2 * (crowded | bool(each))) + 2_000
    for t, step, update, filtered in _backwards(system, range(times), system.start, stored, crowded, bool(each)):
        if filtered:
            (mean, covariance), cross = kriged(filtered, step.jitter, update)
            belief = Belief(mean + cross @ r, _less_sandwich(covariance, cross, N))
            if each:
                each(t, belief)
        *of_probes, jitter.score[t], jitter.information[t] = kernels.look_back(r, N, *update)
        if crowded[t]:
            fitted, variance = belief.along(step.rows)
            of_probes = [(step.delays - fitted) / step.noise, np.maximum(1 - variance / step.noise, 1e-9) / step.noise]
        probes = slice(system.bounds[t], system.bounds[t + 1])
        noise.score[probes], noise.information[probes] = of_probes
        drift.score[t], drift.information[t] = r, N.diagonal()
        kernels.step_back(r, N, step.decay, system.sway[t], shared)
    together = drift.score * system.sway
    levels = system.drift * drift.score + (together @ system.factors.T) @ system.factors * system.sway
    before = system.start.mean + system.start.covariance @ r
    for row, decay in zip(levels, system.decay, strict=True):
        row += decay * before
        before = row
    delays = levels + system.jitter * jitter.score
    return SmoothedLinks(levels, delays, drift, Evidence(together, shared), jitter, noise)


def _less_sandwich(covariance: Floats, cross: Floats, N: Floats) -> Floats:
    """The lower triangle of covariance − cross·N·crossᵀ, in place, for two thirds of the work of the whole."""
    for first in range(0, len(N), BLOCK):
        stop = first + BLOCK
        covariance[first:stop, :stop] -= cross[first:stop] @ N @ cross[:stop].T
    return covariance


_Stored = tuple[int, Step, Update, Belief | None]


def _backwards(
    system: LinkSystem, times: range, start: Belief, stored: Ints, crowded: np.ndarray, whole: bool
) -> Iterator[_Stored]:
    """The filter's steps in reverse. `stored` is their size in bytes."""
    level = start.copy()
    pieces = min(int(np.ceil(stored[times.start : times.stop].sum() / STORED_BYTES)), CHECKPOINTS, len(times))
    if pieces <= 1:
        kept: list[_Stored] = []
        for t in times:
            update = filter_step(level, step := system.step(t))
            kept.append((t, step, update, level.copy() if whole or crowded[t] else None))
        while kept:
            yield kept.pop()
        return
    stretches = [times[len(times) * k // pieces : len(times) * (k + 1) // pieces] for k in range(pieces)]
    starts = [start]
    for stretch in stretches[:-1]:
        for t in stretch:
            filter_step(level, system.step(t))
        starts.append(level.copy())
    for stretch in stretches[::-1]:
        yield from _backwards(system, stretch, starts.pop(), stored, crowded, whole)
