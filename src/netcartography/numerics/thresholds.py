"""Thresholds for values and for singular values. `partial_svd` has the proximal map of the nuclear norm."""

import numpy as np

from netcartography.numerics.arrays import Floats


def soft_threshold(values: Floats, threshold: float, out: Floats | None = None) -> Floats:
    """Move each value towards zero by `threshold`, stopping there. `out` must not be `values`."""
    clipped = np.clip(values, -threshold, threshold, out=out)
    return np.subtract(values, clipped, out=clipped)


def noise_edge(singular_values: Floats, aspect: float) -> float:
    """Gavish and Donoho's hard threshold, for noise of unknown size. `aspect` is the short side over the long one."""
    return float(np.polyval([0.56, -0.95, 1.82, 1.43], aspect) * np.median(singular_values))
