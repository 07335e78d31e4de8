import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from netcartography.methods.filling import smoother
from netcartography.methods.filling.held_out import choose_held_out, complete_with_ranges
from netcartography.methods.filling.neighbourhoods import leading_flows
from netcartography.methods.filling.rhythms import repeating_part
from netcartography.methods.filling.smoother import complete_with_smoother
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.network.routing import build_routing
from netcartography.network.topology import Topology

RING = build_routing(Topology.from_links([*zip("ABCDEF", "BCDEFA", strict=True), ("A", "D", 2.5)])).matrix.toarray()


def wandering_flows(times=400, seed=0):
    rng = np.random.default_rng(seed)
    shape = (times, RING.shape[1])
    wander = np.cumsum(rng.normal(0, 0.02, shape), axis=0) + rng.normal(0, 0.05, shape)
    return 1e8 * rng.lognormal(0, 1, shape[1]) * np.exp(wander)


def polled(truth, lost=0.2, noise=0.002, seed=1):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(truth.shape) < lost, np.nan, truth * (1 + noise * rng.normal(size=truth.shape)))


def error(estimate, truth, data):
    lost = np.isnan(data)
    return np.abs(estimate - truth)[lost].sum() / truth[lost].sum()


def coverage(result, truth, data):
    return ((result.low <= truth) & (truth <= result.high))[np.isnan(data)].mean()


@pytest.mark.parametrize(("routing", "gain"), [(RING, 3), (None, 2)])
def test_smoother_beats_interpolation_and_knows_its_error(routing, gain):
    truth = wandering_flows() @ RING.T
    data = polled(truth)
    result = complete_with_smoother(data, routing)
    assert error(result.loads, truth, data) < error(complete_with_interpolation(data), truth, data) / gain
    assert 0.85 < coverage(result, truth, data) < 0.96
    assert 0.7 < result.held_out_error / error(result.loads, truth, data) < 1.7


@pytest.mark.parametrize("surge", [slice(200, 201), slice(200, 203)])
def test_a_surge_that_other_counters_saw_is_put_on_the_lost_one(surge):
    flows, flow = wandering_flows(), RING.astype(bool).sum(axis=0).argmax()
    link = RING[:, flow].argmax()
    flows[surge, flow] += 2e10
    truth = flows @ RING.T
    data = polled(truth, lost=0.02)
    data[190:215, link] = np.nan
    assert complete_with_smoother(data, RING).loads[surge, link] == pytest.approx(truth[surge, link], rel=0.03)


@pytest.mark.parametrize("routing", [RING, None])
def test_one_absurd_reading_does_not_leak_into_the_gaps(routing):
    truth = wandering_flows() @ RING.T
    data = polled(truth)
    clean = error(complete_with_smoother(data, routing).loads, truth, data)
    data[99:102, 3] = np.nan, 1000 * truth[100, 3], np.nan
    assert error(complete_with_smoother(data, routing).loads, truth, data) < 1.5 * clean


def test_a_whole_router_of_absurd_readings_does_not_leak_with_no_topology():
    truth = wandering_flows() @ RING.T
    data = polled(truth)
    data[[99, 102], :4] = np.nan
    clean = error(complete_with_smoother(data).loads, truth, data)
    data[100:102, :4] *= 1000
    assert error(complete_with_smoother(data).loads, truth, data) < 1.5 * clean


def test_a_counter_that_breaks_the_topology_costs_little():
    truth = wandering_flows() @ RING.T
    truth[:, 0] += wandering_flows(seed=5)[:, :4].sum(axis=1)
    data = polled(truth)
    result = complete_with_smoother(data, RING)
    assert error(result.loads, truth, data) < error(complete_with_interpolation(data), truth, data) / 2
    assert 0.85 < coverage(result, truth, data) < 0.96


def test_the_range_widens_with_the_distance_from_a_reading():
    data = polled(wandering_flows()[:, :3], lost=0)
    data[100:, 0] = np.nan
    result = complete_with_smoother(data)
    width = (result.high - result.low)[:, 0]
    assert width[399] > 2 * width[100] > 0


def test_groups_of_counters_come_close_to_the_whole(monkeypatch):
    truth = wandering_flows() @ RING.T
    data = polled(truth, lost=0.05)
    whole = error(complete_with_smoother(data, RING).loads, truth, data)
    monkeypatch.setattr(smoother, "LARGEST_EXACT", 10)
    monkeypatch.setattr(smoother, "GROUP_SIZE", 18)
    assert whole < error(complete_with_smoother(data, RING).loads, truth, data) < 2 * whole


def test_the_leading_flows_span_what_all_flows_span():
    rng = np.random.default_rng(0)
    routing = rng.random((6, 200)) * np.array([1, 1, 1, 1, 0, 0])[:, None]
    routing[4, -1] = 1
    flows, _ = leading_flows(sparse.csc_array(routing), np.linspace(1, 1e-9, 200))
    assert flows.shape[1] < 25
    assert np.linalg.matrix_rank(flows) == np.linalg.matrix_rank(np.hstack([flows, routing])) == 5


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_the_unit_does_not_matter(scale):
    data = polled(wandering_flows(80) @ RING.T)
    np.testing.assert_allclose(
        complete_with_smoother(data * scale, RING).high / scale, complete_with_smoother(data, RING).high, rtol=1e-4
    )


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(2, 30), st.sampled_from([0.05, 0.5, 0.9]), st.booleans(), st.floats(0, 1))
def test_any_history_gives_ordered_finite_ranges_around_untouched_readings(seed, times, lost, routed, idle):
    rng = np.random.default_rng(seed)
    flows = wandering_flows(times, seed) * (rng.random(RING.shape[1]) >= idle)
    data = polled((flows if seed % 3 else flows[[0] * times]) @ RING.T, lost, noise=seed % 2 * 0.03, seed=seed)
    data[0, 0] = flows[0].sum()
    seen = ~np.isnan(data)
    for result in (
        complete_with_smoother(data, RING if routed else None),
        complete_with_ranges(data, complete_with_interpolation),
    ):
        tables = np.stack([result.low, result.loads, result.high])
        assert (tables[:, seen] == data[seen]).all()
        assert (np.isfinite(tables) == seen.any(axis=0)).all()
        assert (np.diff(tables[:, :, seen.any(axis=0)], axis=0, prepend=0) >= 0).all()


def test_held_out_readings_imitate_the_gaps():
    data = np.ones((2000, 8))
    data[500:530, 2:5] = np.nan
    hidden = choose_held_out(data)
    assert hidden.sum() > 300
    assert not (hidden & np.isnan(data)).any()
    assert (hidden == hidden[:, [2]] * np.isnan(data).any(axis=0)).all()


def test_ranges_of_a_baseline_hold_nine_values_in_ten():
    truth = wandering_flows(1500)
    data = polled(truth, lost=0.1, noise=0)
    data[300:360, :10] = data[900:1000, 15:20] = np.nan
    assert 0.85 < coverage(complete_with_ranges(data, complete_with_interpolation), truth, data) < 0.95


def test_an_hourly_job_is_found_and_noise_is_not():
    rng = np.random.default_rng(0)
    job, noise = np.outer(np.arange(1152) % 12 == 0, rng.normal(0, 3, 20)), rng.normal(size=(1152, 20))
    assert (repeating_part(job + noise, 288) - (job - job.mean(axis=0))).std() < 0.2
    assert repeating_part(noise[:, :1], 288).std() < 0.25
