"""The proximal map of the ℓ₁ norm. `partial_svd` has that of the nuclear norm."""

import numpy as np

from netcartography.numerics.arrays import Floats


def soft_threshold(values: Floats, threshold: float, out: Floats | None = None) -> Floats:
    """Move each value towards zero by `threshold`, stopping there. `out` must not be `values`."""
    clipped = np.clip(values, -threshold, threshold, out=out)
    return np.subtract(values, clipped, out=clipped)
