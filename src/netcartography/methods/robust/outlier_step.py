"""The step that every model here shares: the best outlier o for a residual r, which is a row or a single cell.

It minimises ‖r − o‖² plus a penalty on ‖o‖. The answer is always o = (1 − w)·r, and what is left of the cost is a
robust loss of ‖r‖. With t the threshold below which o is zero:

    loss      penalty                  λ     kept share w beyond t
    huber     λ‖o‖                     2t    t/‖r‖
    log       λt·log(1 + ‖o‖/t)        2t    about t²/‖r‖²
    trimmed   λ if o is not zero       t²    0

Each loss is concave in ‖r‖², with slope w. So least squares with the weights w lowers the cost, and it needs far fewer
rounds than least squares on the cleaned data does.
"""

from typing import Literal

import numpy as np

from netcartography.numerics.arrays import Floats

Loss = Literal["trimmed", "huber", "log"]


def kept_share(sizes: Floats, threshold: float, loss: Loss) -> Floats:
    """w for residuals of these sizes.

    The log penalty is where the paper's reweighting ends: soft thresholds at t²/(t + ‖o‖), repeated.
    """
    if loss == "trimmed":
        return (sizes <= threshold).astype(float)
    beyond, shares = sizes > threshold, np.ones_like(sizes, float)
    ratio = sizes[beyond] / threshold
    shares[beyond] = (1 if loss == "huber" else 2 / (ratio + 1 + np.sqrt((ratio - 1) * (ratio + 3)))) / ratio
    return shares


def outlier_part(residuals: Floats, sizes: Floats, threshold: float, loss: Loss) -> Floats:
    """O. `sizes` is a column of the rows' norms, or the cells' absolute values."""
    return residuals * (1 - kept_share(sizes, threshold, loss))


def robust_cost(sizes: Floats, threshold: float, loss: Loss) -> float:
    """The squared error plus the penalty, at the best outliers."""
    kept = sizes * kept_share(sizes, threshold, loss)
    removed = (sizes - kept) / threshold
    penalties = removed > 0 if loss == "trimmed" else 2 * (removed if loss == "huber" else np.log1p(removed))
    return float(np.vdot(kept, kept) + threshold**2 * penalties.sum())


def threshold_of(penalty: float, loss: Loss) -> float:
    return penalty**0.5 if loss == "trimmed" else penalty / 2


def penalty_of(threshold: float, loss: Loss) -> float:
    return threshold**2 if loss == "trimmed" else 2 * threshold


def row_norms(matrix: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
