import re
from pathlib import Path

import pytest

import netcartography as nc
from netcartography.cli import main, watch
from netcartography.service.config import read_config
from tests.detection.scenes import calm
from tests.service.rig import ending_now, write_config


def test_the_example_is_valid_with_or_without_its_comments(tmp_path):
    text = (Path(__file__).parents[2] / "deploy" / "watch.toml").read_text()
    live = "\n".join(line.removeprefix("# ") if "=" in line or "[" in line else line for line in text.splitlines())
    (tmp_path / "watch.toml").write_text(live, encoding="utf-8-sig", newline="\r\n")
    config = read_config(tmp_path / "watch.toml")
    assert config.topology == tmp_path / "topology.csv" and config.loads.selector == 'job="snmp"'
    assert list(config.alerts.receivers) == ["alertmanager"] and config.maintenance[0].routers == {"Denver"}
    assert config.server.host == "127.0.0.1"


@pytest.mark.parametrize(
    ("top", "tables", "message"),
    [
        ("stepp = 5", "", "stepp: there is no such setting"),
        ('step = "soon"', "", "step: .* not a length of time"),
        ('step = "1d"', "", "step: .*less than or equal"),
        ('history = "10m"', "", "history must be"),
        ("max_per_day = 0", "", "max_per_day: .*greater than 0"),
        ("step = ", "", "not TOML.*line 2"),
        ("", 'token = "hunter2"', "loads.token: there is no such setting"),
        ("", 'since = "1d"', "since, until and step do not belong"),
        ("", '[server]\nhost = "0.0.0.0"', "Give a token_file"),
        ("", '[server]\nhost = ""', "Give a token_file"),
        ("", '[server]\ntoken_file = "hunter2"', "server.token_file: there is no such file"),
        ("", '[server]\ntoken_file = "short"', "too short"),
        ("", '[alerts.webhook]\nurl = "hooks.test/hunter2"', "alerts.webhook.url: give a URL"),
        ("", '[alerts]\nkinds = ["flows"]', "alerts.kinds.1: .*'flow'"),
        ("", '[alerts.labels]\nsource = "x"', "sets the label 'source' itself"),
        ("", "[[maintenance]]\nstart = 2027-01-09T22:00:00\nend = 2027-01-10T02:00:00Z", "start: give the time with"),
        ("", "[[maintenance]]\nstart = 2027-01-09T22:00:00Z\nend = 2027-01-09T02:00:00Z", "not after the start"),
        ("", '[[maintenance]]\nstart = 2027-01-09T22:00:00Z\nend = 2027-01-10T02:00:00Z\nrouters = ["Q"]', "names 'Q'"),
        ("", '[probes]\nsource = "bob:hunter2@127.0.0.1:9090"', "Start it with http"),
        ("", '[alerts.webhook]\nurl = "http://hooks.test"\nca_file = "no.pem"', "ca_file: there is no"),
        ("", '[alerts]\nkinds = "flow"', "give a list"),
        ('state = "topology.csv/x"', "", "another state folder"),
        ("", "", "loads.csv: there is no such file"),
    ],
)
def test_a_bad_config_gets_one_message_that_repeats_no_secret(tmp_path, capsys, top, tables, message):
    (tmp_path / "short").write_text("hunter2")
    with pytest.raises(SystemExit, match="2"):
        main(["watch", str(write_config(tmp_path, top, tables)), "--check"])
    error = capsys.readouterr().err
    assert re.search(message, error), error
    assert error.count("\n") == 1 and "hunter2" not in error


def test_check_reads_the_source_and_writes_nothing(tmp_path, capsys):
    config = write_config(tmp_path)
    ending_now(calm(60).polled()).to_csv(tmp_path / "loads.csv")
    before = sorted(tmp_path.iterdir())
    main(["watch", str(config), "--check"])
    assert "36 counters" in capsys.readouterr().out
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("loads", "message"),
    [(calm(60).polled(), "The newest sample is from 2026"), (ending_now(calm(60, "15min").polled()), "every 15 min")],
)
def test_check_refuses_a_source_that_is_old_or_slow(tmp_path, loads, message):
    loads.to_csv(tmp_path / "loads.csv")
    with pytest.raises(nc.InputError, match=message):
        watch.watch(write_config(tmp_path), check=True)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("netcartography.extras.find_spec", lambda name: name != "fastapi")
    with pytest.raises(nc.InputError, match=r"netcartography\[service\]"):
        watch.watch(demo=True)
