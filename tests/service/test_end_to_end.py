"""The command itself, between a real Prometheus and a real Alertmanager."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import requests

import netcartography as nc
from tests.detection.scenes import GB, RING, calm
from tests.io.exports import free_port, load_history, poll_ports, snmp_series, with_ports
from tests.service.rig import alertmanager, ending_now, listening, running, wait_for, write_config

DEPLOY = Path(__file__).parents[2] / "deploy"
PORTS = with_ports(RING)
HISTORY, AHEAD = 120, 600  # seconds


class Exporter:
    """Every port's octets, a sample a second. Events are put in the future, so no count that was read changes."""

    def __init__(self):
        self.scene = calm(HISTORY + AHEAD, "1s")
        self.scene.flows = ending_now(self.scene.flows, AHEAD)
        self.noise = 1 + 0.003 * self.scene.random.normal(size=self.scene.carried().shape)
        self.rebooted = None
        self._count()

    def _count(self):
        ports = poll_ports(self.scene.carried() * self.noise, PORTS, np.random.default_rng(0))
        self.series = snmp_series(ports, "snmp")

    @property
    def row(self):
        return int(time.time() - self.scene.flows.index[0].timestamp())

    def surge(self):
        self.scene.add("A->D", self.row + 2, np.full(5, 4 * GB))
        self._count()

    def __call__(self, *_):
        row, lines = self.row, []
        for metric, labels, seconds, octets in sorted(self.series, key=lambda each: each[0]):
            count = octets[row]
            if self.rebooted and labels["instance"] == "F" and row >= self.rebooted:
                if row < self.rebooted + 2:
                    continue
                count -= octets[self.rebooted + 1]
            names = ",".join(f'{name}="{value}"' for name, value in labels.items())
            lines.append(f"{metric}{{{names}}} {count} {seconds[row] * 1000}\n")
        return 200, "".join(lines).encode()


def prometheus(program, folder, port, exporter, service_port, alertmanager_port):
    def job(name, target):
        return {"job_name": name, "honor_labels": True, "static_configs": [{"targets": [target]}]}

    config = {
        "global": {"scrape_interval": "300ms", "evaluation_interval": "300ms"},
        "rule_files": [str(DEPLOY / "netcarto-rules.yml")],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [f"127.0.0.1:{alertmanager_port}"]}]}]},
        "scrape_configs": [job("snmp", exporter), job("netcarto", f"127.0.0.1:{service_port}")],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    command = [program("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    return running(command, folder / "prometheus.log", f"http://127.0.0.1:{port}/-/ready")


def notices(inbox, direct):
    alerts = (alert for message in inbox for alert in message["alerts"])
    mine = (each for each in alerts if each["labels"]["alertname"] == "NetcartoIncident")
    chosen = (each for each in mine if ("job" not in each["labels"]) == direct)
    return [(each["status"], each["labels"].get("source"), each["labels"].get("target")) for each in chosen]


def test_a_surge_pages_once_by_either_road_and_a_reboot_does_not(program, tmp_path, inbox):
    nc.analyze(calm(60).polled(lost=0.05), RING)  # compiles ahead, as a sample here lasts only a second
    exporter, (source, service, manager) = Exporter(), (free_port() for _ in range(3))
    past = [(*names, seconds[:HISTORY], octets[:HISTORY]) for *names, seconds, octets in exporter.series]
    load_history(program("promtool"), tmp_path, past)
    tables = f'[server]\nport = {service}\n[alerts.alertmanager]\nurl = "http://127.0.0.1:{manager}"'
    config = write_config(tmp_path, 'step = "1s"\nhistory = "10m"', tables, f"http://127.0.0.1:{source}", PORTS)
    command, url = [sys.executable, "-m", "netcartography", "watch", config], f"http://127.0.0.1:{service}"
    with ExitStack() as stack:
        stack.enter_context(alertmanager(program, tmp_path, manager, inbox.address))
        scraped = stack.enter_context(listening(exporter))
        stack.enter_context(prometheus(program, tmp_path, source, scraped, service, manager))
        process = stack.enter_context(running(command, tmp_path / "watch.log", f"{url}/healthz"))
        wait_for(lambda: requests.get(f"{url}/api/v1/loads", timeout=30).ok)
        exporter.rebooted = exporter.row + 2
        wait_for(lambda: exporter.row > exporter.rebooted + 6)
        exporter.surge()
        wait_for(lambda: all(len(notices(inbox, direct)) >= 2 for direct in (True, False)))
        assert notices(inbox, True) == notices(inbox, False) == [("firing", "A", "D"), ("resolved", "A", "D")]

        metrics = requests.get(f"{url}/metrics", timeout=30).text
        lint = subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True, capture_output=True)
        assert lint.returncode == 0, lint.stderr
        for panel in json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]:
            for target in panel["targets"]:
                reply = requests.get(f"http://127.0.0.1:{source}/api/v1/query", {"query": target["expr"]}, timeout=30)
                assert reply.ok, reply.text
                names = {word.strip("(),") for word in target["expr"].replace("(", " ").split() if "netcarto_" in word}
                assert all(f"# TYPE {name} gauge" in metrics for name in names), names
        process.terminate()
        process.wait(20)
    assert "Traceback" not in (tmp_path / "watch.log").read_text()


def test_an_alertmanager_that_was_down_hears_of_the_incident_late(program, rig, surging, inbox, tmp_path):
    port = free_port()
    service = rig(ending_now(surging, 43), 76, "", f'[alerts.alertmanager]\nurl = "http://127.0.0.1:{port}/"').run(18)
    assert service.outcomes == [("flow", "A->D", "resolved")]
    assert "no answer" in service.health.problems["alertmanager"]
    with alertmanager(program, tmp_path, port, inbox.address):
        assert service.run().health.state == "ok"
        wait_for(lambda: inbox)
        service.run(1)
        wait_for(lambda: len(inbox) == 2)
    assert notices(inbox, True) == [("firing", "A", "D"), ("resolved", "A", "D")]


def test_the_rules_pass_their_unit_tests(program):
    command = [program("promtool"), "test", "rules", Path(__file__).with_name("rules_test.yml")]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
