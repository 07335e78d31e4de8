"""Two measured exports, through the commands as they are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netcartography as nc
from netcartography.cli import main


def check_and_fill(path, folder, *options):
    for command in ("check", "fill"):
        main([command, "--loads", str(path), "--out", str(folder), *options])
    rates, loads = (pd.read_csv(folder / f"{name}.csv", index_col="time") for name in ("rates", "loads"))
    assert (loads >= 0).all(axis=None)
    assert_array_equal(loads.where(rates.notna()), rates)
    return rates, pd.read_csv(folder / "findings.csv")


def test_a_routers_raw_counters(public_data, tmp_path):
    path = public_data / "counters" / "cisco-lab.csv.gz"
    columns = {"device": "Producer", "port": "interface-name", "in": "bytes-received", "out": "bytes-sent"}
    options = [f"--{role}-column={name}" for role, name in columns.items()]
    rates, findings = check_and_fill(path, tmp_path, "--counters", *options)
    assert set(findings.severity) == {"note"}
    assert_array_equal(nc.read_loads(path, counters=True), rates)
    given = pd.read_csv(path)
    for port, polls in given.assign(time=pd.to_datetime(given.time, format="ISO8601")).groupby("interface-name"):
        mean = 8 * np.ptp(polls["bytes-sent"].to_numpy()) / (polls.time.max() - polls.time.min()).total_seconds()
        assert_allclose(rates[f"leaf7:{port}:out"].mean(), mean, rtol=0.02)
    shut = rates["leaf7:HundredGigE0/0/0/10:out"] < 1e3
    assert (shut & ~shut.shift(fill_value=False)).sum() == 2
    with pytest.raises(SystemExit, match="2"):
        main(["check", "--loads", str(path), "--out", str(tmp_path)])


def test_percent_with_time_along_the_columns(public_data, tmp_path):
    path = public_data / "counters" / "ovh-amsix.csv"
    rates, findings = check_and_fill(path, tmp_path, "--unit", "percent")
    assert set(findings.kind) == {"repeated_label", "percent", "negative"}
    given = pd.read_csv(path).iloc[:, 2:].to_numpy()
    for row, name in zip(given, rates, strict=True):
        assert_array_equal(rates[name].dropna(), row[row >= 0])
