import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.io.topology_csv import topology_table
from tests.detection.scenes import GB, RING, calm


def told(inbox):
    return [(each["labels"]["alertname"], each["status"]) for each in inbox]


ONCE = [("NetcartoIncident", "firing"), ("NetcartoIncident", "resolved")]
STALE = [("NetcartoDataStale", "firing"), ("NetcartoDataStale", "resolved")]


def test_a_surge_fires_once_and_resolves_once_across_restarts(rig, surging, inbox):
    service = rig(surging, 76, "", inbox.config + '[alerts.labels]\nteam = "noc"')
    for _ in range(10):
        service.run(2).restart()
    assert told(inbox) == ONCE
    assert inbox[0]["labels"] == inbox[1]["labels"]
    assert inbox[0]["labels"].items() >= {"source": "A", "target": "D", "team": "noc"}.items()
    assert pd.Timestamp(inbox[0]["startsAt"]) == surging.index[81]
    assert service.outcomes == [("flow", "A->D", "resolved")]


def test_the_stored_incidents_are_those_of_detect_online(rig, surging):
    service = rig(surging, 60).run(79)
    assert [record.incident for record in service.store.records()] == list(nc.detect(surging, RING, online=True).found)


@pytest.mark.parametrize("row", [82, 88, 120])
def test_nothing_pages_for_what_began_before_the_first_start(rig, surging, inbox, row):
    assert rig(surging, row, "", inbox.config).run(12).outcomes == [("flow", "A->D", "history")]
    assert not inbox


@pytest.mark.parametrize(("pause", "status"), [(12, "resolved"), (40, "history")])
def test_after_a_pause_only_what_is_still_open_pages(rig, surging, inbox, pause, status):
    service = rig(surging, 70, "", inbox.config).run()
    service.now += pause * service.config.step
    service.restart()
    assert service.run(12).outcomes == [("flow", "A->D", status)]
    assert told(inbox) == ONCE * (status == "resolved")


@pytest.mark.parametrize(
    ("last", "routers", "status"),
    [(90, "[]", "maintenance"), (90, '["D"]', "maintenance"), (90, '["G"]', "resolved"), (82, "[]", "resolved")],
)
def test_maintenance_quiets_its_own_routers_for_its_own_time(rig, surging, inbox, last, routers, status):
    start, end = (surging.index[row].isoformat() for row in (79, last))
    window = f"[[maintenance]]\nstart = {start}\nend = {end}\nrouters = {routers}\n"
    assert rig(surging, 76, "", inbox.config + window).run(20).outcomes == [("flow", "A->D", status)]
    assert told(inbox) == ONCE * (status == "resolved")


@pytest.mark.parametrize(("kinds", "status"), [("", "minor"), ('[alerts]\nkinds = ["link_down"]\n', "resolved")])
def test_a_reroute_pages_only_on_request(rig, inbox, kinds, status):
    scene = calm(100)
    loads = scene.carried()
    loads.iloc[80:84] = scene.carried(down="BC").iloc[80:84]
    assert rig(scene.polled(loads), 76, "", kinds + inbox.config).run(20).outcomes == [("link_down", "B->C", status)]


@pytest.mark.parametrize("fault", ["missing", "frozen", "mostly missing"])
def test_data_that_stops_is_an_alert_until_it_returns(rig, inbox, fault):
    loads = calm(120).polled()
    loads.iloc[70:90, : 30 if fault == "mostly missing" else None] = loads.iloc[69] if fault == "frozen" else np.nan
    service = rig(loads, 68, "", inbox.config).run(4)
    assert service.health.state == "ok"
    assert service.run(6).health.state == "stale"
    service.restart()
    assert told(inbox) == STALE[:1]
    assert service.run(16).health.state == "ok"
    assert [each for each in told(inbox) if each in STALE] == STALE


def test_a_receiver_that_was_down_still_hears_of_the_incident_and_its_address_stays_secret(rig, surging, inbox, caplog):
    caplog.set_level(logging.INFO, "netcarto")
    inbox.status = 502
    service = rig(surging, 76, "", inbox.config).run(18)
    assert service.outcomes == [("flow", "A->D", "resolved")]
    assert (service.health.state, list(service.health.problems)) == ("degraded", ["webhook"])
    assert "s3cret" not in caplog.text + service.health.model_dump_json()
    assert caplog.text.count("HTTP 502") == 1
    inbox.status = 200
    assert service.run(3).health.state == "ok"
    assert told(inbox) == ONCE


def test_new_weights_are_taken_up_with_no_incident(rig):
    scene = calm(120).add("B->C", 100, np.full(4, 2 * GB))
    costly = nc.Topology.from_links(replace(k, weight=5 if {k.source, k.target} == {*"BC"} else 1) for k in RING.links)
    loads = scene.carried()
    loads.iloc[80:] = scene.carried(costly).iloc[80:]
    service = rig(scene.polled(loads), 70).run(9)
    service.config.topology.write_text("source,target,weight\nA,B,heavy\n")
    assert list(service.run().run().health.problems) == ["topology"]
    topology_table(costly).to_csv(service.config.topology, index=False)
    assert service.run(36).outcomes == [("flow", "B->C", "resolved")]
    assert "B->C" not in service.store.records()[0].incident.evidence
    assert service.health.state == "ok"


def test_a_new_router_is_watched_with_no_new_warm_up(rig):
    grown = nc.Topology.from_links([*RING.links, ("A", "X")])
    scene = calm(120, topology=grown).add("X->D", 100, np.full(4, 3 * GB))
    scene.flows.loc[: scene.flows.index[79], [flow for flow in scene.flows if "X" in flow]] = 0
    loads = scene.polled()
    service = rig(loads[list(RING.labels)], 70).run(9)
    service.loads = loads
    topology_table(grown).to_csv(service.config.topology, index=False)
    assert ("flow", "X->D", "resolved") in service.run(36).outcomes


def test_a_poller_that_thaws_pages_for_no_traffic(rig):
    scene = calm(130).add("A->D", 80, np.minimum(np.arange(50), 10) * 0.1 * GB)
    loads = scene.polled()
    loads.iloc[70:100] = loads.iloc[69]
    assert rig(loads, 68).run(50).outcomes == []


def test_polls_that_are_slower_than_the_step_are_a_problem(rig):
    assert "every 15 min" in rig(calm(200).polled()[::3], 50).run().health.problems["loads"]


def test_many_silent_counters_are_a_problem_for_as_long_as_they_are_silent(rig):
    loads = calm(720).polled()
    loads.iloc[70:710, :10] = np.nan
    service = rig(loads, 68).run(12)
    assert service.health.problems["counters"].startswith("10 of 36 counters")
    service.now = loads.index[300]
    service.run().now = loads.index[708]
    assert list(service.run().health.problems) == ["counters"]
    assert service.run(5).health.state == "ok"
