import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from netcartography.numerics.gram_lasso import solve_gram_lasso
from netcartography.numerics.sparse_lasso import descend_sparse_lassos, largest_correlations, unsigned_columns


def assert_optimal(pull, coefficients, weight):
    """These conditions are necessary and sufficient."""
    assert np.abs(pull).max() <= weight * (1 + 1e-6)
    np.testing.assert_allclose(pull[coefficients != 0], weight * np.sign(coefficients[coefficients != 0]), rtol=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 25), st.sampled_from([1e-3, 0.1, 3]), st.booleans())
@pytest.mark.parametrize("kind", ["gaussian", "nearly parallel", "zeros and ones"])
def test_the_gram_lasso_is_optimal_even_when_singular(kind, seed, rows, size, weight, warm):
    random = np.random.default_rng(seed)
    design = random.standard_normal((rows, size))
    design = {"gaussian": design, "nearly parallel": 1 + design / 100, "zeros and ones": 1.0 * (design > 0.5)}[kind]
    target, coefficients = random.standard_normal(rows), warm * random.standard_normal(size)
    assert solve_gram_lasso(design.T @ design, design.T @ target, weight, coefficients)
    assert_optimal(design.T @ (target - design @ coefficients), coefficients, weight)


@pytest.mark.parametrize("samples", [1, 64, 150])
def test_the_sparse_lassos_converge_with_gaps(samples):
    random = np.random.default_rng(samples)
    design = random.standard_normal((9, 14)) * (random.random((9, 14)) < 0.3)
    columns = unsigned_columns(sparse.csc_array(design))
    targets, seen = random.standard_normal((9, samples)), random.random((9, samples)) < 0.8
    coefficients, fitted = np.zeros((14, samples)), np.zeros((9, samples))
    for _ in range(20):
        descend_sparse_lassos(columns, targets, seen, 0.4, coefficients, fitted, 2000, 1e-3)
    np.testing.assert_allclose(fitted, seen * (design @ coefficients), atol=1e-10)
    assert_optimal(design.T @ (seen * targets - fitted), coefficients, 0.4)
    np.testing.assert_allclose(largest_correlations(columns, targets), np.abs(design.T @ targets).max(axis=0))
