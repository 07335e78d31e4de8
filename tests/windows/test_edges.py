from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netcartography as nc
from netcartography.analysis.detection.stitching import Seam
from netcartography.analysis.incidents import Incident
from netcartography.analysis.observations import Observations
from netcartography.analysis.windows import Sweep
from tests.detection.scenes import GB, RING, calm, spans

DAY = 96
TWO_DAYS = nc.Windows(length="2d", workers=1)
STEP, ORIGIN = pd.Timedelta("5min"), pd.Timestamp("2026-05-04", tz="UTC")


def days(count, seed=0):
    return calm(samples=count * DAY, step="15min", seed=seed)


@pytest.mark.parametrize("method", ["pursuit", "low-rank"])
@pytest.mark.parametrize("first", [2 * DAY - 8, 2 * DAY - 4, 2 * DAY - 1, 2 * DAY, 2 * DAY + 68])
def test_a_surge_at_an_edge_is_reported_once(first, method):
    loads = days(4).add("A->D", first, [2 * GB] * 8).polled()
    found = spans(nc.detect(loads, RING, method=method, windows=TWO_DAYS))
    assert [each for each in found if each[1:3] == ("A", "D")] == [("flow", "A", "D", first, first + 7)]


@pytest.mark.parametrize(("first", "length"), [(110, 110), (150, 130), (186, 100)])
def test_a_change_that_outlasts_the_overlap_is_one_incident(first, length):
    loads = days(5).add("A->D", first, [2 * GB] * length).polled()
    (found,) = spans(nc.detect(loads, RING, windows=TWO_DAYS))
    assert found[:4] == ("flow", "A", "D", first)
    assert found[4] == pytest.approx(first + length - 1, abs=2)


def test_a_change_that_spans_the_whole_overlap_keeps_its_end():
    loads = calm(1728).add("A->D", 420, [2 * GB] * 420).polled()
    assert spans(nc.detect(loads, RING, windows=TWO_DAYS)) == [("flow", "A", "D", 420, 839)]


@pytest.mark.parametrize(("first", "spike"), [(400, 570), (680, 850)])
def test_a_spike_on_top_of_a_longer_change_is_kept(first, spike):
    loads = calm(1728).add("A->D", first, [GB] * 300).add("A->D", spike, [5 * GB] * 12).polled()
    found = [each[1:] for each in spans(nc.detect(loads, RING, windows=TWO_DAYS)) if each[0] == "flow"]
    assert found == [("A", "D", first, first + 299), ("A", "D", spike, spike + 11)]


def test_an_outage_keeps_a_failed_link_idle_and_an_implied_counter_filled():
    scene = days(8)
    true = scene.carried()
    true.iloc[288:672] = scene.carried(down="BF").iloc[288:672]
    loads = scene.polled(true).drop(columns="A->B")
    loads.iloc[344:424] = np.nan
    result = nc.fill(loads, RING, windows=TWO_DAYS)
    assert (result.loads["B->F"].iloc[344:424] < 1).all()
    assert abs(result.loads["A->B"] / true["A->B"] - 1).iloc[344:424].mean(skipna=False) < 0.25
    assert {finding.kind for finding in result.findings} >= {"implied", "usual_day"}


def test_a_window_that_a_method_refuses_is_named_and_the_others_are_searched():
    loads = days(8).add("A->D", 600, [GB] * 2).polled()
    loads.iloc[:384, 1:] = np.nan
    result = nc.detect(loads, RING, method="pca", windows=TWO_DAYS)
    assert "not_searched" in {finding.kind for finding in result.findings}
    assert any(first <= 600 <= last for *_, first, last in spans(result))


def test_a_link_stays_down_through_a_window_that_never_saw_it_up():
    scene, down = days(8), slice(100, 500)
    true = scene.carried()
    true.iloc[down] = scene.carried(down="BF").iloc[down]
    result = nc.analyze(scene.polled(true, lost=0.02), RING, windows=TWO_DAYS)
    assert spans(result.detection) == [("link_down", "B", "F", 100, 499)]
    assert result.estimated.misfit < 0.01
    assert abs(result.loads - true).to_numpy().sum() < 0.005 * true.to_numpy().sum()


def test_windows_lose_little_accuracy_and_keep_every_reading():
    scene = days(6)
    true, loads = scene.carried(), scene.polled(lost=0.2)
    whole, parts = (nc.analyze(loads, RING, windows=each) for each in (nc.Windows(), TWO_DAYS))
    for table, truth, slack in (("loads", true, 1.1), ("demands", scene.flows, 1.4)):
        errors = [abs(getattr(result, table) - truth).to_numpy().sum() for result in (whole, parts)]
        assert errors[1] < slack * errors[0]
    for table in (parts.loads, parts.filled.low, parts.filled.high):
        pd.testing.assert_frame_equal(table.where(loads.notna()), loads, check_exact=True, check_freq=False)
    assert (parts.estimated.low <= parts.demands).all(axis=None)
    assert (parts.demands <= parts.estimated.high).all(axis=None)
    np.testing.assert_allclose(parts.estimated.flows.mean_bps, parts.demands.astype(float).mean())


def test_a_window_with_no_readings_is_filled_from_the_usual_day():
    scene, outage = days(12), slice(3 * DAY, 7 * DAY)
    true, loads = scene.carried(), scene.polled()
    loads.iloc[outage] = np.nan
    result = nc.analyze(loads, RING, windows=TWO_DAYS)
    assert "usual_day" in {finding.kind for finding in result.findings}
    assert not result.demands.isna().any(axis=None)
    assert abs(result.loads - true)[outage].to_numpy().sum() < 0.1 * true[outage].to_numpy().sum()
    assert ((result.filled.low <= true) & (true <= result.filled.high))[outage].to_numpy().mean() > 0.75


def test_measured_flows_may_be_missing_from_a_whole_window():
    scene = days(6)
    measured = scene.flows[["A->D"]].iloc[:DAY]
    result = nc.estimate_demands(scene.polled(), RING, measured_flows=measured, windows=TWO_DAYS)
    np.testing.assert_allclose(result.demands["A->D"][:DAY], measured["A->D"], rtol=1e-4)
    assert not result.demands.isna().any(axis=None)


@given(st.integers(2, 3000), st.integers(144, 900))
def test_blending_the_windows_of_a_table_gives_it_back(samples, length):
    time = pd.date_range(ORIGIN, periods=samples, freq="1h")
    table = np.random.default_rng(samples).random((samples, 2))
    with Sweep(Observations(time, ("a", "b"), table, None), nc.Windows(length=f"{length}h")) as sweep:
        parts = [{"table": table[rows].copy()} for rows in sweep.rows()]
        np.testing.assert_array_equal(sweep.table(sweep.blended(parts, "table")), table)
        assert np.diff(sweep.cuts).max() < max(length + 1, 2 * 144)


def surge(first, last, source="A"):
    return Incident(
        start=ORIGIN + first * STEP, end=ORIGIN + last * STEP, kind="flow", source=source, target="Z", peak_bps=8.0,
        score=1.0, confidence=1.0, volume_bytes=300.0 * (last + 1 - first), duration_s=300.0 * (last + 1 - first),
        evidence=("Z:out",),
    )  # fmt: skip


SEAM = Seam(ORIGIN + 100 * STEP, ORIGIN + 150 * STEP, ORIGIN + 199 * STEP, STEP)


@given(st.integers(0, 299), st.integers(0, 299))
def test_a_run_that_each_window_sees_a_part_of_is_joined_whole(one, other):
    first, last = sorted([one, other])
    earlier = [surge(first, min(last, 199))] * (first <= 199)
    later = [surge(max(first, 100), last)] * (last >= 100)
    (joined,) = SEAM.join(earlier, later)
    assert joined == replace(surge(first, last), volume_bytes=pytest.approx(surge(first, last).volume_bytes))


@given(st.integers(140, 160), st.integers(-3, 3), st.sampled_from("AB"))
def test_windows_that_disagree_on_the_start_or_the_flow_still_report_once(first, shift, blamed):
    assert len(SEAM.join([surge(first, first + 4)], [surge(first + shift, first + shift + 4, blamed)])) == 1


def test_two_flows_that_surge_together_stay_two():
    both = [surge(148, 152, "A"), surge(148, 152, "B")]
    assert sorted(each.source for each in SEAM.join(both, both[::-1])) == ["A", "B"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"length": "1h"}, "too short"), ({"length": "long"}, "not a length"), ({"workers": 0}, "1 or more")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(nc.InputError, match=message):
        nc.fill(days(1).polled(), windows=nc.Windows(**options))
