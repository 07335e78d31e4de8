"""Robust PCA in a kernel's feature space. Each iterate combines the samples, so the Gram matrix is enough."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.linalg import eigsh

from netcartography.errors import InputError
from netcartography.methods.robust.reweighting import DEFAULT_RULE, OutlierRule, RobustFit, concentrate, fit_from_start
from netcartography.methods.robust.scales import NEGLIGIBLE
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import require_count

EXACT_UP_TO = 150  # samples; with more, only a few directions beyond the rank are followed
SPARE = 10
FIRST_STEPS = 3
MOST_CHOSEN, EXPLAINED = 20, 0.9  # the rank, where none is given: at most this, and enough for this share of variance


@dataclass(frozen=True, eq=False)
class KernelSubspace:
    """The mean is Σ mean_weights[n]·φ(xₙ), and axis k is Σ dual[n, k]·φ(xₙ).

    `mean_square` is the mean's squared norm, and `mean_scores` are its products with the axes.
    """

    mean_weights: Floats
    dual: Floats
    variances: Floats
    mean_square: float
    mean_scores: Floats

    def project(self, products: Any, own: Floats) -> tuple[Floats, Floats]:
        """Scores and distances, from new samples' kernel with the fitted ones and with themselves."""
        return self.place(products @ np.column_stack([self.dual, self.mean_weights]), own)

    def place(self, along: Floats, own: Floats) -> tuple[Floats, Floats]:
        """The same from their products with the axes and then the mean."""
        scores = along[:, :-1] - self.mean_scores
        squares = own - 2 * along[:, -1] + self.mean_square - np.einsum("ij,ij->i", scores, scores)
        return scores, np.sqrt(np.maximum(squares, 0))


@dataclass(frozen=True, eq=False)
class KernelIterate:
    """`scores` are the fitted samples'. `followed` has those on the spare directions too, not normalised."""

    subspace: KernelSubspace
    scores: Floats
    followed: Floats


def kernel_robust_pca(
    gram: Any, rank: int | None = None, rule: OutlierRule = DEFAULT_RULE, *, bounded: bool = False, seed: int = 0
) -> RobustFit[KernelIterate]:
    """Minimise Σₙ ‖φ(xₙ) − m − Usₙ − oₙ‖² plus the penalty of `rule` on the oₙ. `gram` is dense or sparse.

    Each round takes one step of block power iteration, which costs one product with `gram`. `bounded` says that no
    sample lies far from the rest, as in a graph's kernel: the fit then starts from all of them.
    """
    require_count(rank=rank)
    if rule.noise_level is not None:
        raise InputError("A feature space has no noise level per column. Give a penalty or a count of outliers.")
    count, own = gram.shape[0], np.asarray(gram.diagonal(), float)
    if rank is not None and rank > count:
        raise InputError(f"{rank} components are more than the {count} samples. Give fewer.")
    floor = NEGLIGIBLE * (np.sqrt(np.median(np.abs(own))) or 1.0)

    def about_mean(weights: Floats, _: None) -> tuple[None, Floats]:
        shares = weights / weights.sum()
        along = gram @ shares
        return None, np.sqrt(np.maximum(own - 2 * along + shares @ along, 0))

    def refit(weights: Floats, last: KernelIterate) -> tuple[KernelIterate, Floats]:
        return _power_step(gram, own, weights, last.followed, len(last.subspace.variances), floor)

    weights = np.ones(count)
    if not bounded:
        weights = concentrate(about_mean, *about_mean(weights, None), floor=floor).weights
    trial_rank = rank or min(MOST_CHOSEN, count)
    followed = np.random.default_rng(seed).standard_normal((count, _width(count, trial_rank)))
    if bounded and 2 * followed.shape[1] < count:  # a graph's spectrum is too flat for power iteration to start alone
        followed = eigsh(gram, followed.shape[1], which="LA", v0=followed[:, 0], tol=1e-4)[1]
    for _ in range(FIRST_STEPS):
        start, sizes = _power_step(gram, own, weights, followed, trial_rank, floor)
        followed = start.followed
    if rank is None:
        explained = start.subspace.variances.cumsum()
        total = explained[-1] + weights @ sizes**2 / weights.sum()
        rank = min(int(np.searchsorted(explained, EXPLAINED * total)) + 1, trial_rank)
        start, sizes = _power_step(gram, own, weights, followed[:, : _width(count, rank)], rank, floor)
    if bounded:
        plain = fit_from_start(refit, start, sizes, replace(rule, penalty=None, n_outliers=0), np.inf, floor)
    else:
        plain = concentrate(refit, start, sizes, floor=floor)
    fit = fit_from_start(refit, plain.model, plain.sizes, rule, np.inf, floor)
    fit.convergence.warn_unless_converged("Kernel robust PCA")
    return fit


def _width(count: int, rank: int) -> int:
    return count if count <= EXACT_UP_TO else min(rank + rank // 2 + SPARE, count)


def _power_step(
    gram: Any, own: Floats, weights: Floats, followed: Floats, rank: int, floor: float
) -> tuple[KernelIterate, Floats]:
    shares = weights / weights.sum()
    root = np.sqrt(shares)[:, None]
    directions = root * np.linalg.qr(root * followed)[0]
    directions -= np.outer(shares, directions.sum(axis=0))
    # The transposed product reads the symmetric matrix in memory order, which is faster.
    along = (np.column_stack([directions, shares]).T @ gram).T
    at_mean = shares @ along
    centred = along[:, :-1] - at_mean[:-1]
    variances, turns = (part[..., ::-1] for part in np.linalg.eigh(directions.T @ centred))
    real = variances[:rank] > floor**2
    variances = np.where(real, variances[:rank], 0)
    to_axes = turns[:, :rank] * real / np.sqrt(np.maximum(variances, floor**2))
    scores = centred @ to_axes
    to_axes *= np.where(scores[np.abs(scores * root).argmax(axis=0), np.arange(rank)] < 0, -1, 1)
    subspace = KernelSubspace(shares, directions @ to_axes, variances, float(at_mean[-1]), at_mean[:-1] @ to_axes)
    scores, sizes = subspace.place(np.column_stack([along[:, :-1] @ to_axes, along[:, -1]]), own)
    return KernelIterate(subspace, scores, centred @ turns), sizes
