"""Dictionary learning with outlying rows."""

from dataclasses import replace

import numpy as np

from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.dictionary.training import ATOM_SWEEPS, CodeSums, starting_atoms
from netcartography.methods.robust.outlier_step import row_norms
from netcartography.methods.robust.reweighting import DEFAULT_RULE, OutlierRule, RobustFit, concentrate, fit_from_start
from netcartography.methods.robust.scales import NEGLIGIBLE
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import require_count, require_positive

Coded = tuple[LinkDictionary, Floats]


def residual_sizes(model: LinkDictionary, data: Floats, codes: Floats) -> Floats:
    """A row with gaps counts as if its other values were as far off as those seen."""
    residuals = data - codes @ model.atoms * model.scale
    seen = np.maximum(np.mean(~np.isnan(residuals), axis=1), NEGLIGIBLE)
    return row_norms(np.nan_to_num(residuals, copy=False)) / np.sqrt(seen)


def robust_dictionary(
    data: Floats, atoms: int, sparse_weight: float, rule: OutlierRule = DEFAULT_RULE, seed: int = 0
) -> RobustFit[LinkDictionary]:
    """Minimise Σₙ ‖xₙ − Bwₙ − oₙ‖² + λw·u·‖wₙ‖₁ plus the penalty of `rule` on the oₙ, with atoms in the unit ball.

    λw is `sparse_weight`, which has no unit: u is the median length of a row. Gaps are left out of the cost.
    """
    require_count(atoms=atoms)
    require_positive(sparse_weight=sparse_weight)
    columns, lengths = data.shape[1], row_norms(np.nan_to_num(data))
    unit = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
    unlinked = np.zeros((columns, columns))
    first = starting_atoms(data[lengths <= 2 * unit], unlinked, atoms, seed)
    model = LinkDictionary(first, unlinked, sparse_weight, 0.0, unit, np.ones(columns, bool))

    def refit(weights: Floats, last: Coded) -> tuple[Coded, Floats]:
        (model, codes), root = last, np.sqrt(weights)[:, None]
        sums = CodeSums.empty(atoms, columns)
        sums.add(model, data * root, codes * root)
        model = replace(model, atoms=sums.improved(model.atoms, ATOM_SWEEPS))
        # The code of a row whose squared error has weight w is that of w times the row, over w.
        shares = np.where(weights > 0, weights, 1)[:, None]
        codes = model.encode(data * shares, codes * shares) / shares
        return (model, codes), residual_sizes(model, data, codes)

    codes, floor = model.encode(data), NEGLIGIBLE * unit
    start = concentrate(refit, (model, codes), residual_sizes(model, data, codes), floor=floor)
    fit = fit_from_start(refit, start.model, start.sizes, rule, columns, floor)
    fit.convergence.warn_unless_converged("Robust dictionary learning")
    return fit.with_model(fit.model[0])
