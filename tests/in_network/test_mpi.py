import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import netcartography as nc
from benchmarks.data import DATA, measured_backbone
from benchmarks.in_network import Case
from benchmarks.ranks import MPIEXEC, mpiexec, on_ranks
from netcartography.cli import main
from netcartography.io.topology_csv import topology_table
from netcartography.methods import low_rank_in_network
from tests.detection.scenes import GB, RING, calm

FAILING = Path(__file__).with_name("failing.py")


@pytest.fixture
def launcher(program):
    pytest.importorskip("mpi4py")
    program(MPIEXEC)


@pytest.fixture(scope="module")
def loads():
    return calm().add("A->D", 250, np.full(2, 0.7 * GB)).polled(lost=0.05)[200:300]


@pytest.fixture
def command(loads, tmp_path):
    loads.to_csv(tmp_path / "loads.csv")
    topology_table(RING).to_csv(tmp_path / "topology.csv", index=False)
    files = ["--topology", tmp_path / "topology.csv", "--loads", tmp_path / "loads.csv", "--out", tmp_path / "out"]
    return ["detect", "--method", "in-network", *map(str, files)]


@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_reach_the_central_optimum_exactly_as_one_process_does(launcher, solved, ranks):
    random = np.random.default_rng(0)
    cases = [Case(random.random((20, 6)), np.eye(6), np.arange(6) % 3, [(0, 1), (1, 2)])]  # fewer routers than ranks
    if DATA.is_dir():
        backbone = measured_backbone("abilene").first_days(0.25)
        cases.append(Case.of(backbone.loads(), backbone.topology))
    alone = [*solved, *((case, low_rank_in_network(*case)) for case in cases)]
    spread = on_ranks(ranks, [(low_rank_in_network, tuple(case)) for case, _ in alone])
    for (case, expected), (fit, _) in zip(alone, spread, strict=True):
        assert case.objective(fit) == pytest.approx(case.central(fit, 1e-5).objective, rel=1e-3)
        np.testing.assert_array_equal(fit.low_rank, expected.low_rank)
        np.testing.assert_array_equal(fit.sparse, expected.sparse)
        assert fit.communication == expected.communication


def test_detect_names_the_surge_and_reports_the_run(loads):
    result = nc.detect(loads, RING, method="in-network")
    top = max(result.found, key=lambda incident: incident.score)
    assert (top.flow, top.start, top.end) == ("A->D", loads.index[50], loads.index[51])
    assert top.peak_bps == pytest.approx(0.7 * GB, rel=0.4)
    assert "certificate holds" in result.describe()[-1]


def test_the_command_prints_and_writes_once_under_mpiexec(launcher, command, tmp_path, capsys):
    main([*command, "--json"])
    alone, table = json.loads(capsys.readouterr().out), (tmp_path / "out" / "incidents.csv").read_text()
    (tmp_path / "out" / "incidents.csv").unlink()
    run = mpiexec(2, "-m", "netcartography", *command, "--json", capture_output=True, check=True)
    assert json.loads(run.stdout)["in_network"] == alone["in_network"] | {"mpi_ranks": 2}
    assert {"consensus_error", "spectral_ratio", "duality_gap", "bytes_sent"} < set(alone["in_network"])
    assert (tmp_path / "out" / "incidents.csv").read_text() == table


@pytest.mark.parametrize(
    ("fault", "rank", "extra", "status", "message"),
    [
        ("raises", 1, [], 1, "Rank 1 of 2 failed with MemoryError: no room"),
        ("killed", 1, [], 1, "another rank"),
        ("killed", 0, [], 1, "another rank"),
        ("hangs", 1, [], 1, "another rank has hung"),
        ("no extra", 0, [], 2, "needs the mpi extra"),
        ("none", 9, ["--online"], 2, "Leave out --online"),
    ],
)
def test_a_failure_ends_the_run_with_one_message(launcher, command, tmp_path, fault, rank, extra, status, message):
    run = mpiexec(2, FAILING, fault, rank, *command, *extra, capture_output=True)
    assert (run.returncode, run.stdout) == (status, "")
    assert run.stderr.count("netcarto: ") == 1 and message in run.stderr and "Traceback" not in run.stderr
    assert not (tmp_path / "out").exists()


def test_one_process_never_imports_mpi4py(command):
    script = f"import sys; from netcartography.cli import main; main({command}); sys.exit('mpi4py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
