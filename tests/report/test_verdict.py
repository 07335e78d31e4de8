from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.findings import Finding
from netcartography.report.verdict import reach_verdict


@pytest.fixture
def day(calm):
    time = pd.date_range("2025-03-03", periods=288, freq="5min", tz="UTC")
    return calm(nc.Topology.from_links([("A", "B"), ("B", "C")]), time).observations


def test_a_calm_day_is_quiet_even_with_an_idle_link_and_a_lost_poll(day):
    day.values[:, 0] = 0
    day.values[-1, 1] = np.nan
    verdict = reach_verdict(day, [], [])
    assert (verdict.tone, verdict.headline, verdict.warnings) == ("quiet", "No incident found in 24 h", ())


@pytest.mark.parametrize("dead", [np.nan, 0, "frozen"])
def test_stopped_data_is_an_alarm(day, dead):
    day.values[240:] = day.values[240] if dead == "frozen" else dead
    verdict = reach_verdict(day, [], [])
    assert verdict.tone == "alarm"
    assert verdict.headline.startswith("The data stopped at 20:0")


@pytest.mark.parametrize("dead", [np.nan, 0])
def test_one_counter_that_stopped_is_named(day, dead):
    day.values[100:, 1] = dead
    verdict = reach_verdict(day, [], [])
    assert (verdict.tone, verdict.headline) == ("attention", "No incident found, but the data has problems")
    assert verdict.warnings == ("1 of 10 counters gave no new reading in the last 30 min: B->C",)


def test_a_last_poll_in_progress_is_no_alarm_but_two_lost_ones_are(day):
    day.values[-1] = np.nan
    assert reach_verdict(day, [], []).tone == "quiet"
    day.values[-2] = np.nan
    assert reach_verdict(day, [], []).tone == "alarm"


def test_one_live_counter_does_not_hide_that_the_others_stopped(day):
    day.values[200:, 1:] = np.nan
    verdict = reach_verdict(day, [], [])
    assert (verdict.tone, verdict.headline) == ("alarm", "Most counters have stopped")


def test_a_blackout_in_the_middle_is_told(day):
    day.values[120:156] = np.nan
    assert "for 3 h from 10:00 UTC" in reach_verdict(day, [], []).warnings[0]


def test_an_error_in_the_inputs_is_never_quiet(day):
    assert reach_verdict(day, [], [Finding("error", "swapped", "A->B", "Swapped.")]).tone == "attention"


def test_a_link_that_is_still_down_is_an_alarm_and_not_a_silent_counter(day, scene):
    day.values[100:, [0, 2]] = 0
    failure = replace(scene.detection.found[1], end=day.time[-1], evidence=("A->B", "B->A"))
    verdict = reach_verdict(day, [failure], [])
    assert (verdict.tone, verdict.warnings) == ("alarm", ())
    assert verdict.headline == "A link is still down"


def test_a_list_that_was_cut_short_says_so(scene):
    cut = [Finding("note", "allowance", "", "Left out 228 lesser incidents.")]
    details = (reach_verdict(scene.observations, scene.detection.found, findings).detail for findings in ([], cut))
    assert ["left out" in detail for detail in details] == [False, True]
