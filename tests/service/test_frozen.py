"""A state that was saved in any format opens whole. The samples are never rewritten."""

import zipfile
from io import BytesIO

import pandas as pd
import pytest

import netcartography as nc
from netcartography.service.store import FORMAT
from tests.detection.scenes import GB, RING
from tests.service.freeze import FOUNDED, FROZEN, PROBES, STOPPED


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_frozen_state_opens_whole_and_carries_on(number, rig, inbox, tmp_path):
    with zipfile.ZipFile(FROZEN / f"format-{number}.zip") as archive:
        archive.extractall(tmp_path / "one")
    loads = pd.read_csv(tmp_path / "one" / "loads.csv", index_col=0, parse_dates=True)
    service = rig(loads, STOPPED, "", PROBES + inbox.config)

    snapshot = service.watcher.snapshot
    assert service.outcomes == [("flow", "E->B", "resolved"), ("flow", "A->D", "firing")]
    firing = service.store.records()[0]
    assert firing.incident.start == loads.index[80] and firing.incident.peak_bps == pytest.approx(2 * GB, rel=0.1)
    assert service.watcher.founded == loads.index[FOUNDED] + service.config.delay
    assert snapshot.window.to_numpy().tolist() == loads.iloc[: STOPPED + 1].to_numpy().tolist()
    assert snapshot.newest == loads.index[STOPPED]
    # The service would quietly start new trackers in place of ones that it cannot read.
    assert snapshot.ready
    nc.DelayTracker.load(BytesIO(service.store.part("delay tracker")), RING)

    service.service.delays.poll()
    assert service.service.delays.latest is None  # no round is taken twice
    service.run(15).service.delays.poll()
    assert service.health.state == "ok" and service.service.delays.latest["delay_ms"].gt(0).all()
    assert service.outcomes == [("flow", "E->B", "resolved"), ("flow", "A->D", "resolved")]
    assert [(each["id"], each["status"]) for each in inbox] == [(firing.id, "resolved")]
