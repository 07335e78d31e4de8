import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from netcartography.numerics.small_matrices import HEIGHT, add_product, aligned_zeros, padded, sweep


@njit
def product_and_sweep(result, left, right, depth, lower, matrix, size, count, before, after, pivot):
    add_product(result, -2.0, left, right, size, size, depth, lower)
    sweep(matrix, size, count, before, after, pivot)


def with_spoilt_padding(matrix):
    spacious = aligned_zeros(padded(len(matrix)), padded(len(matrix))) + np.nan
    spacious[: len(matrix), : len(matrix)] = matrix
    return spacious


@given(st.integers(0, 999), st.integers(1, 27), st.floats(0, 1), st.booleans())
def test_products_and_sweeps_equal_numpy_whatever_the_padding_holds(seed, size, share, lower):
    start, left, right, root = np.random.default_rng(seed).normal(size=(4, size, size))
    matrix, count = root @ root.T + np.eye(size), round(share * size)
    result, swept = with_spoilt_padding(start), with_spoilt_padding(np.tril(matrix))
    room = *np.zeros((2, HEIGHT, padded(size))), np.zeros((HEIGHT, HEIGHT))

    product_and_sweep(result, *map(with_spoilt_padding, (left, right)), count, lower, swept, size, count, *room)

    defined = np.tril if lower else np.array
    expected = start - 2 * left[:count].T @ right[:count]
    np.testing.assert_allclose(defined(result[:size, :size]), defined(expected), atol=1e-12)
    inverse, cross, rest = np.linalg.inv(matrix[:count, :count]), matrix[count:, :count], matrix[count:, count:]
    expected = np.block([[-inverse, inverse @ cross.T], [cross @ inverse, rest - cross @ inverse @ cross.T]])
    np.testing.assert_allclose(np.tril(swept[:size, :size]), np.tril(expected), atol=1e-9)


def test_aligned_arrays_begin_on_a_cache_line():
    assert {aligned_zeros(3, size).ctypes.data % 64 for size in range(1, 40)} == {0}
