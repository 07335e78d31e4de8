"""`delays`, `probes` and `analyze --probes`, from files to files."""

import json

import pandas as pd
import pytest

import netcartography as nc
from netcartography.cli import main
from netcartography.io.topology_csv import topology_table


@pytest.fixture
def inputs(backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topology_table(backbone.paths.topology).to_csv("topology.csv", index=False)
    backbone.slowed(3, slice(60, 90), 30).probes(backbone.sample(0.2)).to_csv("probes.csv", index=False)
    return ["--topology", "topology.csv", "--probes", "probes.csv"]


def test_delays_writes_the_map_and_names_the_slow_link(backbone, inputs, tmp_path, capsys):
    main(["delays", *inputs, "--json"])
    assert backbone.paths.topology.labels[3] in json.loads(capsys.readouterr().out)["slow_links"][0]
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"delays.csv", "slow_links.csv", "report.html"}
    assert len(pd.read_csv("out/delays.csv").dropna()) == backbone.truth.size


def test_probes_writes_a_plan_with_its_errors(inputs, capsys):
    main(["probes", *inputs, "--budget", "8", "--rounds", "2", "--targets"])
    assert "With 8, the expected error is" in capsys.readouterr().out
    plan = pd.read_csv("out/plan.csv")
    assert pd.read_json("out/targets-2.json").labels.str["target"].tolist() == plan.target[8:].tolist()


def test_analyze_includes_the_delays(backbone, inputs, capsys):
    nc.simulate(backbone.paths.topology, days=0.25, failures_per_day=0).loads.to_csv("loads.csv")
    main(["analyze", *inputs, "--loads", "loads.csv"])
    assert "Delay rose by" in capsys.readouterr().out
    assert len(pd.read_csv("out/delays.csv")) == backbone.truth.size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["delays", "--probes", "delays.csv", "--method", "last", "--out", "."], "would be overwritten"),
        (["delays", "--probes", "probes.csv", "--method", "kriging"], "Give --topology"),
        (["delays", "--probes", "topology.csv"], "topology.csv: there is no column 'time'"),
        (["analyze", "--loads", "http://127.0.0.1:1", "--probes", "http://127.0.0.1:2"], "different servers"),
    ],
)
def test_bad_input_ends_with_one_message(inputs, tmp_path, capsys, arguments, cause):
    (tmp_path / "delays.csv").write_text((tmp_path / "probes.csv").read_text())
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert cause in capsys.readouterr().err
