"""The robustification path: the outliers at each penalty, from the one that allows none downwards."""

from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.brief import Brief
from netcartography.methods.robust.cells import CLIP, fit_cells
from netcartography.methods.robust.model import RobustModel
from netcartography.methods.robust.outlier_step import Loss, outlier_part, penalty_of, row_norms
from netcartography.methods.robust.pca import row_refit
from netcartography.methods.robust.reweighting import OutlierRule, settle
from netcartography.methods.robust.subspace import Subspace
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.validation import require_count

HEADROOM = 1.5  # a residual can grow as other outliers join the fit
BELOW_CUTOFF = 0.5  # where the path ends, as a share of the model's own threshold


@dataclass(frozen=True, eq=False, repr=False)
class RobustificationPath(Brief):
    """At each of the falling `thresholds`: the `counts` of outlying rows or cells, and the `norms` of O's rows.

    `norms` is (rows, thresholds). Both are in the working units of the model.
    """

    loss: Loss
    thresholds: Floats
    counts: Ints
    norms: Floats
    convergence: Convergence

    @property
    def penalties(self) -> Floats:
        return np.array([penalty_of(threshold, self.loss) for threshold in self.thresholds])


def robustification_path(
    data: np.ndarray, model: RobustModel, steps: int = 30, *, from_fit: bool = False
) -> RobustificationPath:
    """Solve the problem at the rank and in the units of `model`, each time from the last solution.

    The paper's path has Huber's loss and runs down from plain PCA, so outliers that captured a component there stay
    hidden. The one `from_fit` has the loss of `model`, and runs both ways from its penalty.
    """
    require_count(steps=steps)
    working, rule = model.scaling.apply(data), OutlierRule(loss=model.loss if from_fit else "huber")

    if not model.subspace.freedom:  # nothing lies off a subspace that is the whole space
        thresholds, nothing = model.off_cutoff * np.geomspace(1, BELOW_CUTOFF, steps), np.zeros((len(data), steps))
        return RobustificationPath(rule.loss, thresholds, np.zeros(steps, np.int64), nothing, Convergence(0, 0, 0))

    def solve(subspace: Subspace, rule: OutlierRule) -> tuple[Subspace, Floats, Convergence]:
        """Also the sizes of the residuals: of the cells, or of the rows as a column."""
        if model.kind == "cells":
            cells = fit_cells(working, subspace, model.off_cutoff / CLIP, rule)
            subspace, scores = cells.model.subspace, cells.model.scores
            return subspace, np.nan_to_num(np.abs(working - subspace.fitted(scores))), cells.convergence
        rows = settle(row_refit(working), subspace, subspace.distances(working)[0], rule)
        return rows.model, rows.sizes[:, None], rows.convergence

    first = rule.at(model.off_cutoff) if from_fit else replace(rule, n_outliers=0)
    start, sizes, worst = solve(model.subspace, first)
    largest = max(float(sizes.max()), model.off_cutoff * BELOW_CUTOFF) * (HEADROOM if from_fit else 1 + rule.tolerance)
    smallest = BELOW_CUTOFF * min(model.off_cutoff, largest)
    if rule.loss == "trimmed":  # in many dimensions all distances are alike, and a low threshold would leave no rows
        smallest = max(smallest, float(np.median(sizes)) * (1 + rule.tolerance))
    thresholds = np.geomspace(largest, smallest, steps)
    counts, norms = np.zeros(steps, np.int64), np.zeros((len(data), steps))
    middle = int(np.sum(thresholds > model.off_cutoff))
    for run in [range(middle - 1, -1, -1), range(middle, steps)] if from_fit else [range(1, steps)]:
        subspace = start
        for step in run:
            subspace, sizes, convergence = solve(subspace, rule.at(thresholds[step]))
            counts[step] = np.count_nonzero(sizes > thresholds[step])
            norms[:, step] = row_norms(outlier_part(sizes, sizes, thresholds[step], rule.loss))
            worst = max(worst, convergence, key=lambda each: each.violation)
    worst.warn_unless_converged("The robustification path")
    return RobustificationPath(rule.loss, thresholds, counts, norms, worst)
