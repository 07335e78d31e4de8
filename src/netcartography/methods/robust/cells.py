"""A subspace fitted to a table in which single cells are wild, so that nearly every row may hold one."""

from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.low_rank.weights import NORMAL_MEDIAN
from netcartography.methods.robust.outlier_step import Loss, kept_share, row_norms
from netcartography.methods.robust.reweighting import OutlierRule, RobustFit, settle
from netcartography.methods.robust.scales import NEGLIGIBLE, medians
from netcartography.methods.robust.screening import NOISE_RANGE, column_noise
from netcartography.methods.robust.subspace import Subspace, blocks, fit_subspace, weighted_scores
from netcartography.numerics.arrays import Floats

CLIP = 2.5  # standard deviations
START_STEPS = 200
STRONG = 0.2  # of the variance
SETTLED = 0.05  # the share by which the noise level may still fall
PROJECTION_STEPS = 100
PROJECTION_TOLERANCE = 1e-3  # of the threshold


@dataclass(frozen=True, eq=False)
class Factors:
    subspace: Subspace
    scores: Floats


def screen_cells(data: Floats, rank: int | None, rescale: bool) -> tuple[Subspace, float, Floats]:
    """A subspace of `data / noise`, the noise level about it, and `noise`, which is 1 unless `rescale`.

    This is the paper's alternation between PCA and the outlier step, with a threshold that falls as the fit improves.
    The rank grows only once the fit stops improving, and only by the strongest components that it lacks. Any sooner,
    a spare component would take outliers in, and keep them.
    """
    seen, everyone, noise = ~np.isnan(data), np.ones(len(data)), np.ones(data.shape[1])
    cleaned = np.clip(np.nan_to_num(data), -CLIP, CLIP)
    varying = row_norms(cleaned.T) > NEGLIGIBLE
    model, level, grown_at = _grown(cleaned, 0, rank), np.inf, 0
    for step in range(START_STEPS):
        if rescale:
            change = np.clip(noise * column_noise(model, cleaned, seen.astype(float)), *NOISE_RANGE) / noise
            noise, cleaned, data = noise * change, cleaned / change, data / change
        model = fit_subspace(cleaned, everyone, model.rank, model)
        fitted = cleaned - model.project(cleaned)[1]
        residuals = data - fitted
        sizes = np.abs(residuals)
        earlier, level = level, _noise_level(sizes[:, varying], model.rank)
        cleaned = fitted + np.where(seen, residuals * kept_share(sizes, CLIP * level, "log"), 0)
        if level >= (1 - SETTLED) * earlier and step >= grown_at + 2:
            larger = _grown(cleaned, model.rank, rank)
            if larger.rank <= model.rank:
                break
            model, grown_at = larger, step
    return model, level, noise


def _grown(cleaned: Floats, rank: int, goal: int | None) -> Subspace:
    """With the components that are nearly as strong as the first one beyond `rank`."""
    model = fit_subspace(cleaned, np.ones(len(cleaned)), goal)
    kept = np.count_nonzero(model.variances >= STRONG * model.variances[min(rank, model.rank - 1)])
    return replace(model, basis=model.basis[:kept], variances=model.variances[:kept])


def _noise_level(sizes: Floats, rank: int) -> float:
    """From the median residual of the median column."""
    if not sizes.size:
        return NEGLIGIBLE
    absorbed = rank * (sum(sizes.shape) - rank) / np.count_nonzero(~np.isnan(sizes))
    return max(float(np.median(noise_levels(np.ascontiguousarray(sizes.T), absorbed))), NEGLIGIBLE)


def noise_levels(sizes: Floats, absorbed: float) -> Floats:
    """The standard deviation behind each row of residual sizes, if the fit absorbed this share of its variance."""
    return medians(sizes) / NORMAL_MEDIAN / np.sqrt(max(1 - absorbed, 0.1))


def fit_cells(data: Floats, start: Subspace, level: float, rule: OutlierRule) -> RobustFit[Factors]:
    """Alternating weighted least squares from `start`. The fit's sizes are those of the cells seen, in order."""
    if rule.n_outliers is None and not rule.has_unit:
        rule = replace(rule, noise_level=level)
    rule = rule.fixed(np.empty(0), 1)
    seen, values = ~np.isnan(data), np.nan_to_num(data)
    weights, given = np.zeros_like(values), slice(None) if seen.all() else seen.ravel()

    def sizes(factors: Factors) -> Floats:
        errors = factors.subspace.fitted(factors.scores)
        errors -= values
        return np.abs(errors, out=errors).ravel()[given]

    def refit(kept: Floats, factors: Factors) -> tuple[Factors, Floats]:
        weights.ravel()[given] = kept
        scores = _scores(factors.subspace, values - factors.subspace.mean, weights)
        design = np.vstack([np.ones(len(scores)), scores.T / np.sqrt(factors.subspace.variances)[:, None]])
        # A column that is often set aside is drawn towards a constant, or it would swing wildly where it is unseen.
        prior = np.outer(
            1 - np.mean(seen if rule.loss == "huber" else weights, axis=0),
            np.r_[0, data.shape[1] * factors.subspace.ridge],
        )
        loadings = weighted_scores(values.T, weights.T, design, prior + 1e-9)
        factors = _principal_factors(design[1:].T, loadings[:, 1:], loadings[:, 0], start.noise)
        return factors, sizes(factors)

    loss: Loss = "huber" if rule.loss == "huber" else "log"
    scores = [project_cells(start, data[rows], CLIP * level, loss)[0] for rows in blocks(*data.shape)]
    first = Factors(start, np.vstack(scores))
    return settle(refit, first, sizes(first), rule)


def _principal_factors(scores: Floats, loadings: Floats, mean: Floats, noise: float) -> Factors:
    """The same fitted values, on orthonormal axes with centred and uncorrelated scores."""
    basis, triangle = np.linalg.qr(loadings)
    scores = scores @ triangle.T
    axes = fit_subspace(scores, np.ones(len(scores)), scores.shape[1])
    subspace = Subspace(mean + basis @ axes.mean, axes.basis @ basis.T, axes.variances, noise)
    return Factors(subspace, axes.project(scores)[0])


def _scores(model: Subspace, centred: Floats, weights: Floats) -> Floats:
    lacking = (weights == 0).any(axis=1, keepdims=True)
    return weighted_scores(
        centred, weights, model.basis, np.where(lacking, model.ridge, 1e-12 * weights.mean(1)[:, None])
    )


def project_cells(model: Subspace, data: Floats, threshold: float, loss: Loss) -> tuple[Floats, Floats]:
    """Each row's scores and residuals under the robust loss, which its wild cells do not sway.

    Huber's loss is convex, so it leads; the others then start from its answer. Each row stops on its own.
    """
    seen, centred = ~np.isnan(data), np.nan_to_num(data - model.mean)
    reach = 2 * CLIP * model.spreads
    scores = np.clip(centred, -reach, reach) @ model.basis.T
    stages: list[Loss] = ["huber", "log", "trimmed"]
    for stage in stages[: stages.index(loss) + 1]:
        moving = np.arange(len(data))
        for _ in range(PROJECTION_STEPS):
            rows, earlier = centred[moving], scores[moving]
            weights = kept_share(np.abs(rows - earlier @ model.basis), threshold, stage) * seen[moving]
            scores[moving] = _scores(model, rows, weights)
            tolerance = threshold * (PROJECTION_TOLERANCE if stage == loss else 100 * PROJECTION_TOLERANCE)
            moving = moving[row_norms(scores[moving] - earlier) > tolerance]
            if not len(moving):
                break
    return scores, np.where(seen, centred - scores @ model.basis, 0)
