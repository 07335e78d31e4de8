import numpy as np
import pytest

from netcartography.numerics.recursive_least_squares import RecursiveLeastSquares


@pytest.mark.parametrize("block", [1, 7, 35])
def test_it_equals_weighted_ridge_regression_on_the_informative_samples(block):
    random = np.random.default_rng(0)
    regressors, targets, prior = (random.standard_normal(shape) for shape in ((35, 3), (35, 4), (4, 3)))
    targets[random.random(targets.shape) < 0.3] = targets[:, 3] = np.nan
    regressors[10:15] = 0
    regression = RecursiveLeastSquares.start(prior, 0.25, 0.9)
    for first in range(0, 35, block):
        regression.update(regressors[first : first + block], targets[first : first + block])
    for output, column in enumerate(targets.T):
        used = np.isfinite(column) & regressors.any(axis=1)
        root = np.sqrt(0.9 ** np.arange(used.sum())[::-1])
        design = np.vstack([root[:, None] * regressors[used], 0.5 * np.eye(3)])
        expected = np.linalg.lstsq(design, np.r_[root * column[used], 0.5 * prior[output]])[0]
        np.testing.assert_allclose(regression.coefficients[output], expected)
