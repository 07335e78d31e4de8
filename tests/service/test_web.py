import re
import socket
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import requests
import uvicorn
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

import netcartography as nc
from netcartography.service import engine, metrics
from netcartography.service.web import web_app
from tests.detection.scenes import GB, RING, calm
from tests.io.exports import free_port
from tests.service.rig import running, wait_for

ODD = '<img src=x onerror=alert(1)>"\\'
TOKEN = "0123456789abcdef"


@contextmanager
def served(rig, token=None):
    server = uvicorn.Server(uvicorn.Config(web_app(rig.service, token), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def get(url, **options):
    return requests.get(url, timeout=30, **options)


def series(url):
    families = text_string_to_metric_families(get(f"{url}/metrics").text)
    return {family.name.removeprefix("netcarto_"): family.samples for family in families}


@pytest.fixture
def odd(rig):
    """A surge from an oddly named router in samples 80 to 84, and a lost poll in sample 82."""
    name = {"A": ODD}
    topology = nc.Topology.from_links(
        replace(link, source=name.get(link.source, link.source), target=name.get(link.target, link.target))
        for link in RING.links
    )
    scene = calm(140, topology=topology).add(f"{ODD}->D", 80, np.full(5, 2 * GB))
    loads = scene.polled()
    loads.loc[loads.index[82], "B->C"] = np.nan
    service = rig(loads, 76, topology=topology).run()
    service.service.refresh_view()
    service.truth = scene.carried()
    return service


def advance(rig, steps):
    rig.run(steps).run().service.refresh_view()


def test_the_api_gives_incidents_and_filled_loads_and_only_reads(odd):
    advance(odd, 6)
    with served(odd) as url:
        (incident,) = get(f"{url}/api/v1/incidents").json()
        assert (incident["source"], incident["target"], incident["status"]) == (ODD, "D", "firing")
        assert get(f"{url}/api/v1/incidents/{incident['id']}").json() == incident
        assert get(f"{url}/api/v1/incidents/' OR 1=1 --").status_code == 404
        assert get(f"{url}/api/v1/incidents?kind=link_down").json() == []
        assert get(f"{url}/api/v1/incidents", params={"until": incident["start"]}).json() == []
        assert get(f"{url}/api/v1/incidents", params={"since": incident["end"]}).json() == [incident]
        assert get(f"{url}/api/v1/incidents?limit=0").status_code == 422
        (estimate,) = [load for load in get(f"{url}/api/v1/loads").json()["loads"] if not load["measured"]]
        assert estimate["counter"] == "B->C" and estimate["low_bps"] < estimate["bps"] < estimate["high_bps"]
        assert estimate["bps"] == pytest.approx(odd.truth["B->C"].iloc[82], rel=0.05)
        paths = get(f"{url}/openapi.json").json()["paths"]
        assert "/api/v1/incidents" in paths and {method for path in paths.values() for method in path} == {"get"}


def test_metrics_are_capped_keep_names_as_text_and_drop_old_loads(odd, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_COUNTERS", 10)
    advance(odd, 6)
    with served(odd) as url:
        found = series(url)
        assert [(each.labels["source"], each.value) for each in found["incident_firing"]] == [(ODD, 1)]
        assert found["incident_peak_bytes_per_second"][0].value == pytest.approx(2 * GB / 8, rel=0.1)
        assert len(found["load_bytes_per_second"]) == 10 and get(f"{url}/healthz").status_code == 200
        odd.now += 10 * odd.config.step
        found, health = series(url), get(f"{url}/healthz")
        assert found["data_stale"][0].value == 1 and "load_bytes_per_second" not in found
        assert (health.status_code, health.json()["state"]) == (503, "stale")


@pytest.mark.parametrize("path", ["", "metrics", "healthz", "api/v1/loads", "page/data", "openapi.json"])
def test_a_token_guards_every_path(odd, path):
    with served(odd, TOKEN) as url:
        wrong = [
            {},
            {"auth": ("me", "no")},
            *({"headers": {"Authorization": a}} for a in ("Bearer é", "Basic é", TOKEN)),
        ]
        assert {get(f"{url}/{path}", **options).status_code for options in wrong} == {401}
        assert get(f"{url}/{path}", auth=("me", TOKEN)).ok
        assert get(f"{url}/{path}", headers={"Authorization": f"Bearer {TOKEN}", "Host": "noc.example"}).ok


def test_with_no_token_only_loopback_names_are_answered(odd):
    with served(odd) as url:
        hosts = ("localhost:9810", "[::1]:9810", "noc.example", "localhost.example", "[")
        assert [get(url, headers={"Host": host}).status_code for host in hosts] == [200, 200, 403, 403, 403]


@pytest.fixture
def page(program):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        yield page
        assert not faults


def test_the_page_follows_the_service_and_answers_while_the_tracker_computes(odd, page, monkeypatch):
    with served(odd) as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("No incident is firing")
        expect(page.locator(".clock")).to_contain_text("06:20")
        advance(odd, 6)
        expect(page.locator("h1")).to_have_text("1 incident is firing")
        expect(page.locator(".incident-detail h3")).to_contain_text(f"Traffic from {ODD} to D rose")

        # The tracker now computes until the test lets it go.
        busy, track = threading.Event(), engine._track

        def endless(*arguments):
            busy.set()
            while busy.is_set():
                sum(range(10_000))
            return track(*arguments)

        monkeypatch.setattr(engine, "_track", endless)
        odd.now += odd.config.step
        (polling := threading.Thread(target=odd.watcher.poll)).start()
        try:
            wait_for(busy.is_set)
            page.reload()
            expect(page.locator(".incident")).to_have_count(1)
            page.get_by_label("Time", exact=True).fill("10")
            expect(page.locator(".clock")).to_contain_text("00:50")
        finally:
            busy.clear()
            polling.join()
        monkeypatch.undo()

        advance(odd, 10)
        expect(page.locator(".incident [data-outcome]")).to_have_text("resolved")
        expect(page.locator(".clock")).to_contain_text("00:50")
        page.get_by_text("Back to now").click()
        expect(page.locator(".clock")).to_contain_text("07:45")
        odd.now += 10 * odd.config.step
        expect(page.locator("h1")).to_contain_text("The data stopped at")
    expect(page.locator("h1")).to_have_text("The service does not answer")


def test_the_demo_needs_no_config_and_says_that_it_is_simulated(tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "netcartography", "watch", "--demo", "--port", str(port)]
    with running(command, tmp_path / "log", f"{url}/api/v1/loads") as process:
        assert "Simulated data" in get(url).text
        first = get(f"{url}/healthz").json()["newest_sample"]
        wait_for(lambda: get(f"{url}/healthz").json()["newest_sample"] > first)
        assert re.match(r"\d{8}-", get(f"{url}/api/v1/incidents").json()[0]["id"])
        process.send_signal(2)
        assert process.wait(30) == 0
