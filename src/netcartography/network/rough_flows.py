"""A quick guess at the flows behind one set of loads, for uses that need only their orders of magnitude."""

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats

SWEEPS = 60


def rough_flows(routing: sparse.csc_array, loads: Floats) -> Floats:
    """Start from equal flows, and scale each by the geometric mean of its counters' misfits. NaN loads are skipped."""
    known = np.flatnonzero(np.isfinite(loads))
    matrix, loads = sparse.csr_array(routing)[known], loads[known]
    small = 1e-5 * loads.mean() if loads.any() else 1e-9
    shares = matrix.sum(axis=0)
    flows = np.full(matrix.shape[1], small + loads.sum() / max(shares.sum(), 1))
    for _ in range(SWEEPS):
        flows *= np.exp(matrix.T @ np.log((loads + small) / (matrix @ flows + small)) / np.maximum(shares, 1e-9))
    return np.maximum(flows, 0.1 * small)
