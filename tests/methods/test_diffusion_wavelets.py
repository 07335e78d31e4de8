import numpy as np
import pytest

from benchmarks.planted import random_network, relative_error
from netcartography.methods import complete_with_wavelets
from netcartography.methods.diffusion_wavelets import diffusion_wavelets


def test_on_a_ring_the_basis_is_orthonormal_and_each_level_holds_lower_frequencies():
    ring = sum(weight * np.roll(np.eye(64), shift, axis=0) for shift, weight in ((-1, 1), (0, 2), (1, 1)))
    wavelets = diffusion_wavelets(ring)
    np.testing.assert_allclose(wavelets.basis @ wavelets.basis.T, np.eye(64), atol=1e-12)
    frequency = np.abs(np.fft.fft(wavelets.basis)) ** 2 @ np.abs(np.fft.fftfreq(64)) / 64
    by_level = np.bincount(wavelets.levels, frequency) / np.bincount(wavelets.levels)
    assert len(by_level) > 6 and (np.diff(by_level) < 0).all()
    np.testing.assert_allclose(np.abs(wavelets.basis[-1]), 1 / 8, rtol=1e-3)


@pytest.mark.parametrize("with_routing", [True, False])
def test_loads_that_rise_and_fall_together_are_completed(with_routing):
    routing, random = random_network(8).matrix, np.random.default_rng(0)
    loads = 1e9 * np.outer(2 + np.sin(np.arange(400) / 9), routing @ random.lognormal(size=routing.shape[1]))
    hidden = random.random(loads.shape) < 0.3
    hidden[:, 0], loads[:, 1] = True, 0
    completed = complete_with_wavelets(np.where(hidden, np.nan, loads), routing if with_routing else None)
    assert np.isnan(completed[:, 0]).all() and not completed[:, 1].any()
    np.testing.assert_array_equal(completed[~hidden], loads[~hidden])
    assert relative_error(completed[:, 1:], loads[:, 1:]) < 0.02
