"""`netcarto cascades`, `track_influence` and the report."""

import json
import runpy
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import netcartography as nc
from benchmarks.cascade_scenes import Scene
from netcartography.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = np.array(["</script>", "<img src=x onerror=alert(1)>", "=1+1", "NA", "007", "a\x07b"])
PAIRS = np.array([(0, 1), (0, 2), (2, 5), (1, 3), (4, 3)])
EARLY, LATE = ({tuple(pair) for pair in NAMES[PAIRS[rows]].tolist()} for rows in ([0, 1, 2, 3], [0, 1, 2, 4]))


@pytest.fixture(scope="module")
def events():
    """At time 2,000, node 3 stops following node 1 and starts to follow node 4."""
    scene = Scene(6, PAIRS, lambda start: 0.7 * np.array([1, 1, 1, start < 2000, start >= 2000]))
    table = scene.events(np.arange(0, 3980, 4), np.random.default_rng(0))
    return table.assign(node=NAMES[table["node"]])


@pytest.fixture(scope="module")
def result(events):
    return nc.track_influence(events, period=1000)


def test_edges_changes_and_influencers(result):
    assert [set(result.to_networkx(start).edges) for start in (0, 1000, "2000", 3000)] == [EARLY, EARLY, LATE, LATE]
    assert result.changes.tolist() == [2000]
    assert result.periods[["appeared", "vanished"]].values.tolist() == [[0, 0], [0, 0], [1, 1], [0, 0]]
    assert result.edges["probability"].to_numpy() == pytest.approx(0.7, abs=0.15)
    assert result.influencers["node"][0] == "</script>"
    assert result.influencers.set_index("node")["external_share"][["007", "NA"]].tolist() == pytest.approx(
        [1, 0.53], abs=0.07
    )


def test_row_order_and_repeats_change_nothing(events, result):
    again = nc.track_influence(pd.concat([events, events[:50]]).sample(frac=1, random_state=0), period=1000)
    pd.testing.assert_frame_equal(again.edges, result.edges)
    assert [finding.kind for finding in again.findings] == ["repeated_events"]


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_unit_of_time_changes_only_the_unit_of_the_weights(events, result, scale):
    scaled = nc.track_influence(events.assign(time=events["time"] * scale), period=1000 * scale)
    assert scaled.edges["weight"].to_numpy() * scale == pytest.approx(result.edges["weight"].to_numpy(), rel=0.02)


def test_online_uses_only_the_past(events):
    whole, part = (
        nc.track_influence(table, period=1000, online=True) for table in (events, events.query("time < 3000"))
    )
    pd.testing.assert_frame_equal(whole.edges.query("period < 2000"), part.edges.query("period < 2000"))
    assert (set(whole.to_networkx(3000).edges), whole.changes.tolist()) == (LATE, [2000])


@pytest.mark.parametrize("method", ["survival", "sem"])
def test_the_command(events, tmp_path, capsys, method):
    events.to_csv(tmp_path / "events.csv", index=False)
    (tmp_path / "open.csv").write_text("cascade,node,value\n0,NA,2\nnone,NA,2\n")
    options = ["--susceptibility", str(tmp_path / "open.csv"), "--method", method, "--out", str(tmp_path), "--json"]
    main(["cascades", str(tmp_path / "events.csv"), *options])
    summary, edges = json.loads(capsys.readouterr().out), pd.read_csv(tmp_path / "edges.csv", keep_default_na=False)
    assert [finding["kind"] for finding in summary["findings"]] == ["unknown_susceptibility"]
    assert list(edges)[:4] == ["period", "source", "target", "weight"]
    assert edges["period"].nunique() == 1
    assert ["</script>", "'=1+1"] in edges[["source", "target"]].values.tolist()
    graph = nx.read_graphml(tmp_path / "influence.graphml")
    assert graph.number_of_edges() == summary["edges"] == len(edges)
    assert graph.edges["=1+1", "a\\x07b"]["weight"] > 0


@pytest.mark.parametrize("options", [{}, {"period": 1}, {"period": 1, "online": True}, {"period": 1, "method": "sem"}])
@pytest.mark.parametrize("rows", [[(0, "a", 0), (0, "b", 0)], [(0, "a", 0), (1, "b", 3)], [(0, "a", 0), (0, "b", 2)]])
def test_logs_too_small_to_tell_say_so(rows, options, tmp_path):
    found = nc.track_influence(pd.DataFrame(rows, columns=["cascade", "node", "time"]), **options)
    assert "few_cascades" in [finding.kind for finding in found.findings]
    assert np.isfinite(found.external["weight"]).all()
    assert len(found.write(tmp_path)) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": "1d"}, "plain numbers"),
        ({"period": -1}, "positive"),
        ({"period": 0.001}, "limit of 1,000"),
        ({"penalty": 1}, "does not apply"),
        ({"forgetting": 2}, "at most 1"),
        ({"susceptibility": pd.DataFrame({"cascade": ["x"], "node": ["y"], "value": [1]})}, "Spell them alike"),
    ],
)
def test_bad_options(events, options, message):
    with pytest.raises(nc.InputError, match=message):
        nc.track_influence(events, **options)


def test_the_router_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example"])
    example = runpy.run_path(str(EXAMPLES / "router_alarms.py"))
    for month, truth in (("2025-02-01", example["BEFORE"]), ("2025-03-01", example["AFTER"])):
        assert set(example["result"].to_networkx(month).edges) == set(nx.DiGraph(truth).edges)
    assert "changed abruptly at 2025-03-01." in capsys.readouterr().out


def test_the_policy_example(public_data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", str(public_data / "cascades" / "state-policies.csv")])
    runpy.run_path(str(EXAMPLES / "state_policies.py"))
    assert "among 50 nodes" in capsys.readouterr().out


def test_the_report_in_a_browser(result, program):
    with sync_playwright() as playwright:
        page, complaints = playwright.chromium.launch(executable_path=program("chromium")).new_page(), []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what.message))
        page.set_content(result.report)
        expect(page.locator(".link.appeared")).to_have_attribute("data-link", "007 → NA", timeout=30_000)
        expect(page.locator(".link.vanished")).to_have_attribute("data-link", f"{NAMES[1]} → NA")
        page.get_by_label("Period").fill("1")
        expect(page.locator(".link.absent")).to_have_attribute("data-link", "007 → NA")
        page.get_by_label("Filter edges by node").fill("NA")
        page.locator("#edges .rank").click()
        expect(page.locator("#edges h3")).to_have_text(f"{NAMES[1]} → NA over time")
        page.wait_for_selector("#delays .main-svg")
        assert complaints == []
