"""Robust PCA of a whole table: X = 1mᵀ + SUᵀ + O + noise, with UᵀU = I and O sparse in its rows or its cells."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from netcartography.errors import InputError
from netcartography.methods.robust.cells import fit_cells, screen_cells
from netcartography.methods.robust.model import OutlierKind, RobustModel
from netcartography.methods.robust.outlier_step import kept_share
from netcartography.methods.robust.reweighting import DEFAULT_RULE, OutlierRule, Refit, RobustFit, concentrate, settle
from netcartography.methods.robust.scales import (
    NEGLIGIBLE,
    Scaling,
    cutoff,
    cutoff_for_count,
    robust_scaling,
    some_rows,
)
from netcartography.methods.robust.screening import held_out_distances, screen
from netcartography.methods.robust.stable_pursuit import stable_pursuit
from netcartography.methods.robust.subspace import Subspace, fit_subspace
from netcartography.numerics.arrays import Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.validation import require_count

SCREENED_ROWS = 20_000  # enough for the scales, the rank and the cutoffs; the fit itself uses every row
Rank = int | Literal["nuclear"] | None


@dataclass(frozen=True, eq=False)
class PcaFit:
    model: RobustModel
    convergence: Convergence


def robust_pca(
    data: np.ndarray,
    rank: Rank = None,
    kind: OutlierKind = "rows",
    rule: OutlierRule = DEFAULT_RULE,
    *,
    standardize: bool = True,
    within_subspace: bool = True,
    starts: int = 1,
    seed: int = 0,
) -> PcaFit:
    """Minimise ‖X − 1mᵀ − SUᵀ − O‖² plus the penalty of `rule` on O, over the values of `data` that are not NaN.

    The problem is not convex, so it is solved from a robust start; for rows, also from `starts` − 1 random ones.
    With no `rank`, it is the number of singular values above the noise; "nuclear" takes that of `stable_pursuit`.
    With `standardize` the columns are scaled to equal noise, and `rule` is in that unit. With `within_subspace`, rows
    far along the subspace are outliers too, and are left out of the fit.
    """
    if kind not in get_args(OutlierKind):
        raise InputError(f"outliers is {kind!r}. Give 'rows' or 'cells'.")
    require_count(starts=starts)
    if rank == "nuclear":
        rank = _nuclear_rank(data, robust_pca(data, None, kind, rule, standardize=standardize, seed=seed).model)
    require_count(rank=rank)
    if rank is not None and rank > data.shape[1]:
        raise InputError(f"{rank} components are more than the {data.shape[1]} columns. Give fewer.")
    sample = data[some_rows(len(data), SCREENED_ROWS, seed)]
    if np.isnan(sample).all():
        raise InputError("Every value is missing. Give at least one measurement.")
    scaling = robust_scaling(sample, per_column=standardize)
    rule = rule if standardize else rule.in_unit(scaling.scale[0])
    rule = replace(rule, false_alarm_rate=rule.false_alarm_rate / (1 + within_subspace))
    if kind == "cells":
        fit = _fit_cells(data, sample, scaling, rank, rule, standardize, within_subspace)
    else:
        fit = _fit_rows(data, scaling, rank, rule, standardize, within_subspace, starts, seed)
    fit.convergence.warn_unless_converged("Robust PCA")
    return fit


def row_refit(data: Floats) -> Refit[Subspace]:
    def refit(weights: Floats, model: Subspace) -> tuple[Subspace, Floats]:
        model = fit_subspace(data, weights, model.rank, model)
        return model, model.distances(data)[0]

    return refit


def _fit_rows(
    data: np.ndarray,
    scaling: Scaling,
    rank: int | None,
    rule: OutlierRule,
    rescale: bool,
    within_subspace: bool,
    starts: int,
    seed: int,
) -> PcaFit:
    rows, count = some_rows(len(data), SCREENED_ROWS, seed), rule.count(len(data))
    start, trusted, noise = screen(scaling.apply(data[rows]), rank, rescale)
    scaling = Scaling(scaling.centre, scaling.scale * noise)
    sample = scaling.apply(data[rows])

    def judged(subspace: Subspace, weights: Floats) -> RobustModel:
        off, within = held_out_distances(subspace, sample, weights)
        off_cutoff = replace(rule, n_outliers=None).threshold(off, subspace.freedom)
        within_cutoff = cutoff(within, subspace.rank, rule.false_alarm_rate) if within_subspace else np.inf
        return RobustModel(scaling, subspace, off_cutoff, within_cutoff, "rows", rule.loss)

    first = judged(start, trusted)
    placed = first.place(data)
    far = placed.within > 1
    if count is None:
        solved = rule.at(first.off_cutoff)
    else:
        far &= placed.outlyingness > cutoff_for_count(placed.outlyingness, count)
        solved = replace(rule, n_outliers=count - int(far.sum()))
    working = scaling.apply(data)
    working = working[~far] if far.any() else working
    fit = _best_of_starts(working, start, placed.off[~far] * first.off_cutoff, solved, starts, seed)
    weights = np.zeros(len(data))
    weights[~far] = fit.weights
    model = judged(fit.model, weights[rows] if weights[rows].any() else trusted)
    if count is not None:
        stretch = max(cutoff_for_count(model.place(data).outlyingness, count), NEGLIGIBLE)
        model = replace(model, off_cutoff=model.off_cutoff * stretch, within_cutoff=model.within_cutoff * stretch)
    return PcaFit(model, fit.convergence)


def _best_of_starts(
    data: Floats, start: Subspace, sizes: Floats, rule: OutlierRule, starts: int, seed: int
) -> RobustFit[Subspace]:
    """A further start is the subspace through a few random rows, as in Rousseeuw and Van Driessen's FAST-LTS."""
    refit, random = row_refit(data), np.random.default_rng(seed)
    best = settle(refit, start, sizes, rule)
    for _ in range(starts - 1):
        model, sizes = refit((random.permutation(len(data)) <= start.rank).astype(float), start)
        if rule.n_outliers is None:
            concentrated = concentrate(refit, model, sizes)
            model, sizes = concentrated.model, concentrated.sizes
        fits = best, settle(refit, model, sizes, rule)
        best = min(fits, key=lambda fit: fit.cost if rule.n_outliers is None else fit.inlier_error)
    return best


def _fit_cells(
    data: np.ndarray,
    sample: np.ndarray,
    scaling: Scaling,
    rank: int | None,
    rule: OutlierRule,
    rescale: bool,
    within_subspace: bool,
) -> PcaFit:
    start, level, noise = screen_cells(scaling.apply(sample), rank, rescale)
    scaling = Scaling(scaling.centre, scaling.scale * noise)
    per_cell = replace(rule, false_alarm_rate=rule.false_alarm_rate / data.shape[1])
    fit = fit_cells(scaling.apply(data), start, level, per_cell)
    subspace = fit.model.subspace
    within = cutoff(subspace.within(fit.model.scores), subspace.rank, rule.false_alarm_rate)
    model = RobustModel(scaling, subspace, fit.threshold, within if within_subspace else np.inf, "cells", rule.loss)
    return PcaFit(model, fit.convergence)


def _nuclear_rank(data: np.ndarray, model: RobustModel) -> int:
    """The rank penalty is a fifth above the one that noise alone would just reach."""
    sample = model.scaling.apply(data[some_rows(len(data), SCREENED_ROWS)])
    placed, residuals = model.project(sample)
    sizes = np.abs(residuals) if model.kind == "cells" else placed.off[:, None] * model.off_cutoff
    kept = residuals * kept_share(sizes, model.off_cutoff, "huber")
    level = max(np.sqrt(np.sum(kept**2) / len(kept) / max(model.subspace.freedom, 1)), NEGLIGIBLE)
    rank_penalty = 1.2 * 2 * level * np.sqrt(sample.shape).sum()
    most = min(2 * model.subspace.rank + 5, *sample.shape)
    return max(stable_pursuit(sample, rank_penalty, 2 * model.off_cutoff, model.kind, most, tolerance=1e-4).rank, 1)
