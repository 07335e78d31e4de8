import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcartography.numerics import kalman


def smooth(data, shapes, decay, *variances, **options):
    smoother = kalman.Smoother(shapes, decay, len(data))
    smoother(data[::-1] + 1, *variances)  # nothing of an earlier history may stay
    return smoother(data, *variances, **options)


def random_model(seed, times, size, sources, lost):
    rng = np.random.default_rng(seed)
    shapes = rng.normal(size=(size, sources)) * (rng.random((size, sources)) < rng.choice([0.2, 1], sources))
    data = np.where(rng.random((times, size)) < lost, np.nan, rng.normal(size=(times, size)))
    steps, spikes = rng.lognormal(size=(2, times, sources))
    return data, shapes, rng.uniform(0.5, 1), steps, spikes, rng.uniform(0.1, 1, (times, size))


def assert_equals_joint_gaussian(data, shapes, decay, steps, spikes, noise):
    times, size = data.shape
    lag = np.subtract.outer(np.arange(times), np.arange(times))
    of_steps = np.kron(np.tril(decay ** np.abs(lag)), shapes)
    of_spikes = np.kron(np.eye(times), shapes)
    signal = (of_steps * steps.ravel()) @ of_steps.T + (of_spikes * spikes.ravel()) @ of_spikes.T
    seen = ~np.isnan(data.ravel())
    precision = np.zeros_like(signal)
    precision[np.ix_(seen, seen)] = np.linalg.inv((signal + np.diag(noise.ravel()))[np.ix_(seen, seen)])
    score = precision @ np.nan_to_num(data.ravel())

    result = smooth(data, shapes, decay, steps, spikes, noise)

    close = {"rtol": 1e-6, "atol": 1e-7}
    np.testing.assert_allclose(result.mean.ravel(), signal @ score, **close)
    np.testing.assert_allclose(result.variance.ravel(), np.diag(signal - signal @ precision @ signal) * ~seen, **close)
    for evidence, effect in (result.steps, of_steps), (result.spikes, of_spikes), (result.noise, np.eye(times * size)):
        np.testing.assert_allclose(evidence.score.ravel(), effect.T @ score, **close)
        np.testing.assert_allclose(evidence.information.ravel(), np.diag(effect.T @ precision @ effect), **close)


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 30), st.integers(1, 12), st.sampled_from([0, 0.3, 0.9]))
def test_smoother_equals_the_joint_gaussian(seed, times, size, sources, lost):
    assert_equals_joint_gaussian(*random_model(seed, times, size, sources, lost))


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([0.3, 0.9]))
def test_leaving_out_a_result_changes_no_other(seed, size, lost):
    model = random_model(seed, 5, size, 9, lost)
    whole, informed = smooth(*model), smooth(*model, with_variance=False)
    ranged, bare = (smooth(*model, with_variance=wanted, with_information=False) for wanted in (True, False))
    np.testing.assert_allclose([informed.mean, ranged.mean, bare.mean], [whole.mean] * 3, atol=1e-9)
    np.testing.assert_allclose(ranged.variance, whole.variance, atol=1e-9)
    np.testing.assert_allclose(informed.steps.information, whole.steps.information, atol=1e-9)
    np.testing.assert_allclose(informed.spikes.information, whole.spikes.information, atol=1e-9)


@pytest.mark.parametrize("stored_rows", [1, 4])
def test_a_history_too_long_to_store_gives_the_same_answer(monkeypatch, stored_rows):
    monkeypatch.setattr(kalman, "STORED_BYTES", stored_rows * 12 * 8**2)
    assert_equals_joint_gaussian(*random_model(0, 11, 7, 9, 0.3))


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 12), st.sampled_from([0, 0.3, 0.9]))
def test_independent_rows_are_weighed_as_the_smoother_weighs_spikes_alone(seed, size, sources, lost):
    data, shapes, decay, steps, spikes, noise = random_model(seed, 4, size, sources, lost)
    found = kalman.weigh_rows(data, shapes, spikes, noise)
    expected = smooth(data, shapes, decay, 0 * steps, spikes, noise).spikes
    np.testing.assert_allclose([found.score, found.information], [expected.score, expected.information], atol=1e-7)
