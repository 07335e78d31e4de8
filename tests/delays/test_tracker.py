from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from benchmarks.delay_scenes import queueing, random_backbone, steady_mesh
from netcartography.analysis.delays.paths import Paths
from netcartography.methods.delays import link_tracker


def rounds(scene, share):
    return [rows for _, rows in scene.probes(scene.sample(share)).groupby("time")]


@pytest.mark.parametrize("routed", [True, False])
def test_a_resumed_tracker_gives_what_the_online_map_does(backbone, tmp_path, routed):
    scene = replace(backbone, truth=backbone.truth[:40]) if routed else steady_mesh(16, 22)
    topology, samples = scene.paths.topology, rounds(scene, 0.6)
    tracker = nc.DelayTracker(topology, hosts=() if routed else scene.paths.hosts)
    tables = [tracker.update(sample) for sample in samples[:20]]
    tracker.save(tmp_path / "state.npz")
    tracker = nc.DelayTracker.load(tmp_path / "state.npz", topology)
    tables += [tracker.update(sample) for sample in samples[20:]]
    expected = nc.map_delays(pd.concat(samples), topology, online=True).delays
    pd.testing.assert_frame_equal(pd.concat(tables, ignore_index=True), expected, atol=2e-4)


@pytest.mark.parametrize("change", ["weight", "removal"])
@pytest.mark.parametrize("through_file", [False, True])
def test_a_new_topology_keeps_what_is_known_of_the_links(backbone, tmp_path, change, through_file):
    topology, samples = backbone.paths.topology, rounds(backbone, 0.2)
    busiest = int(backbone.paths.routes.matrix.sum(axis=0).argmax())
    circuit = {busiest, int(backbone.paths.routes.reverse[busiest])}
    links = [replace(link, weight=1e4) if at in circuit else link for at, link in enumerate(topology.links)]
    truth = Paths.through(replace(topology, links=tuple(links)), False).routes.matrix @ backbone.links[20]
    changed = replace(topology, links=tuple(link for link in links if change == "weight" or link.weight < 1e4))
    tracker = nc.DelayTracker(topology)
    for sample in samples[:20]:
        tracker.update(sample)
    if through_file:
        tracker.save(tmp_path / "state.npz")
        tracker = nc.DelayTracker.load(tmp_path / "state.npz", changed)
    else:
        tracker.set_topology(changed)
    moved = np.abs(backbone.truth[20] - truth) > 3
    error = np.abs(tracker.update({}, backbone.time[20]).delay_ms - truth)[moved].mean()
    assert error < 0.25 * np.abs(backbone.truth[20] - truth)[moved].mean()


def test_after_an_untold_change_of_weights_the_tracker_beats_the_last_value():
    scene = queueing(random_backbone(12, seed=5), 150, seed=5)
    topology, probed = scene.paths.topology, scene.sample(0.2)
    cheap = topology.circuits[int(np.argmax([topology.weights[circuit[0]] for circuit in topology.circuits]))]
    links = [replace(link, weight=1.0) if at in cheap else link for at, link in enumerate(topology.links)]
    scene = scene.rerouted(Paths.through(replace(topology, links=tuple(links)), False).routes.matrix, slice(60, None))
    late = ~probed & (np.arange(len(probed)) >= 80)[:, None]
    tracked, last = (
        nc.map_delays(scene.probes(probed), topology, method=method, online=True) for method in ("adaptive", "last")
    )
    assert scene.score(tracked.estimate, late)["nmae"] < scene.score(last.estimate, late)["nmae"]
    assert "routes_differ" in {finding.kind for finding in tracked.findings}


def test_variances_are_learned_from_a_tally_where_smoothing_would_take_too_long(backbone, monkeypatch):
    monkeypatch.setattr(link_tracker, "WORK_IN_A_STEP", 0)
    routes, random = backbone.paths.routes, np.random.default_rng(0)
    drift, jitter, noise = 0.02, 0.08, 0.01
    steps, spikes = random.normal(size=(2, 300, routes.links))
    truth = (50 + np.sqrt(drift) * steps.cumsum(axis=0) + np.sqrt(jitter) * spikes) @ routes.matrix.T
    tracker = link_tracker.LinkTracker(routes)
    for time, row in enumerate(truth + random.normal(0, np.sqrt(noise), truth.shape)):
        path = random.choice(len(row), 50, replace=False)
        tracker.update(float(time), path, row[path])
    learned = np.median(tracker.model.drift), np.median(tracker.model.jitter), tracker.model.noise
    assert tracker.tallying
    assert learned == pytest.approx((drift, jitter, noise), rel=0.3)


def test_a_tracker_that_chooses_its_probes_beats_chance(backbone):
    scene, errors = queueing(backbone.paths.topology, 40), []
    for planned in (True, False):
        tracker, error, rng = nc.DelayTracker(scene.paths.topology), 0, np.random.default_rng(0)
        for step, time in enumerate(scene.time):
            plan = tracker.next_probes(8)
            chosen = scene.paths.numbers(plan.source, plan.target) if planned else rng.choice(90, 8, replace=False)
            sample = pd.DataFrame({**scene.paths.ends(chosen), "delay_ms": scene.truth[step, chosen]})
            error += np.abs(tracker.update(sample, time).delay_ms - scene.truth[step]).mean() * (step > 3)
        errors.append(error)
    assert errors[0] < 0.85 * errors[1]


def test_a_bad_sample_is_refused_and_changes_nothing(backbone):
    tracker, now = nc.DelayTracker(backbone.paths.topology), backbone.time[1]
    assert tracker.update({}, backbone.time[0]).delay_ms.isna().all()
    for sample, time, cause in [
        ({("r0", "r1"): 5}, backbone.time[0], "not later than the last"),
        ({("r0", "r1"): 5}, "2026-01-01", "with a zone"),
        ({("r0", "nowhere"): 5}, now, "'nowhere' is not a router"),
        ({("r0", "r1"): "slow"}, now, "cannot be read"),
    ]:
        with pytest.raises(nc.InputError, match=cause):
            tracker.update(sample, time)
    assert tracker.update({("r0", "r1"): 5, ("r1", "r0"): np.nan}, now).measured.sum() == 1
