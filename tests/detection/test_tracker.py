from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from tests.detection.scenes import GB, RING, calm

METHODS = ["pursuit", "low-rank", "pca", "bands"]
COSTED_OUT = nc.Topology.from_links(
    replace(link, weight=9 if "C" in (link.source, link.target) and "B" in (link.source, link.target) else 1)
    for link in RING.links
)


@pytest.fixture(scope="module")
def eventful():
    options = {"incidents_per_day": 12, "failures_per_day": 1, "misreads_per_day": 2, "lost_polls": 0.03}
    return nc.simulate(RING, days=3, step="15min", seed=3, **options).loads


def feed(tracker, loads):
    return [tracker.update(row) for _, row in loads.iterrows()]


@pytest.mark.parametrize("method", METHODS)
def test_cutting_the_input_short_changes_nothing_before_the_cut(eventful, method):
    whole = nc.detect(eventful, RING, online=True, method=method).found
    for cut in (130, 211):
        last = eventful.index[cut - 1]
        short = nc.detect(eventful.iloc[:cut], RING, online=True, method=method).found
        assert short
        assert [(each.identity, each.alerted) for each in short] == [
            (each.identity, each.alerted) for each in whole if each.alerted <= last
        ]
        final = {each.identity: repr(each) for each in whole if each.end < last - pd.Timedelta("2h")}
        assert final == {each.identity: repr(each) for each in short if each.identity in final}


def test_a_resumed_tracker_gives_identical_updates(eventful, tmp_path):
    expected = feed(nc.IncidentTracker(RING, eventful.columns, "15min"), eventful)
    assert {each.kind for update in expected for each in update} >= {"flow", "link_down", "bad_counter"}
    tracker, updates = nc.IncidentTracker(RING, eventful.columns, "15min"), []
    for first in range(0, len(eventful), 5):
        tracker.save(tmp_path / "state.npz")
        tracker = nc.IncidentTracker.load(tmp_path / "state.npz", RING)
        updates += feed(tracker, eventful.iloc[first : first + 5])
    assert updates == expected


def test_a_plain_surge_alerts_on_its_first_sample_and_then_only_updates():
    loads = calm(200).add("A->D", 150, np.full(10, GB)).polled()
    tracker = nc.IncidentTracker(RING, loads.columns, "5min")
    assert not any(feed(tracker, loads.iloc[:150]))
    ((first,),) = feed(tracker, loads.iloc[150:151])
    assert (first.flow, first.alerted) == ("A->D", loads.index[150])
    assert tracker.ongoing == (first,)
    assert {each.identity for update in feed(tracker, loads.iloc[151:]) for each in update} == {first.identity}
    assert tracker.ongoing == ()


@pytest.mark.parametrize("through_a_file", [False, True])
def test_the_routing_may_change(through_a_file, tmp_path):
    scene = calm(260).add("B->C", 200, np.full(4, GB))
    loads = scene.carried()
    loads.iloc[150:] = scene.carried(COSTED_OUT).iloc[150:]
    loads = scene.polled(loads)
    tracker = nc.IncidentTracker(RING, loads.columns, "5min")
    feed(tracker, loads.iloc[:150])
    if through_a_file:
        tracker.save(tmp_path / "state.npz")
        tracker = nc.IncidentTracker.load(tmp_path / "state.npz", COSTED_OUT)
    else:
        tracker.set_topology(COSTED_OUT)
    (incident,) = {each.identity: each for update in feed(tracker, loads.iloc[150:]) for each in update}.values()
    assert (incident.flow, incident.start, incident.end) == ("B->C", loads.index[200], loads.index[203])
    assert "G->C" in incident.evidence


def test_a_large_surge_on_top_of_a_small_one_is_news_at_once():
    loads = calm(260).add("A->D", 150, np.full(60, 0.6 * GB)).add("A->D", 170, np.full(10, 5 * GB)).polled()
    (surge,) = [each for each in nc.detect(loads[:171], RING, online=True).found if each.start == loads.index[170]]
    assert (surge.flow, surge.peak_bps) == ("A->D", pytest.approx(5 * GB, rel=0.1))
    later = {each.start: each for each in nc.detect(loads[:200], RING, online=True).found}
    assert later[loads.index[170]].peak_bps == pytest.approx(5 * GB, rel=0.1) and len(later) == 2


def test_the_state_stops_growing(tmp_path):
    loads, sizes = calm(1400, "1h").polled(), []
    tracker = nc.IncidentTracker(RING, loads.columns, "1h")
    for half in (loads.iloc[:700], loads.iloc[700:]):
        feed(tracker, half)
        tracker.save(tmp_path / "state.npz")
        sizes.append((tmp_path / "state.npz").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_skipped_polls_count_as_lost():
    loads = calm(200).add("A->D", 150, np.full(10, GB)).polled()
    kept = loads.drop(loads.index[100:110])
    trackers = [nc.IncidentTracker(RING, loads.columns, "5min") for _ in range(2)]
    skipped, blank = (
        list(filter(None, feed(*each))) for each in zip(trackers, (kept, kept.reindex(loads.index)), strict=True)
    )
    assert skipped == blank != []


def test_a_long_silence_and_a_late_start_are_survived():
    loads = calm(400).add("A->D", 350, np.full(3, GB)).polled()
    loads.iloc[:50] = np.nan
    loads.index = loads.index.where(np.arange(400) < 200, loads.index + pd.Timedelta(days=400))
    found = {
        each.identity for update in feed(nc.IncidentTracker(RING, loads.columns, "5min"), loads) for each in update
    }
    assert [identity[:4] for identity in found] == [(loads.index[350], "flow", "A", "D")]


@pytest.mark.parametrize(
    ("sample", "time", "message"),
    [
        ({"A->B": 1}, "2026-05-04T00:00Z", "not later"),
        ({"A->B": 1}, "2026-05-04T01:00", "no zone"),
        ({"A->Z": 1}, "2026-05-04T01:00Z", "A->Z"),
        ([1, 2, 3], "2026-05-04T01:00Z", "2 counters"),
    ],
)
def test_bad_samples_are_refused(sample, time, message):
    tracker = nc.IncidentTracker(RING, ["A->B", "B->A"], "5min")
    tracker.update([1, 2], "2026-05-04T00:00Z")
    with pytest.raises(nc.InputError, match=message):
        tracker.update(sample, time)


def test_a_file_that_is_not_a_tracker_is_refused(tmp_path):
    (tmp_path / "state.npz").write_text("time,A->B\n")
    with pytest.raises(nc.InputError, match="not a saved incident tracker"):
        nc.IncidentTracker.load(tmp_path / "state.npz", RING)
