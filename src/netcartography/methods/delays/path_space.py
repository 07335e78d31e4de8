"""The kriged Kalman filter as published, for any covariances over the paths.

    trend[t] = trend[t−1] + step[t]
    probe = trend[t] + spatial[t] + noise

With M the trend's covariance and S selecting the probed paths, the prior is M + Cη, and not M + Cν as the overview by
Mateos and Rajawat prints it. Each step costs the square of the number of paths; see `link_space` for large networks.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from netcartography.errors import InputError
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import checked_data, require_positive


def kriged_kalman_filter(
    data: ArrayLike, step: Floats, spatial: Floats, noise: float, start: Floats, start_covariance: Floats
) -> tuple[Floats, Floats]:
    """Predict a further probe on every path at every time, and the variance of that prediction's error.

    `data` is (times, paths), with NaN where there was no probe. `step` is Cη, `spatial` is Cν and `noise` is σ².
    `start` and `start_covariance` describe the trend before the first step.
    """
    table = checked_data(data, len(start))
    require_positive(noise=noise)
    if any(np.shape(matrix) != (len(start),) * 2 for matrix in (step, spatial, start_covariance)):
        raise InputError(f"Each covariance must have a row and a column for each of the {len(start)} paths.")
    trend, M = np.array(start, float), np.array(start_covariance, float)
    mean, variance = np.empty((2, *table.shape))
    for t, row in enumerate(table):
        M += step
        probed = np.flatnonzero(~np.isnan(row))
        of_trend, of_spatial = M[probed], spatial[probed]
        lower = cholesky((of_trend + of_spatial)[:, probed] + noise * np.eye(len(probed)), lower=True)
        innovation, of_trend, of_spatial = (
            solve_triangular(lower, part, lower=True) for part in (row[probed] - trend[probed], of_trend, of_spatial)
        )
        variance[t] = M.diagonal() + spatial.diagonal() - ((of_trend + of_spatial) ** 2).sum(axis=0) + noise
        trend += innovation @ of_trend
        mean[t] = trend + innovation @ of_spatial
        M -= of_trend.T @ of_trend
    return mean, variance
