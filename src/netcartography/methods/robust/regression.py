"""Linear regression with outlying rows."""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.robust.outlier_step import row_norms
from netcartography.methods.robust.reweighting import (
    DEFAULT_RULE,
    OutlierRule,
    Refit,
    RobustFit,
    concentrate,
    fit_from_start,
)
from netcartography.methods.robust.scales import NEGLIGIBLE, robust_scaling, some_rows
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import require_count

STARTING_ROWS = 1000
FAINT = 1e-10  # a weight that matters only to coefficients that the other rows leave open


@dataclass(frozen=True, eq=False)
class Linear:
    """`coefficients` is (targets, features)."""

    coefficients: Floats
    intercepts: Floats


def robust_regression(
    features: Floats,
    targets: Floats,
    rule: OutlierRule = DEFAULT_RULE,
    *,
    intercept: bool = True,
    starts: int = 10,
    seed: int = 0,
) -> RobustFit[Linear]:
    """Minimise ‖Y − 1bᵀ − XBᵀ − O‖² plus the penalty of `rule` on O's rows. `targets` is (samples, targets).

    The start is the best fit to half of the rows, found from all of them, from the central ones, and from `starts`
    random handfuls.
    """
    require_count(starts=starts)
    rows = some_rows(len(features), max(STARTING_ROWS, 20 * features.shape[1]), seed)
    scaling, target_scaling = robust_scaling(features[rows], True), robust_scaling(targets[rows], False)
    centre, floor = scaling.centre * intercept, NEGLIGIBLE * target_scaling.scale[0]
    design = np.column_stack([(features - centre) / scaling.scale, np.full(len(features), float(intercept))])
    sample, (count, unknowns) = _refit(design[rows], targets[rows]), design[rows].shape
    remoteness = row_norms(np.hstack([scaling.apply(features[rows]), target_scaling.apply(targets[rows])]))
    random = np.random.default_rng(seed)
    subsets = [np.ones(count, bool), remoteness <= np.median(remoteness)]
    subsets += [random.permutation(count) <= unknowns for _ in range(starts)]
    coverage, zero = min((1 + (unknowns + 1) / count) / 2, 1), np.zeros((unknowns, targets.shape[1]))
    fits = [concentrate(sample, *sample(subset.astype(float), zero), coverage, floor) for subset in subsets]
    start = min(fits, key=lambda fit: fit.inlier_error).model
    sizes = row_norms(targets - design @ start)
    fit = fit_from_start(_refit(design, targets), start, sizes, rule, targets.shape[1], floor)
    fit.convergence.warn_unless_converged("Robust regression")
    coefficients = fit.model[:-1].T / scaling.scale
    return fit.with_model(Linear(coefficients, fit.model[-1] * intercept - coefficients @ centre))


def _refit(design: Floats, targets: Floats) -> Refit[Floats]:
    """Rows that are set aside keep a faint say, or a rare category would be lost with its rows and never return."""
    faint = FAINT / (1 + row_norms(design) ** 2)

    def refit(weights: Floats, last: Floats) -> tuple[Floats, Floats]:
        residuals = targets - design @ last
        sizes = row_norms(residuals)
        typical = np.median(sizes) or 1.0
        root = np.sqrt(np.maximum(weights, faint * typical / np.maximum(sizes, typical)))[:, None]
        solution = last + np.linalg.lstsq(design * root, residuals * root)[0]
        return solution, row_norms(targets - design @ solution)

    return refit
