"""`simulate`, `analyze` and `demo`, from files to files."""

import json
from contextlib import redirect_stdout
from io import StringIO

import pandas as pd
import pytest

import netcartography as nc
from netcartography.cli import main

ANALYSIS_FILES = {
    "report.html", "incidents.csv", "findings.csv", "rates.csv", "loads.csv", "loads_low.csv", "loads_high.csv",
    "measured.csv", "demands.csv", "demands_low.csv", "demands_high.csv",
}  # fmt: skip
TOPOLOGY = "source,target,weight\nNA,007,1\n007,</script>,2\n</script>,D,2\nD,NA,4\nD,007,3\n"


def run(*arguments):
    with redirect_stdout(StringIO()) as printed:
        main([str(argument) for argument in arguments])
    return printed.getvalue()


def analyze(inputs, out, *options):
    return run(
        "analyze", "--topology", inputs / "topology.csv", "--loads", inputs / "loads.csv", "--out", out, *options
    )


def names(folder):
    return {file.name for file in folder.iterdir()}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "topology.csv").write_text(TOPOLOGY)
    run("simulate", "--topology", folder / "topology.csv", "--days", 2, "--out", folder)
    return folder


def test_simulate_writes_what_the_function_gives(inputs):
    topology = nc.read_topology(inputs / "topology.csv")
    assert names(inputs) == {"topology.csv", "loads.csv", "true_loads.csv", "true_flows.csv", "planted.csv"}
    written, given = nc.read_loads(inputs / "loads.csv", topology), nc.simulate(topology, days=2).loads
    pd.testing.assert_frame_equal(written, given, check_freq=False, check_index_type=False, rtol=1e-5)


def test_analyze_writes_every_file_and_the_same_bytes_each_time(inputs, tmp_path):
    summary = json.loads(analyze(inputs, tmp_path / "first", "--json"))
    printed = analyze(inputs, tmp_path / "again")
    assert names(tmp_path / "first") >= ANALYSIS_FILES
    assert summary["incidents"] == len(pd.read_csv(tmp_path / "first" / "incidents.csv")) > 0
    assert (tmp_path / "again" / "report.html").as_uri() in printed
    for name in names(tmp_path / "first"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "again" / name).read_bytes(), name


def test_analyze_says_first_that_the_data_stopped(inputs, tmp_path):
    loads = pd.read_csv(inputs / "loads.csv")
    loads.iloc[-36:, 1:] = float("nan")
    loads.to_csv(tmp_path / "loads.csv", index=False)
    (tmp_path / "topology.csv").write_text(TOPOLOGY)
    assert analyze(tmp_path, tmp_path / "out").startswith("The data stopped at 21:00 UTC on Tue 4 Mar.")


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("loads.csv", lambda text: text.replace("NA->007", "NA->Oslo"), "Oslo"),
        ("loads.csv", lambda text: text.replace("00:10:00Z,", "00:10:00Z,busy", 1), "busy"),
        ("loads.csv", lambda text: "", "empty"),
        ("loads.csv", lambda text: "".join(text.splitlines(keepends=True)[:4]), "history"),
        ("topology.csv", lambda text: text.replace(",4", ",-4"), "weight"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(inputs, tmp_path, capsys, file, spoil, cause):
    for name in ("topology.csv", "loads.csv"):
        text = (inputs / name).read_text()
        (tmp_path / name).write_text(spoil(text) if name == file else text)
    with pytest.raises(SystemExit, match=r"^2$"):
        analyze(tmp_path, tmp_path / "out")
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message.replace(str(tmp_path), "")
    assert not (tmp_path / "out").exists()


def test_analyze_never_overwrites_its_input(inputs, capsys):
    before = {file: file.read_bytes() for file in inputs.iterdir()}
    with pytest.raises(SystemExit, match=r"^2$"):
        analyze(inputs, inputs)
    assert "is an input" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in inputs.iterdir()} == before


def test_a_bad_seed_leaves_no_demo(tmp_path, capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        run("demo", "--seed=-1", "--out", tmp_path / "out")
    assert "seed" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_demo_says_it_is_simulated_and_its_inputs_give_its_incidents(tmp_path):
    printed = run("demo", "--out", tmp_path)
    assert printed.startswith("This data is simulated")
    assert names(tmp_path) >= ANALYSIS_FILES | {"inputs", "comparison.csv"}

    analyze(tmp_path / "inputs", tmp_path / "again")
    found, planted = (
        pd.read_csv(tmp_path / name, parse_dates=["start", "end"], keep_default_na=False)
        for name in ("again/incidents.csv", "inputs/planted.csv")
    )
    recovered = nc.match_incidents(found, planted).planted.nunique()
    claim = f"Found {recovered} of {len(planted)} planted events."
    assert claim in printed
    assert f"<strong>Simulated data.</strong> {claim}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert printed.count("\n  missed ") == len(planted) - recovered
    assert recovered >= len(planted) / 2


def test_stray_words_are_not_repeated(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", "--loads", "loads.csv", "--header", "Authorization:", "Bearer", "hunter2"])
    error = capsys.readouterr().err
    assert "quotes" in error and "hunter2" not in error
