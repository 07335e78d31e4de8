from dataclasses import replace

import numpy as np
import pytest

import netcartography as nc
from tests.detection.scenes import GB, RING, calm, spans


@pytest.mark.parametrize("noise", [0, 0.005, 0.02])
def test_calm_traffic_has_no_incident(detect, noise):
    assert spans(detect(calm().polled(noise=noise, lost=0.02))) == []


@pytest.mark.parametrize(
    ("step", "options"),
    [("5min", {}), ("15min", {}), ("1min", {}), ("5min", {"edge": False}), ("5min", {"lost": 0.1})],
)
def test_a_surge_is_named_once_with_its_size(detect, step, options):
    result = detect(calm(step=step).add("A->D", 150, np.full(12, 0.6 * GB)).polled(**options))
    assert spans(result) == [("flow", "A", "D", 150, 161)]
    (incident,) = result.found
    assert incident.peak_bps == pytest.approx(0.6 * GB, rel=0.1)
    assert incident.volume_bytes == pytest.approx(0.6 * GB * incident.duration_s / 8, rel=0.1)
    assert incident.confidence > 0.9
    assert {"A->B", "C->D"} <= set(incident.evidence)
    during = result.expected["C->D"].iloc[150:162]
    assert during.mean() == pytest.approx(calm(step=step).carried()["C->D"].iloc[150:162].mean(), rel=0.15)


def test_a_lost_flow_falls_by_what_it_carried(detect):
    scene = calm()
    flow = scene.flows.mean().idxmax()
    carried = scene.flows[flow].iloc[200:210].to_numpy(copy=True)
    result = detect(scene.add(flow, 200, -carried).polled())
    assert spans(result) == [("flow", *flow.split("->"), 200, 209)]
    assert result.found[0].peak_bps == pytest.approx(-carried.max(), rel=0.15)


@pytest.mark.parametrize("shape", [np.linspace(0.05, 1, 20), np.linspace(1, 0.05, 20), np.hanning(22)[1:-1]])
def test_a_gradual_surge_is_one_incident(detect, shape):
    result = detect(calm().add("E->B", 150, 1.5 * GB * shape).polled())
    ((*name, first, last),) = spans(result)
    assert name == ["flow", "E", "B"]
    assert 147 <= first <= 157 and 159 <= last <= 174
    assert result.found[0].peak_bps == pytest.approx(1.5 * GB, rel=0.25)


def test_two_flows_at_once_are_both_named(detect):
    scene = calm().add("A->D", 150, np.full(8, 0.8 * GB)).add("H->C", 153, np.full(10, 0.5 * GB))
    assert spans(detect(scene.polled())) == [("flow", "A", "D", 150, 157), ("flow", "H", "C", 153, 162)]


def test_a_flapping_flow_is_one_incident(detect):
    scene = calm().add("A->D", 150, GB * np.tile([1, 1, 0, 0], 6))
    assert spans(detect(scene.polled())) == [("flow", "A", "D", 150, 171)]


def test_an_incident_can_last_a_day(detect):
    result = detect(calm(400, "15min").add("A->D", 150, np.full(96, 0.8 * GB)).polled())
    assert spans(result) == [("flow", "A", "D", 150, 245)]


def test_a_lasting_change_becomes_the_new_normal(detect):
    scene = calm(500, "15min").add("A->D", 100, np.full(400, GB)).add("A->D", 400, np.full(4, 0.4 * GB))
    assert spans(detect(scene.polled())) == [("flow", "A", "D", 100, 243), ("flow", "A", "D", 400, 403)]


def test_a_transfer_on_one_ecmp_branch_names_its_flow_and_its_path(detect):
    scene, path = calm(), ["A:in", "A->H", "H->G", "G->F", "F->E", "E:out"]
    heavy = nc.Topology.from_links(
        replace(link, weight=2 if "B" in link.source + link.target and "F" in link.source + link.target else 1)
        for link in RING.links
    )
    loads = scene.carried(heavy)
    assert 0 < nc.build_routing(heavy, ["A->H"]).matrix[0, scene.flows.columns.get_loc("A->E")] < 1
    loads.loc[loads.index[150:160], path] += GB
    result = detect(scene.polled(loads), heavy)
    assert spans(result) == [("flow", "A", "E", 150, 159)]
    assert set(result.found[0].evidence) == set(path)
    assert result.found[0].peak_bps == pytest.approx(GB, rel=0.1)


def test_a_nightly_backup_is_a_habit_and_a_rare_burst_is_not(detect):
    scene = calm(7 * 96, "15min").add("B->E", 600, np.full(4, GB))
    for night in range(7):
        scene.add("A->D", 50 + 96 * night, np.full(4, GB))
    late = [span for span in spans(detect(scene.polled())) if span[3] > 4 * 96]
    assert late == [("flow", "B", "E", 600, 603)]


def test_flows_that_the_counters_cannot_tell_apart_are_all_listed(detect):
    line = nc.Topology.from_links(map(tuple, ["AB", "BC", "CD", "DE"]))
    loads = calm(topology=line).add("A->D", 150, np.full(6, GB)).polled(edge=False).drop(columns=["A->B"])
    (incident,) = detect(loads, line).found
    assert {incident.flow, *incident.alternatives} - {"->"} == {"A->D", "B->D"}
    assert incident.kind == "unexplained" or incident.confidence < 0.8


def test_a_flood_from_everywhere_is_one_incident_with_its_target(detect):
    scene = calm()
    for source in "ABCEFGH":
        scene.add(f"{source}->D", 150, np.full(10, 0.3 * GB))
    assert spans(detect(scene.polled())) == [("unexplained", "", "D", 150, 159)]


@pytest.mark.parametrize("seed", range(3))
def test_routers_polled_at_different_moments_add_no_incident_to_a_surge(seed):
    scene = calm(seed=seed).add("A->D", 150, np.full(8, 3 * GB))
    loads, late = scene.polled(), dict(zip(RING.nodes, scene.random.uniform(0, 0.3, len(RING.nodes)), strict=True))
    share = np.array([late[counter[0]] for counter in loads])
    result = nc.detect(loads * (1 - share) + loads.shift(1).bfill() * share, RING)
    assert [name[:4] for name in spans(result)] == [("flow", "A", "D", 150)]


def test_a_hidden_change_of_weights_names_no_flow(detect):
    scene = calm()
    loads = scene.carried()
    costed_out = nc.Topology.from_links(
        replace(link, weight=2.5 if link.source + link.target == "BC" else 1) for link in RING.links
    )
    loads.iloc[150:170] = scene.carried(costed_out).iloc[150:170]
    assert spans(detect(scene.polled(loads))) == [("unexplained", "", "", 150, 169)]


@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_units_do_not_matter(detect, scale):
    loads = calm().add("A->D", 150, np.full(12, 0.6 * GB)).polled()
    plain, scaled = detect(loads), detect(loads * scale)
    assert spans(scaled) == spans(plain)
    assert scaled.found[0].score == pytest.approx(plain.found[0].score, rel=1e-4)


def test_a_surge_that_begins_while_the_poller_is_down_is_still_found(detect):
    loads = calm().add("A->D", 150, np.full(20, GB)).polled()
    loads.iloc[146:154] = np.nan
    assert spans(detect(loads)) == [("flow", "A", "D", 154, 169)]


def test_idle_and_constant_links_are_no_incident(detect):
    stub = nc.Topology.from_links([*RING.links, ("A", "X"), ("B", "Y")])
    scene = calm(topology=stub)
    scene.flows.loc[:, scene.flows.columns.str.contains("X")] = 0.0
    scene.flows.loc[:, scene.flows.columns.str.contains("Y")] = 1e7
    result = detect(scene.add("A->D", 150, np.full(3, GB)).polled(noise=0), stub)
    assert spans(result) == [("flow", "A", "D", 150, 152)]
    assert np.isfinite(result.incidents["score"]).all()


def test_the_allowance_keeps_the_largest():
    scene = calm(288)
    for number, flow in enumerate(["A->D", "B->E", "C->H", "F->A"]):
        scene.add(flow, 60 + 50 * number, np.full(3, (number + 1) * GB))
    result = nc.detect(scene.polled(), RING, max_per_day=2)
    assert [incident.flow for incident in result.found] == ["C->H", "F->A"]
    assert "Left out 2 lesser incidents" in result.findings[-1].message


def test_a_long_history_is_cut_into_segments_without_losing_or_repeating(monkeypatch):
    monkeypatch.setattr("netcartography.methods.changes.history.LONGEST_SEGMENT", 300)
    scene = calm(864, "15min").add("A->D", 284, np.full(10, GB)).add("B->E", 576, np.full(2, GB))
    assert spans(nc.detect(scene.polled(), RING)) == [("flow", "A", "D", 284, 293), ("flow", "B", "E", 576, 577)]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (20, {}, "too little history"),
        (60, {"max_per_day": 0}, "max-per-day"),
        (60, {"method": "magic"}, "Choose one of"),
    ],
)
def test_bad_requests_are_refused(samples, options, message):
    with pytest.raises(nc.InputError, match=message):
        nc.detect(calm(samples).polled(), RING, **options)


@pytest.mark.parametrize("seed", range(3))
def test_edges_that_polls_have_blurred_keep_their_size(seed):
    surge = np.convolve(np.full(12, 0.4 * GB), [0.15, 0.7, 0.15])
    (incident,) = nc.detect(calm(seed=seed).add("A->D", 150, surge).polled(), RING).found
    assert incident.peak_bps == pytest.approx(0.4 * GB, rel=0.15)
