import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import netcartography as nc
from netcartography.cli.watch import watch
from netcartography.service.store import DATABASE, Store, open_store
from tests.detection.scenes import GB, RING, calm
from tests.service.rig import ending_now, write_config


def test_twenty_kills_lose_no_incident_and_repeat_none(tmp_path):
    scene = calm(700)
    for number, flow in enumerate(scene.random.choice(scene.flows.columns, 25, replace=False)):
        scene.add(flow, 50 + 25 * number, np.full(scene.random.integers(1, 30), 1.5 * GB))
    loads = ending_now(scene.polled(lost=0.02).round()).shift(-1, freq="D")
    loads.to_csv(tmp_path / "all.csv")
    config = write_config(tmp_path, 'history = "10d"', "[server]\nport = 0")
    command = [sys.executable, "-m", "tests.service.killer", config]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr
    progress = list(map(int, run.stdout.split()))
    assert len(progress) == 20 and len(set(progress)) > 10
    stored = [record.incident for record in Store(tmp_path / "state" / DATABASE).records()]
    unbroken = nc.detect(loads, RING, online=True).found
    assert len(unbroken) >= 20
    assert sorted(stored, key=lambda incident: incident.identity) == list(unbroken)


def test_a_full_disk_is_reported_and_nothing_is_lost(rig, surging, inbox):
    service, unbroken = rig(surging, 76, "", inbox.config).run(), rig(surging, 76, folder="two").run(24)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        service.run(10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (service.health.state, list(service.health.problems)) == ("stale", ["storage"])
    assert "free space" in inbox[0]["annotations"]["problems"] and len(inbox) == 1
    assert service.run(14).health.state == "ok"
    assert [each.incident for each in service.store.records()] == [each.incident for each in unbroken.store.records()]
    assert sorted(each["status"] for each in inbox) == ["firing", "firing", "resolved", "resolved"]


def test_two_services_cannot_share_a_folder(tmp_path):
    config = write_config(tmp_path, "", "[server]\nport = 0")
    with open_store(tmp_path / "state"):
        run = subprocess.run([sys.executable, "-m", "netcartography", "watch", config], capture_output=True, timeout=60)
    assert run.returncode == 2 and b"Another netcarto watch is using" in run.stderr
    with open_store(tmp_path / "state") as store:
        assert store.records() == []


@pytest.mark.parametrize(
    ("change", "message"), [("user_version = 2", "has format 2"), ("application_id = 7", "not a state"), ("", "cannot")]
)
def test_a_state_that_is_newer_foreign_or_damaged_is_refused_untouched(rig, surging, change, message):
    service = rig(surging, 40).run()
    service.close()
    path = service.config.state / DATABASE
    if change:
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA {change}")
    else:
        path.write_bytes(b"x" + path.read_bytes())
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(nc.InputError, match=message):
        service.restart()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_another_step_is_refused(rig, surging):
    service = rig(surging, 40).run()
    service.path.write_text('step = "1m"\n' + service.path.read_text())
    with pytest.raises(nc.InputError, match="holds samples of 5 min"):
        service.restart()
    with pytest.raises(nc.InputError, match="holds samples of 5 min"):
        watch(service.path, check=True)


def test_incidents_are_forgotten_after_the_retention(rig, surging):
    service = rig(surging, 95, 'history = "8h"\nretention = "8h"').run()
    service.loads = calm(200).polled()
    service.now = service.loads.index[178]
    assert ("flow", "A->D", "history") in service.run().outcomes
    assert ("flow", "A->D", "history") not in service.run(5).outcomes
