"""Against files that the real rrdtool wrote."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netcartography as nc
from netcartography.cli import main
from tests.io.exports import PolledPort, write_librenms, write_rrd

START = 1_709_251_200
RATES = np.random.default_rng(0).integers(500, 1500, (2, 9 * 288)) * 8e5
LINK = nc.Topology.from_links([nc.Link("r1", "r2", source_port="e0", target_port="e1")])


@pytest.fixture
def rrdtool(program):
    return program("rrdtool")


def port(rates=RATES[:, :600], device="r1", name="e0", late=0):
    octets = 9 * 10**12 + np.cumsum(np.insert(rates, 0, 0, axis=1) * 300 / 8, axis=1).astype(np.int64)
    return PolledPort(
        device, name, START + late + 300 * np.arange(octets.shape[1]), dict(zip(("in", "out"), octets, strict=True))
    )


def kinds(loads):
    return {finding.kind for finding in loads.attrs["findings"]}


def test_librenms(rrdtool, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    folder, listing = write_librenms(rrdtool, tmp_path, [port(), port(name="e7"), port(RATES[::-1, :600], "r2", "e1")])
    (folder / "r1.example.net" / "processor-1.rrd").write_text("not read")
    loads = nc.read_loads(folder, LINK, rrd_ports=listing)
    assert list(loads.index.as_unit("s").asi8) == list(START + 300 * np.arange(600))
    assert_allclose(loads[["r2->r1", "r1->r2"]].T, RATES[:, :600])
    assert not kinds(loads)
    assert list(nc.read_loads(folder))[:2] == ["r1.example.net:port-id1:in", "r1.example.net:port-id1:out"]
    with pytest.raises(nc.InputError, match="--rrd-ports"):
        nc.read_loads(folder, LINK)


def test_cacti(rrdtool, tmp_path, save):
    write_rrd(rrdtool, tmp_path / "rra" / "r1_traffic_in_12.rrd", port(), ("traffic_in", "traffic_out"), "COUNTER")
    write_rrd(rrdtool, tmp_path / "rra" / "r1_errors_13.rrd", port(), ("errors_in", "errors_out"), "COUNTER")
    listing = save("data_source_path,device,ifName\n<path_rra>/r1_traffic_in_12.rrd,r1,e0\n<path_rra>/x.rrd,r2,e1\n")
    loads = nc.read_loads(tmp_path / "rra", LINK, rrd_ports=listing)
    assert_allclose(loads["r1->r2"], RATES[1, :600])
    assert kinds(loads) == {"no_data"}
    assert list(nc.read_loads(tmp_path / "rra")) == ["r1_traffic_in_12:in", "r1_traffic_in_12:out"]


def test_mrtg_and_other_names(rrdtool, tmp_path):
    mrtg = write_rrd(rrdtool, tmp_path / "-e0: up.rrd", port(), ("ds0", "ds1"), "COUNTER")
    assert_allclose(nc.read_loads(mrtg).T, RATES[:, :600])
    other = write_rrd(rrdtool, tmp_path / "e0.rrd", port(), ("down", "up"))
    with pytest.raises(nc.InputError, match="--in-column"):
        nc.read_loads(other)
    assert_allclose(nc.read_loads(other, in_column="up", out_column="down")["e0:in"], RATES[1, :600])


def test_a_gauge_needs_its_unit(rrdtool, tmp_path):
    gauge = port()._replace(octets={"in": np.arange(601), "out": np.arange(601)})
    path = write_rrd(rrdtool, tmp_path / "e0.rrd", gauge, kind="GAUGE")
    with pytest.raises(nc.InputError, match=r"gauge.*--unit"):
        nc.read_loads(path)
    assert_allclose(nc.read_loads(path, unit="Mb/s")["e0:in"], 1e6 * np.arange(1, 601))


@pytest.mark.parametrize("since", [None, "7d"])
@pytest.mark.parametrize("late", [0, 17])
def test_the_last_week_comes_from_the_finest_archive(rrdtool, tmp_path, since, late):
    loads = nc.read_loads(write_rrd(rrdtool, tmp_path / "e0.rrd", port(RATES, late=late)), since=since)
    expected = (RATES[0, -2016:] * (300 - late) + RATES[0, -2017:-1] * late) / 300
    assert loads.index[0] == pd.Timestamp("2024-03-03", tz="UTC")
    assert_allclose(loads["e0:in"], expected)


def test_a_router_that_was_polled_later_loses_no_detail(rrdtool, tmp_path):
    folder, _ = write_librenms(rrdtool, tmp_path, [port(RATES), port(RATES[:, :-3], "r2"), port(RATES[:, :9], "r3")])
    loads = nc.read_loads(folder)
    assert len(loads) == 2016
    assert_allclose(loads["r2.example.net:port-id2:in"], np.append(RATES[0, -2016:-3], [np.nan] * 3))
    assert any("r3.example.net" in finding.message for finding in nc.check(loads).findings)


def test_older_archives_are_coarser_and_say_so(rrdtool, tmp_path):
    path = write_rrd(rrdtool, tmp_path / "e0.rrd", port(RATES))
    loads = nc.read_loads(path, since="2024-03-01", until="2024-03-02")
    assert_allclose(loads["e0:out"], RATES[1, :288].reshape(-1, 6).mean(axis=1))
    assert kinds(loads) == {"coarse_archive"}
    assert_allclose(nc.read_loads(path, since="2024-03-05", until="2024-03-06")["e0:out"], RATES[1, 1152:1440])


def test_gaps_on_the_peaks_are_put_down_to_the_maximum(rrdtool, tmp_path):
    wave = np.tile(90e9 + 20e9 * np.sin(np.arange(600) / 30), (2, 1))
    loads = nc.read_loads(write_rrd(rrdtool, tmp_path / "e0.rrd", port(wave), most=12_500_000_000))
    assert_allclose(loads["e0:in"], np.where(wave[0] > 100e9, np.nan, wave[0]))
    assert kinds(loads) == {"rrd_maximum"}


def test_a_reboot_is_a_gap(rrdtool, tmp_path):
    rebooted = port()
    rebooted.octets["in"][100:] -= rebooted.octets["in"][100]
    loads = nc.read_loads(write_rrd(rrdtool, tmp_path / "e0.rrd", rebooted))
    assert_allclose(loads["e0:in"], np.where(np.arange(600) == 99, np.nan, RATES[0, :600]))


def test_bad_input(rrdtool, tmp_path, save, monkeypatch):
    good = write_rrd(rrdtool, tmp_path / "e0.rrd", port())
    (tmp_path / "empty").mkdir()
    for path, options, message in (
        (save("text", "broken.rrd"), {}, "rrdtool cannot read broken.rrd"),
        (tmp_path / "absent.rrd", {}, "no such file"),
        (tmp_path / "empty", {}, "no RRD files"),
        (write_rrd(rrdtool, tmp_path / "peaks.rrd", port(), archives=["RRA:MAX:0.5:1:600"]), {}, "no AVERAGE"),
        (good, {"counters": True}, "Leave out --counters"),
        (good, {"since": "2025-01-01", "until": "2025-01-02"}, "they end at 2024-03-03"),
    ):
        with pytest.raises(nc.InputError, match=f"{path.name}: .*{message}"):
            nc.read_loads(path, **options)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(nc.InputError, match=r"rrdtool.*Install it"):
        nc.read_loads(good)


def test_the_files_are_left_as_they_were(rrdtool, tmp_path):
    folder, listing = write_librenms(rrdtool, tmp_path, [port()])
    before = {path: path.read_bytes() for path in folder.rglob("*.rrd")}
    main(["check", "--loads", str(folder), "--rrd-ports", str(listing), "--out", str(tmp_path / "out")])
    assert_allclose(pd.read_csv(tmp_path / "out" / "rates.csv")["r1.example.net:e0:in"], RATES[0, :600])
    assert before == {path: path.read_bytes() for path in folder.rglob("*.rrd")}
