"""`map_delays` on delays whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from benchmarks.delay_scenes import queueing, steady_mesh
from netcartography.analysis.delays.paths import Paths
from netcartography.methods.delays.learning import learn

LATE = slice(100, None)


def mapped(scene, probed, found=None, **options):
    probes = (scene if found is None else replace(scene, truth=found)).probes(probed)
    return nc.map_delays(probes, scene.paths.topology, round_trip=scene.paths.round_trip, **options)


def late_score(scene, probed, result):
    return scene.score(result.estimate, ~probed & (np.arange(len(probed)) >= LATE.start)[:, None])


def kinds(result):
    return {finding.kind for finding in result.findings}


@pytest.fixture(scope="module")
def probed(backbone):
    return backbone.sample(0.15)


@pytest.fixture(scope="module")
def plain(backbone, probed):
    return {online: late_score(backbone, probed, mapped(backbone, probed, online=online)) for online in (False, True)}


def busiest(scene):
    return int(scene.paths.routes.matrix.sum(axis=0).argmax())


def test_smoothing_beats_filtering_and_both_beat_the_baselines_with_honest_ranges(backbone, probed, plain):
    baselines = [
        late_score(backbone, probed, mapped(backbone, probed, method=name)) for name in ("last", "kriging", "wavelets")
    ]
    assert plain[False]["nmae"] < plain[True]["nmae"] < 0.6 * min(score["nmae"] for score in baselines)
    assert all(score["nmae"] < 0.4 and score["coverage"] > 0.75 for score in baselines)
    assert all(0.84 < score["coverage"] < 0.96 for score in plain.values())


def test_the_published_model_learns_its_planted_variances(backbone):
    rng, routes = np.random.default_rng(0), backbone.paths.routes
    links = 30 + rng.normal(0, 0.2, (300, 30)).cumsum(axis=0) + rng.normal(0, 0.5, (300, 30))
    scene = replace(backbone, truth=links @ routes.matrix.T + rng.normal(0, 0.3, (300, 90)))
    log = scene.log(scene.sample(0.3))
    model = learn(log, routes.matrix[log.path], routes, published=True).model
    assert [model.drift.mean(), model.jitter[0], model.noise] == pytest.approx([0.04, 0.25, 0.09], rel=0.2)


def test_the_table_has_every_time_and_pair_and_keeps_what_was_measured(backbone, probed):
    probes = backbone.probes(probed)
    table = nc.map_delays(probes.sample(frac=1, random_state=0), backbone.paths.topology).delays
    assert list(table) == ["time", "source", "target", "delay_ms", "low_ms", "high_ms", "measured"]
    assert len(table) == backbone.truth.size
    assert ((table.low_ms <= table.delay_ms) & (table.delay_ms <= table.high_ms)).all()
    pd.testing.assert_frame_equal(table[table.measured].iloc[:, :4].reset_index(drop=True), probes)


@pytest.mark.parametrize("online", [False, True])
def test_wild_probes_are_set_aside(backbone, probed, plain, online):
    rng = np.random.default_rng(1)
    found = backbone.truth + (rng.random(probed.shape) < 0.02) * rng.uniform(50, 3000, probed.shape)
    result = mapped(backbone, probed, found, online=online)
    assert late_score(backbone, probed, result)["nmae"] < 1.3 * plain[online]["nmae"]
    assert "probes_wild" in kinds(result)


@pytest.mark.parametrize("online", [False, True])
def test_a_failure_is_found_from_the_detours(backbone, probed, plain, online):
    routes = backbone.paths.routes
    down = frozenset({busiest(backbone), int(routes.reverse[busiest(backbone)])})
    scene = backbone.rerouted(routes.without(down), slice(70, 130))
    result = mapped(scene, probed, online=online)
    failure = result.events[0]
    assert (failure.kind, set(failure.links)) == ("link_down", down)
    assert [failure.steps.start, failure.steps.stop] == pytest.approx([70, 130], abs=3)
    assert late_score(scene, probed, result)["nmae"] < 2 * plain[online]["nmae"]


def test_a_path_that_leaves_the_topology_is_followed_on_its_own(backbone):
    truth, probed = backbone.truth.copy(), backbone.sample(0.3)
    truth[60:, 17] += 25
    result = mapped(replace(backbone, truth=truth), probed)
    assert np.median(np.abs(result.estimate.delay - truth)[LATE, 17]) < 1
    assert "routes_differ" in kinds(result)


def test_a_slow_link_is_named_and_is_no_failure(backbone, probed):
    scene = backbone.slowed(busiest(backbone), slice(60, 90), 25)
    result = mapped(scene, probed)
    first = result.slow_links.iloc[0]
    assert (first.kind, first.links) == ("slow", scene.paths.topology.labels[busiest(backbone)])
    assert first.rise_ms == pytest.approx(25, rel=0.1)
    assert [result.events[0].steps.start, result.events[0].steps.stop] == pytest.approx([60, 90], abs=2)
    assert (result.slow_links.rise_ms[1:] < 12).all()


def test_links_that_the_probes_cannot_tell_apart_are_named_together():
    chain = nc.Topology.from_links([("A", "B"), ("B", "C"), ("C", "D")])
    scene = queueing(chain, 120).slowed(1, slice(50, 70), 40)
    probed = np.zeros(scene.truth.shape, bool)
    probed[:, scene.paths.numbers(["A", "A"], ["B", "D"])] = True
    result = mapped(scene, probed)
    assert result.slow_links.links[0] == "B->C | C->D"
    assert "links_unprobed" in kinds(result)


def test_a_round_trip_covers_both_directions(backbone):
    scene = queueing(backbone.paths.topology, 60, round_trip=True)
    probed = scene.sample(0.3) & (scene.paths.pairs[:, 0] < scene.paths.pairs[:, 1])
    assert scene.score(mapped(scene, probed).estimate, ~probed)["nmae"] < 0.02


def test_after_a_long_silence_the_range_is_wider_and_lost_probes_are_not_zeros(backbone, probed):
    probes = backbone.probes(probed)
    probes = probes[(probes.time < backbone.time[90]) | (probes.time >= backbone.time[150])].copy()
    probes.loc[probes.time == backbone.time[150], "delay_ms"] = 0
    result = nc.map_delays(probes, backbone.paths.topology, online=True)
    width = (result.estimate.high - result.estimate.low).mean(axis=1)
    assert width[90] > 2 * width[89]
    assert np.abs(result.estimate.delay[90] / backbone.truth[150] - 1).mean() < 0.2
    assert result.summary()["probes_lost"] == probed[150].sum()


def test_the_map_does_not_depend_on_the_scale_of_the_delays(backbone, probed):
    short = replace(backbone, truth=backbone.truth[:40].round(3))
    one, other = (mapped(short, probed[:40], short.truth * scale).estimate.delay / scale for scale in (1, 1000))
    np.testing.assert_allclose(one, other, rtol=1e-3)


def test_learning_from_the_latest_steps_alone_still_maps_them_all(backbone, probed, plain, monkeypatch):
    monkeypatch.setattr("netcartography.methods.delays.learning.WORK", 5e8)
    monkeypatch.setattr("netcartography.methods.delays.learning.FEWEST_PASSES", 4)
    scene = backbone.slowed(busiest(backbone), slice(60, 90), 25)
    assert scene.score(mapped(scene, probed).estimate, ~probed)["nmae"] < 3 * plain[False]["nmae"]


@pytest.mark.parametrize("routed", [True, False])
@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize("times", [1, 30])
def test_one_constant_path_is_enough(routed, online, times):
    time = pd.date_range("2025-01-01", periods=times, freq="1min", tz="UTC")
    probes = pd.DataFrame({"time": time, "source": "A", "target": "B", "delay_ms": 5.0})
    table = nc.map_delays(
        probes, nc.Topology.from_links([("A", "B"), ("B", "C")]) if routed else None, online=online
    ).delays
    assert table.delay_ms.between(4, 11).all()
    assert np.isfinite(table.high_ms).all()


def test_disagreeing_clocks_get_a_warning_and_the_round_trip_stays():
    time = pd.date_range("2025-01-01", periods=6, freq="1min", tz="UTC")
    probes = pd.DataFrame({"time": time, "source": list("ABABAB"), "target": list("BABABA"), "delay_ms": [-2, 12] * 3})
    for topology in (None, nc.Topology.from_links([("A", "B")])):
        result = nc.map_delays(probes, topology)
        assert "clock_offset" in kinds(result)
        np.testing.assert_allclose(result.estimate.delay.sum(axis=1), 10, atol=0.05)


def test_a_steady_mesh_is_mapped_better_than_by_each_path_alone():
    scene = steady_mesh(24, 50, seed=1)
    probed = scene.sample(0.25)
    score = scene.score(mapped(scene, probed).estimate, ~probed)
    medians = np.nanmedian(np.where(probed, scene.truth, np.nan), axis=0)
    assert score["nmae"] < 0.7 * np.abs(medians - scene.truth)[~probed].sum() / scene.truth[~probed].sum()
    assert 0.85 < score["coverage"] < 0.95


def test_pairs_of_a_mesh_that_are_never_probed_follow_the_others():
    scene = steady_mesh(40, 4, seed=2)
    probed = np.broadcast_to(scene.sample(0.3)[0], scene.truth.shape)
    score = scene.score(mapped(scene, probed).estimate, ~probed)
    assert score["nmae"] < 0.4 * np.abs(np.median(scene.truth) - scene.truth).sum() / scene.truth.sum()
    assert score["coverage"] > 0.8


def test_senders_that_are_not_targets_are_not_paired_with_each_other():
    paths = Paths.between(["a", "b", "c"], ["x", "y"], True)
    assert [paths.name(path) for path in range(len(paths))] == [f"{s}->{t}" for s in "abc" for t in "xy"]


def test_a_map_that_is_too_large_is_refused_and_scattered_times_are_gathered():
    hosts = [f"h{number}" for number in range(900)]
    time = pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(np.arange(900) // 10, "min")
    with pytest.raises(nc.InputError, match="more than the limit of 30,000,000"):
        nc.map_delays(pd.DataFrame({"time": time, "source": hosts, "target": np.roll(hosts, 1), "delay_ms": 5.0}))
    time = pd.Timestamp("2025-01-01", tz="UTC") + pd.to_timedelta(np.arange(1200), "s")
    probes = pd.DataFrame(
        {"time": time, "source": hosts[:60] * 20, "target": list(np.roll(hosts[:60], 1)) * 20, "delay_ms": 5.0}
    )
    result = nc.map_delays(probes, method="last")
    assert len(result.rounds.time) == 20
    assert "probes_gathered" in kinds(result)
