import json
import threading

import numpy as np
import pandas as pd
import pytest
import requests

import netcartography as nc
from netcartography.service import file_tail
from tests.detection.scenes import GB, RING, calm
from tests.io.exports import load_history, poll_ports, serving, snmp_series, with_ports
from tests.service.rig import listening, wait_for

PORTS = with_ports(RING)
SURGING = calm(140).add("A->D", 80, np.full(5, 2 * GB)).polled()


class Proxy:
    """Stands before the real Prometheus, and spoils its answers on request."""

    def __init__(self, address):
        self.address, self.mode, self.asked, self.release = address, "well", 0, threading.Event()

    def __call__(self, path, _):
        self.asked += 1
        if self.mode == "down":
            return None
        if self.mode == "slow":
            self.release.wait(60)
        reply = requests.get(f"http://{self.address}{path}", timeout=30).json()
        if self.mode in ("partial", "lagging") and "result" in reply["data"]:
            reply["data"]["result"] = [each for each in reply["data"]["result"] if each["metric"]["instance"] < "D"]
            reply["warnings"] = ["remote read failed"] * (self.mode == "partial")
        return 200, json.dumps(reply).encode()


@pytest.fixture(scope="module")
def prometheus(program, tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("history"), poll_ports(SURGING, PORTS, np.random.default_rng(0), skew=20)
    load_history(program("promtool"), folder, snmp_series(ports, "snmp"))
    with serving(program("prometheus"), folder) as address:
        yield address


@pytest.fixture
def proxied(rig, prometheus):
    with listening(proxy := Proxy(prometheus)) as address:
        yield proxy, rig(SURGING, 76, source=f"http://noc:hunter2@{address}", topology=PORTS, feed=False).run()


@pytest.mark.parametrize(("mode", "steps", "cause"), [("down", 9, "no whole answer"), ("partial", 9, "remote read")])
def test_a_failing_prometheus_is_reported_and_caught_up_with(rig, prometheus, proxied, mode, steps, cause, caplog):
    proxy, service = proxied
    proxy.mode = mode
    service.now += steps * service.config.step
    health = service.run().health
    assert health.state == "stale" and cause in health.problems["loads"]
    assert "hunter2" not in caplog.text + health.model_dump_json()
    proxy.mode = "well"
    assert service.run(10).health.state == "ok"
    unbroken = rig(SURGING, 76, source=f"http://{prometheus}", topology=PORTS, feed=False, folder="two").run(steps + 10)
    pd.testing.assert_frame_equal(service.watcher.snapshot.window, unbroken.watcher.snapshot.window, rtol=1e-8)
    assert service.outcomes == unbroken.outcomes == [("flow", "A->D", "resolved")]


def test_counters_that_come_late_are_waited_for_but_not_for_ever(proxied):
    proxy, service = proxied
    proxy.mode = "lagging"
    assert service.run(2).watcher.snapshot.newest == SURGING.index[76]
    proxy.mode = "well"
    assert service.run().watcher.snapshot.window.iloc[-2:].notna().all(axis=None)
    proxy.mode = "lagging"
    assert service.run(5).watcher.snapshot.newest == SURGING.index[83]


def test_a_slow_prometheus_is_reported_while_it_is_waited_for(proxied):
    proxy, service = proxied
    proxy.mode, asked = "slow", proxy.asked
    service.now += service.config.step
    (polling := threading.Thread(target=service.watcher.poll)).start()
    wait_for(lambda: proxy.asked > asked)
    service.now += 2 * service.config.step
    assert service.health.problems == {"loads": "The source has not answered for 10 min."}
    proxy.release.set()
    polling.join()
    assert (service.run().health.state, service.watcher.snapshot.newest) == ("ok", SURGING.index[79])


def test_prometheus_is_not_asked_until_a_sample_is_due(proxied):
    proxy, service = proxied
    asked = proxy.asked
    service.now += service.config.step * 0.9
    service.run()
    assert proxy.asked == asked


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_file_that_grows_by_parts_of_lines_and_is_rotated_gives_every_value(rig, layout, monkeypatch):
    monkeypatch.setattr(file_tail, "FIRST_TAIL", 2000)
    loads = calm(60).polled().round()
    table = loads if layout == "wide" else loads.rename_axis(columns="counter").stack().rename("value")
    service = rig(loads, 10, feed=False)
    for row in range(10, 59):
        text = table[loads.index[0 if row < 40 else 36] : loads.index[row]].to_csv(lineterminator="\r\n")
        (service.path.parent / "loads.csv").write_text(text[: -1 - row % 7], newline="")
        service.now = loads.index[row] + service.config.step
        service.run()
    taken = service.watcher.snapshot.window
    assert taken.index[-1] >= loads.index[57] and not service.health.problems
    kept = loads.loc[taken.index, taken.columns]
    assert ((taken == kept) | taken.isna()).all(axis=None)
    assert taken.notna().all(axis=None)


def test_only_the_tail_of_a_long_file_is_read_and_an_error_names_its_true_line(tmp_path):
    path, loads, sizes = tmp_path / "loads.csv", calm(3000).polled(), []
    loads.to_csv(path)

    def read(excerpt):
        sizes.append(excerpt.stat().st_size)
        return nc.read_loads(excerpt)

    assert (
        file_tail.read_tail(path, read, lambda table: table.index[0] <= loads.index[-20]).index[-1] == loads.index[-1]
    )
    assert sum(sizes) < path.stat().st_size / 20
    with path.open("a") as file:
        file.write((f"{loads.index[-1] + pd.Timedelta('5min')}" + ",oops" * loads.shape[1] + "\n") * 30)
    with pytest.raises(nc.InputError, match=rf"{path}.*3002"):
        file_tail.read_tail(path, read, lambda table: True)


@pytest.mark.parametrize("fault", ["text", "torn", "repeated", "unknown column"])
def test_a_bad_line_or_an_unknown_column_is_said_once_and_passed_over(rig, fault, caplog):
    loads = calm(60).polled().round()
    lines = loads.assign(**{"A->Z": 1.0} if fault == "unknown column" else {}).to_csv().splitlines(keepends=True)
    spoilt = {
        "text": lines[41].rpartition(",")[0] + ",timeout\n",
        "torn": lines[41][:60],
        "repeated": lines[40][:-4] + "\n",
    }
    lines[41] = spoilt.get(fault, lines[41])
    service = rig(loads, 38, feed=False)
    (service.path.parent / "loads.csv").write_text("".join(lines))
    taken = service.run(12).watcher.snapshot.window
    assert service.health.state == "ok" and len(caplog.records) == 1
    pd.testing.assert_frame_equal(taken[42:], loads[42:51], check_freq=False, check_index_type=False, check_like=True)
