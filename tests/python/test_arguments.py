"""The jobs as a Python caller meets them: on plain rows, with wrong arguments, and at a prompt."""

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from benchmarks.robust_planted import planted_table
from netcartography.methods import cascades

TRIANGLE = nc.Topology.from_links([("A", "B"), ("B", "C"), ("C", "A")])
PROBES = [(f"2025-01-01T00:{minute:02}Z", *"ABCA"[minute % 3 :][:2], 5 + minute % 2) for minute in range(12)]
EVENTS = np.array([(cascade, node, 100 * cascade + node + 0.5) for cascade in range(30) for node in range(3)])
TABLE = planted_table(80).data


def test_rows_columns_and_frames_give_the_same_results():
    probes = pd.DataFrame(PROBES, columns=["time", "source", "target", "delay_ms"])
    for form in (PROBES, probes.to_dict("list"), probes.to_dict("records")):
        pd.testing.assert_frame_equal(nc.read_probes(form), nc.read_probes(probes))
    events = pd.DataFrame(EVENTS, columns=["cascade", "node", "time"]).astype({"cascade": int, "node": int})
    for form in (EVENTS, EVENTS.tolist(), events.to_dict("list")):
        pd.testing.assert_frame_equal(nc.read_events(form), nc.read_events(events))
    scores = nc.find_outliers(pd.DataFrame(TABLE)).outliers["score"]
    for form in (TABLE, TABLE.tolist(), TABLE.astype(np.float32)):
        np.testing.assert_allclose(nc.find_outliers(form).outliers["score"], scores, rtol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nc.track_influence(TABLE), r"length 20.*\(cascade, node, time\)"),
        (lambda: nc.track_influence(None), "events has no rows"),
        (lambda: nc.track_influence(EVENTS, confidence="high"), "confidence is high"),
        (lambda: nc.map_delays(TRIANGLE, PROBES), "probes is of type Topology"),
        (lambda: nc.map_delays(PROBES, "topology.csv"), "topology is of type str"),
        (lambda: nc.plan_probes(2, TRIANGLE), "topology is of type int"),
        (lambda: nc.DelayTracker(["A", "B"]), "topology is of type list"),
        (lambda: nc.find_outliers(TABLE, count=2.5), "^count is 2.5"),
        (lambda: nc.find_outliers(TABLE, method="best"), "^method is 'best'"),
        (lambda: nc.find_outliers(TABLE[:0]), "table has no rows"),
        (lambda: cascades.fit_influence(EVENTS), "CascadeLog.from_events"),
        (lambda: cascades.fit_sem(TABLE), "list of tables"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(nc.InputError, match=message):
        call()


def test_a_result_shows_its_summary_and_its_tables():
    results = nc.find_outliers(TABLE), nc.track_influence(EVENTS), nc.map_delays(PROBES), nc.plan_probes(TRIANGLE, 2)
    for result in results:
        assert repr(result).startswith(result.describe()[0])
        assert all(f".{name}" in repr(result) and hasattr(result, name) for name in result.tables)
    assert "influence=<array (20, 20)>" in repr(cascades.fit_sem([TABLE]))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%d %B %Y", "%d.%m.%Y %H:%M", "%Y%m%d"])
def test_events_may_date_from_before_1970_in_any_spelling(spelling):
    dates = pd.to_datetime(["1911-03-25", "1969-12-31", "1984-07-14"], utc=True)
    assert list(nc.read_events([("law", "OR", text) for text in dates.strftime(spelling)])["time"]) == list(dates)


def test_a_page_with_no_edges_lists_no_influencers():
    assert 'id="influencers"' in nc.track_influence(EVENTS).report
    assert 'id="influencers"' not in nc.track_influence(EVENTS * [1, 1, 0]).report
