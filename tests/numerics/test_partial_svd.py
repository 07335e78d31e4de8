import numpy as np
import pytest

from netcartography.numerics.partial_svd import (
    SingularValueThresholder,
    polar_factors,
    spectral_norm,
    threshold_by_full_svd,
)


def with_spectrum(shape, values):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.standard_normal((side, len(values))))[0] for side in shape)
    return lambda spectrum: left * spectrum @ right.T


@pytest.mark.parametrize("shape", [(100, 130), (130, 100)])
@pytest.mark.parametrize("rank", [0, 3, 14, 60])
def test_repeated_thresholding_reaches_the_exact_result(shape, rank):
    values = np.r_[np.linspace(9, 3, rank), np.linspace(1, 0.1, 100 - rank)]
    build, out, thresholder = with_spectrum(shape, values), np.empty(shape), SingularValueThresholder(1e-8)
    for _ in range(15):
        shrunk = thresholder.apply(build(values), 2.0, out)
    np.testing.assert_allclose(shrunk, values[:rank] - 2)
    for result in (out, threshold_by_full_svd(build(values), 2.0)[0]):
        np.testing.assert_allclose(result, build(np.maximum(values - 2, 0)), atol=1e-10)
    assert spectral_norm(build(values)) == pytest.approx(values[0])


def test_values_that_the_gram_matrix_would_lose_are_kept():
    values = np.logspace(0, -10, 11)
    shrunk = SingularValueThresholder(1e-4).apply(with_spectrum((11, 20), values)(values), 5e-10, np.empty((11, 20)))
    np.testing.assert_allclose(shrunk, values[:10] - 5e-10, rtol=1e-4)


def test_a_truncation_keeps_the_leading_values_whole():
    values = np.r_[np.linspace(9, 3, 20), np.linspace(0.1, 0.01, 80)]
    build, out, thresholder = (
        with_spectrum((100, 130), values),
        np.empty((100, 130)),
        SingularValueThresholder(1e-8, 22),
    )
    thresholder.apply(build(values), 2.0, out)
    truncation = thresholder.truncation(20)
    for _ in range(5):
        kept = truncation.apply(build(values), 0, out)
    np.testing.assert_allclose(kept, values[:20])
    np.testing.assert_allclose(out, build(values * (values > 1)), atol=1e-10)
    np.testing.assert_allclose(np.matmul(*polar_factors(out, 20)), build(values > 1), atol=1e-9)
