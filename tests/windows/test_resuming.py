import logging
import signal
from dataclasses import replace

import pandas as pd
import psutil
import pytest

import netcartography as nc
from netcartography.analysis import windows
from netcartography.distributed import fingerprint
from tests.detection.scenes import RING, calm
from tests.windows.conftest import contents, wait_for

LOADS = calm(samples=8 * 96, step="15min").polled(lost=0.05)


@pytest.fixture
def reused(tmp_path, caplog):
    """Runs a job of four windows in one folder, checks it against a fresh run, and says how many it reused."""

    def run(loads=LOADS, topology=RING, job=nc.fill, **options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "netcarto.windows"):
            kept = job(loads, topology, windows=nc.Windows(length="2d", workers=1, folder=tmp_path), **options)
        counts = [record.args[0] for record in caplog.records if "Reused" in record.message]
        fresh = job(loads, topology, windows=nc.Windows(length="2d", workers=1), **options)
        for name, table in fresh.outputs().items():
            pd.testing.assert_frame_equal(kept.outputs()[name], table, check_exact=True)
        return sum(counts)

    return run


@pytest.mark.parametrize("job", [nc.fill, nc.detect])
def test_only_windows_with_the_same_input_are_reused(reused, job, tmp_path):
    assert reused(job=job) == 0
    assert reused(job=job) == 4
    changed = LOADS.copy()
    changed.iloc[5] *= 1.001
    assert reused(changed, job=job) == 3
    assert len(list(tmp_path.iterdir())) == 4


def test_new_samples_leave_the_earlier_windows_usable(reused):
    assert reused(LOADS[:-20], method="interpolation") == 0
    assert reused(method="interpolation") == 2


def test_other_settings_topology_or_code_reuse_nothing(reused, monkeypatch):
    options = {"job": nc.detect, "method": "bands"}
    assert reused(**options) == 0
    assert reused(**options, max_per_day=5) == 0
    assert reused(**options | {"method": "pca"}, max_per_day=5) == 0
    assert reused(method="interpolation") == 0
    heavier = replace(RING, links=(replace(RING.links[0], weight=5.0), *RING.links[1:]))
    assert reused(topology=heavier, method="interpolation") == 0
    monkeypatch.setattr(fingerprint, "code_fingerprint", lambda: "another release")
    assert reused(topology=heavier, method="interpolation") == 0


def test_a_damaged_window_is_worked_out_again(reused, tmp_path):
    reused(method="interpolation")
    cut, flipped, *_ = tmp_path.iterdir()
    cut.write_bytes(cut.read_bytes()[:1000])
    data = bytearray(flipped.read_bytes())
    data[len(data) // 2] ^= 1
    flipped.write_bytes(data)
    assert reused(method="interpolation") == 2


def test_a_large_network_is_windowed_by_default(monkeypatch, tmp_path):
    monkeypatch.setattr(windows, "WINDOW_READINGS", 4 * 96 * LOADS.shape[1])
    nc.fill(LOADS, method="interpolation", windows=nc.Windows(workers=1, folder=tmp_path))
    assert len(list(tmp_path.iterdir())) == 2


def test_a_killed_run_leaves_no_result_and_no_worker_and_then_resumes(analyze, undisturbed, tmp_path):
    process = analyze(tmp_path, "--workers", "2")
    wait_for(lambda: list(tmp_path.glob(".unfinished-analyze/fill_window*.npz")))
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL
    assert len(workers) >= 2
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))
    assert contents(tmp_path) == {".unfinished-analyze": False}

    process = analyze(tmp_path, "--workers", "2")
    assert "Reused 4 of 4 windows" in process.communicate()[1]
    assert contents(tmp_path) == undisturbed


def test_a_worker_that_dies_ends_the_run_with_one_message(analyze, tmp_path):
    process = analyze(tmp_path, "--workers", "2")
    children = psutil.Process(process.pid).children
    wait_for(lambda: [each for each in children() if "LokyProcess" in " ".join(each.cmdline())])[0].kill()
    (message,) = process.communicate(timeout=120)[1].splitlines()
    assert "worker process died" in message
    assert process.returncode == 1
    assert not list(tmp_path.glob("*.csv"))


def test_results_that_would_replace_the_loads_are_refused_before_the_work(analyze, history):
    before, process = contents(history), analyze(history)
    assert "is an input" in process.communicate()[1]
    assert contents(history) == before
