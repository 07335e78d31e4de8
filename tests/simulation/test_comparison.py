import pandas as pd
import pytest

import netcartography as nc
from netcartography.simulation.abilene import abilene
from netcartography.simulation.comparison import compare_with_planted

STEP = pd.Timedelta("5min")


@pytest.fixture(scope="module")
def week():
    return nc.simulate(abilene(), incidents_per_day=1)


@pytest.fixture
def perfect(week):
    return week.planted.rename(columns={"counter": "evidence"}).assign(score=1.0)


def matched_kinds(found, week):
    return set(week.planted.kind[nc.match_incidents(found, week.planted).planted])


def test_the_truth_matches_itself_in_any_order(week, perfect):
    pairs = nc.match_incidents(perfect[::-1], week.planted)
    assert pairs.planted.tolist() == list(range(len(perfect)))
    assert pairs.found.tolist() == list(range(len(perfect)))[::-1]


def test_only_a_link_has_no_sign_and_only_a_flow_has_a_direction(week, perfect):
    assert matched_kinds(perfect.assign(peak_bps=-perfect.peak_bps), week) == {"link_down"}
    swapped = perfect.assign(source=perfect.target, target=perfect.source)
    assert matched_kinds(swapped, week) == {"link_down", "bad_counter"}
    assert matched_kinds(perfect.assign(evidence="another"), week) == {"link_down", "flow"}


def test_one_shared_sample_is_overlap_enough(week, perfect):
    touching = perfect.assign(start=perfect.end, end=perfect.end + STEP)
    assert len(nc.match_incidents(touching, week.planted)) == len(perfect)
    assert nc.match_incidents(touching.assign(start=touching.end), week.planted).empty


def test_nothing_found_is_everything_missed(week, perfect):
    assert compare_with_planted(perfect[:0], week).table.outcome.tolist() == ["missed"] * len(perfect)


def test_a_report_that_was_not_planted_is_judged_by_the_true_flow(week, perfect):
    flow = week.flows.drop(columns=week.planted.source + "->" + week.planted.target, errors="ignore").iloc[:, 0]
    source, target = flow.name.split("->")
    when = flow.diff().idxmax()
    rise = flow[when] - flow[when - 24 * STEP : when + 24 * STEP].median()
    claim = {"start": when, "end": when, "source": source, "target": target, "evidence": "Denver:in", "score": 1}
    claims = [("flow", rise), ("flow", 3 * rise), ("flow", -rise), ("link_down", -rise), ("unexplained", rise)]
    extra = pd.DataFrame([claim | {"kind": kind, "peak_bps": size} for kind, size in claims])
    comparison = compare_with_planted(pd.concat([extra, perfect[1:]]), week)
    remarks = [comparison.remarks[position] for position in range(6)]
    assert remarks == ["real burst", "false", "false", "false", "unexplained", "planted"]
    assert comparison.sentence == (
        "Found 12 of 13 planted events. Also reported 1 real burst in the background traffic, "
        "1 unexplained change and 3 false incidents."
    )
