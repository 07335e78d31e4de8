"""The paper's rank-regularised form, in which a penalty on the factors chooses the rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netcartography.methods.brief import Brief
from netcartography.methods.robust.model import OutlierKind
from netcartography.methods.robust.outlier_step import outlier_part, robust_cost, row_norms
from netcartography.methods.robust.reweighting import OutlierRule, settle
from netcartography.methods.robust.scales import NEGLIGIBLE, WINSOR, robust_scaling
from netcartography.methods.robust.subspace import fit_subspace, weighted_scores
from netcartography.numerics.arrays import Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.partial_svd import spectral_norm, threshold_by_full_svd
from netcartography.numerics.validation import checked_training_data, require_count, require_positive

Factors = tuple[Floats, Floats, Floats]  # m, S and Uᵀ


@dataclass(frozen=True, eq=False, repr=False)
class StablePursuit(Brief):
    """data ≈ mean + low_rank + outliers. `spectral_ratio` is the residual's spectral norm over λ*/2."""

    mean: Floats
    low_rank: Floats
    outliers: Floats
    rank: int
    objective: float
    spectral_ratio: float
    convergence: Convergence

    @property
    def certified(self) -> bool:
        """Whether this is the optimum of the convex problem. If not, `max_rank` was too small."""
        return self.convergence.converged and self.spectral_ratio <= 1 + 1e-3


def stable_pursuit(
    data: ArrayLike,
    rank_penalty: float,
    penalty: float,
    kind: OutlierKind = "cells",
    max_rank: int | None = None,
    *,
    centre: bool = True,
    tolerance: float = 1e-7,
    max_iterations: int = 2000,
) -> StablePursuit:
    """Minimise ‖X − 1mᵀ − SUᵀ − O‖² + ½λ*(‖S‖² + ‖U‖²) + λ‖O‖ over the values that are not NaN.

    λ* is `rank_penalty`, λ is `penalty`, and ‖O‖ adds up the sizes of O's cells or rows. S and U have `max_rank`
    columns, and m is zero unless `centre`. Where certified, L = SUᵀ solves stable principal component pursuit: the
    same problem with λ*‖L‖* as its second term.
    """
    samples = checked_training_data(data)
    require_positive(rank_penalty=rank_penalty)
    require_count(max_rank=max_rank)
    rule = OutlierRule(loss="huber", penalty=penalty, tolerance=tolerance, max_iterations=max_iterations)
    seen, values, ridge = ~np.isnan(samples), np.nan_to_num(samples), rank_penalty / 2

    def residuals(mean: Floats, low_rank: Floats) -> tuple[Floats, Floats]:
        left = np.where(seen, values - mean - low_rank, 0)
        return left, row_norms(left)[:, None] if kind == "rows" else np.abs(left)

    def refit(kept: Floats, factors: Factors) -> tuple[Factors, Floats]:
        mean, _, basis = factors
        weights = kept.reshape(len(values), -1) * seen
        scores = weighted_scores(values - mean, weights, basis, ridge)
        design = np.vstack([np.full(len(values), float(centre)), scores.T])
        loadings = weighted_scores(values.T, weights.T, design, np.r_[1e-12, np.full(len(basis), ridge)])
        mean, scores, basis = _balanced(loadings[:, 0], scores, loadings[:, 1:].T, centre)
        return (mean, scores, basis), residuals(mean, scores @ basis)[1].ravel()

    scaling = robust_scaling(samples, per_column=False)
    clipped = scaling.undo(np.clip(np.nan_to_num(scaling.apply(samples)), -WINSOR, WINSOR))
    mean = scaling.centre * centre
    rank = min(max_rank or samples.shape[1], *samples.shape)
    axes = fit_subspace(np.vstack([clipped - mean, mean - clipped]), np.ones(2 * len(values)), rank).basis
    start = _balanced(mean, (clipped - mean) @ axes.T, axes, False)
    start = start[0], start[1], start[2] + axes * np.sqrt(ridge)  # an axis that starts at zero would stay there
    fit = settle(refit, start, residuals(mean, 0 * values)[1].ravel(), rule, NEGLIGIBLE * scaling.scale[0])
    fit.convergence.warn_unless_converged("Stable pursuit")

    # Surplus factors only tend to zero. One exact step within their span removes them.
    mean, scores, basis = fit.model
    left, sizes = residuals(mean, scores @ basis)
    cleaned = scores @ basis + left - outlier_part(left, sizes, fit.threshold, "huber")
    rows, columns = np.linalg.qr(scores)[0], np.linalg.qr(basis.T)[0]
    core, singular_values = threshold_by_full_svd(rows.T @ cleaned @ columns, ridge)
    low_rank = rows @ core @ columns.T
    left, sizes = residuals(mean, low_rank)
    outliers = outlier_part(left, sizes, fit.threshold, "huber")
    objective = robust_cost(sizes, fit.threshold, "huber") + rank_penalty * singular_values.sum()
    ratio = spectral_norm(left - outliers) / ridge
    return StablePursuit(mean, low_rank, outliers, len(singular_values), float(objective), ratio, fit.convergence)


def _balanced(mean: Floats, scores: Floats, basis: Floats, centre: bool) -> Factors:
    """The same fit at the least penalty, which the alternation alone would approach slowly."""
    shift = scores.mean(axis=0) * centre
    (rows, first), (columns, second) = np.linalg.qr(scores - shift), np.linalg.qr(basis.T)
    left, values, right = np.linalg.svd(first @ second.T)
    return mean + shift @ basis, rows @ (left * np.sqrt(values)), (right * np.sqrt(values)[:, None]) @ columns.T
