import cvxpy as cp
import numpy as np
import pytest

from benchmarks.planted import plant, random_network, relative_error
from netcartography.methods import LowRankTracker, low_rank_plus_sparse

NETWORK = random_network(10)
ROUTING = NETWORK.matrix


def stream(samples=500, missing=0.1, seed=0):
    return plant(ROUTING, samples, 3, 0.003, noise=0.05, missing=missing, seed=seed)


def track(tracker, data):
    steps = [tracker.update(sample) for sample in data]
    return np.array([step.low_rank for step in steps]), np.array([step.sparse for step in steps])


def test_a_step_is_cvxpys_optimum_for_the_present_basis():
    data = stream(101).data
    tracker = LowRankTracker.from_warm_up(data[:100], ROUTING)
    sample, basis = data[100] + ROUTING @ np.random.default_rng(0).laplace(size=90) ** 3, tracker.basis.copy()
    step = tracker.update(sample)
    scores, anomalies = cp.Variable(basis.shape[1]), cp.Variable(90)
    misfit = cp.sum_squares((np.nan_to_num(sample) - basis @ scores - ROUTING @ anomalies)[np.isfinite(sample)])
    cost = (misfit + tracker.nuclear_weight * cp.sum_squares(scores)) / 2 + tracker.sparse_weight * cp.norm1(anomalies)
    optimum = cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    scores.value, anomalies.value = np.linalg.lstsq(basis, step.low_rank)[0], step.sparse
    assert np.count_nonzero(step.sparse) > 16  # the working set had to grow
    assert cost.value == pytest.approx(optimum, rel=1e-6)


def test_it_finds_planted_flows_and_fills_gaps_about_as_well_as_the_batch_solver():
    truth = stream()
    low_rank, sparse = track(LowRankTracker.from_warm_up(truth.data[:100], ROUTING), truth.data[100:])
    found, planted = np.abs(sparse) > 1.5, truth.sparse[100:] != 0
    assert (found & planted).sum() >= 0.9 * max(found.sum(), planted.sum())
    batch = low_rank_plus_sparse(truth.data, ROUTING).low_rank[100:]
    assert relative_error(low_rank, truth.low_rank[100:]) < 2 * relative_error(batch, truth.low_rank[100:])


def test_it_follows_a_new_subspace():
    tracker = LowRankTracker.from_warm_up(stream(100).data, ROUTING, forgetting=0.95)
    later = stream(1500, seed=1)
    low_rank, _ = track(tracker, later.data)
    assert relative_error(low_rank[:20], later.low_rank[:20]) > 0.5
    assert relative_error(low_rank[-100:], later.low_rank[-100:]) < 0.1


def test_an_anomaly_is_traced_through_the_routing_of_its_time():
    truth = plant(ROUTING, 102, 3, 0, noise=0.05)
    tracker = LowRankTracker.from_warm_up(truth.data[:100], ROUTING)
    rerouted = NETWORK.without(NETWORK.topology.circuits[0]).matrix
    flow = np.abs(rerouted - ROUTING).sum(axis=0).argmax()
    tracker.update(truth.data[100], rerouted)
    step = tracker.update(truth.data[101] + 5 * rerouted.toarray()[:, flow])
    assert np.flatnonzero(np.abs(step.sparse) > 0.5).tolist() == [flow]


def test_it_survives_80000_zero_samples():
    truth = stream(150)
    tracker = LowRankTracker.from_warm_up(truth.data[:100], ROUTING, forgetting=0.99)
    idle = np.zeros(ROUTING.shape[0])
    for _ in range(80_000):
        tracker.update(idle)
    assert relative_error(track(tracker, truth.data[100:])[0], truth.low_rank[100:]) < 0.1


def test_it_recovers_from_a_spell_of_faint_noise_that_erased_the_basis():
    truth = stream(700)
    tracker = LowRankTracker.from_warm_up(truth.data[:100], ROUTING, forgetting=0.9)
    track(tracker, 1e-3 * np.random.default_rng(0).standard_normal((600, ROUTING.shape[0])))
    assert np.linalg.norm(tracker.basis) < 0.1
    assert relative_error(track(tracker, truth.data[100:])[0][-50:], truth.low_rank[-50:]) < 0.15


def test_a_saved_tracker_resumes_with_identical_results(tmp_path):
    data = stream(140).data
    tracker = LowRankTracker.from_warm_up(data[:100], ROUTING)
    tracker.update(data[100], NETWORK.without([0]).matrix)
    tracker.save(tmp_path / "tracker.npz")
    resumed = LowRankTracker.load(tmp_path / "tracker.npz")
    for ours, theirs in zip(track(tracker, data[101:]), track(resumed, data[101:]), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_does_not_matter(unit):
    data = stream(130).data
    plain, scaled = (track(LowRankTracker.from_warm_up(data[:100] * u, ROUTING), data[100:] * u) for u in (1, unit))
    np.testing.assert_allclose(scaled[1] / unit, plain[1], atol=1e-2)


def test_bad_arguments_get_a_clear_error():
    data = stream(50).data
    with pytest.raises(ValueError, match="forgetting"):
        LowRankTracker.from_warm_up(data, ROUTING, forgetting=1.5)
    with pytest.raises(ValueError, match="all zero"):
        LowRankTracker.from_warm_up(0 * data, ROUTING)
    tracker = LowRankTracker.from_warm_up(data, ROUTING)
    with pytest.raises(ValueError, match="made for 60"):
        tracker.update(np.ones(3))
    with pytest.raises(ValueError, match="one value per link"):
        tracker.update(data)
