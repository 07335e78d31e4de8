"""A quick guess at the flows behind one set of loads, for uses that need only their orders of magnitude."""

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats
from netcartography.numerics.proportional_fitting import proportional_sweep

SWEEPS = 60


def rough_flows(routing: sparse.csc_array, loads: Floats) -> Floats:
    """Start from equal flows, and fit them to the loads in proportion. NaN loads are skipped."""
    known = np.flatnonzero(np.isfinite(loads))
    matrix, loads = routing[known], loads[known]
    small = 1e-5 * loads.mean() if loads.any() else 1e-9
    flows = np.full(matrix.shape[1], small + loads.sum() / max(matrix.sum(), 1))
    sweep = proportional_sweep(matrix, loads, small)
    for _ in range(SWEEPS):
        flows = sweep(flows)
    return np.maximum(flows, 0.1 * small)
