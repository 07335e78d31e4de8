"""The filter and the smoother against one dense joint Gaussian, and against statsmodels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.linalg import block_diag

from benchmarks.delay_peers import DRIFT, JITTER, NOISE, START, Problem
from netcartography.errors import InputError
from netcartography.methods.delays import link_space
from netcartography.methods.delays.link_space import Belief, LinkSystem, as_rows, filter_links, smooth_links
from netcartography.methods.delays.path_space import kriged_kalman_filter

EXACT = {"rtol": 1e-8, "atol": 1e-8}


def random_system(seed, links=4, times=6):
    """Every variance differs, and the steps have from no probes to more than twice as many as links."""
    rng = np.random.default_rng(seed)
    bounds = np.append(0, rng.choice([0, 1, 3, 3 * links], times).cumsum())
    probed = rng.choice([0, 0.5, 1], (bounds[-1], links))
    probed[:, 0] += ~probed.any(axis=1)
    root = rng.normal(size=(links, links))
    decay, drift, sway, jitter = rng.uniform(0.3, 1, (4, times, links))
    probes = sparse.csr_array(probed), bounds, rng.normal(0, 3, bounds[-1]), rng.uniform(0.05, 2, bounds[-1])
    start = Belief(rng.normal(size=links), root @ root.T)
    return LinkSystem(start, decay, drift, rng.normal(size=(2, links)), sway, jitter, *probes)


def joint(system):
    """The prior of all the links' delays at all times, and the matrix that takes them to the probes."""
    times, links = system.drift.shape
    carry = np.zeros((times, links, times + 1, links))
    for t in range(times):
        for origin in range(t + 2):
            carry[t, :, origin] = np.diag(system.decay[origin : t + 1].prod(axis=0))
    carry = carry.reshape(times * links, -1)
    shared = system.factors.T @ system.factors
    steps = [
        np.diag(drift) + shared * np.outer(sway, sway) for drift, sway in zip(system.drift, system.sway, strict=True)
    ]
    covariance = carry @ block_diag(system.start.covariance, *steps) @ carry.T + np.diag(system.jitter.ravel())
    design = block_diag(*np.split(system.probed.toarray(), system.bounds[1:-1]))
    return carry[:, :links] @ system.start.mean, covariance, design


def posterior(system, count):
    """Given the first `count` probes."""
    mean, covariance, design = joint(system)
    design = design[:count]
    gain = np.linalg.solve(design @ covariance @ design.T + np.diag(system.noise[:count]), design @ covariance).T
    return mean + gain @ (system.delays[:count] - design @ mean), covariance - gain @ design @ covariance


def assert_belief(belief, mean, covariance, t):
    own = slice(t * len(belief.mean), (t + 1) * len(belief.mean))
    np.testing.assert_allclose(belief.mean, mean[own], **EXACT)
    np.testing.assert_allclose(np.tril(belief.covariance), np.tril(covariance[own, own]), **EXACT)


@given(st.integers(0, 10_000))
@settings(max_examples=15)
def test_the_filter_is_the_joint_gaussian_given_the_past(seed):
    system = random_system(seed)
    for t, belief in enumerate(filter_links(system)):
        assert_belief(belief, *posterior(system, system.bounds[t + 1]), t)


@given(st.integers(0, 10_000))
@settings(max_examples=15)
def test_the_smoother_is_the_joint_gaussian_given_everything(seed):
    system, beliefs = random_system(seed), {}
    smoothed = smooth_links(system, beliefs.__setitem__)
    mean, covariance = posterior(system, len(system.delays))
    np.testing.assert_allclose(smoothed.delay.ravel(), mean, **EXACT)
    assert len(beliefs) == len(system.drift)
    for t, belief in beliefs.items():
        assert_belief(belief, mean, covariance, t)


def test_the_evidence_on_each_variance_is_that_of_the_joint_likelihood():
    system = random_system(1)
    mean, covariance, design = joint(system)
    precision = np.linalg.inv(design @ covariance @ design.T + np.diag(system.noise))
    score, smoothed = precision @ (system.delays - design @ mean), smooth_links(system)
    np.testing.assert_allclose(smoothed.noise.score, score, **EXACT)
    np.testing.assert_allclose(smoothed.noise.information, precision.diagonal(), **EXACT)
    np.testing.assert_allclose(smoothed.jitter.score.ravel(), design.T @ score, **EXACT)
    np.testing.assert_allclose(smoothed.jitter.information.ravel(), (design.T @ precision @ design).diagonal(), **EXACT)


def test_a_smoother_that_is_short_of_memory_gives_the_same(monkeypatch):
    system, beliefs = random_system(2, times=30), {}
    monkeypatch.setattr(link_space, "STORED_BYTES", 5_000)
    monkeypatch.setattr(link_space, "BLOCK", 3)
    smooth_links(system, beliefs.__setitem__)
    expected = posterior(system, len(system.delays))
    for t in range(30):
        assert_belief(beliefs[t], *expected, t)


@pytest.fixture(scope="module")
def problem(backbone):
    return Problem.drawn(backbone.paths.routes.matrix, steps=25, probes=9)


@pytest.mark.parametrize("form", ["link_space", "path_space"])
def test_both_forms_agree_with_statsmodels(problem, form):
    np.testing.assert_allclose(getattr(problem, form)(), problem.statsmodels(), **EXACT)


def test_both_forms_give_the_same_error_variances(problem):
    shared, rows = problem.shared, as_rows(problem.matrix)
    _, variance = kriged_kalman_filter(
        problem.data, DRIFT * shared, JITTER * shared, NOISE, 0 * shared[0], START * shared
    )
    np.testing.assert_allclose(
        [belief.along(rows)[1] + NOISE for belief in filter_links(problem.system())], variance, **EXACT
    )


def test_a_probe_on_one_of_two_correlated_paths_moves_both():
    alike = np.array([[1, 0.8], [0.8, 1]])
    mean, variance = kriged_kalman_filter([[10, np.nan]], alike, alike, 1.0, np.zeros(2), alike)
    np.testing.assert_allclose(mean, [[7.5, 6]])
    np.testing.assert_allclose(variance, [[1.75, 2.56]])


def test_covariances_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="each of the 2 paths"):
        kriged_kalman_filter([[10, np.nan]], np.eye(3), np.eye(2), 1.0, np.zeros(2), np.eye(2))
