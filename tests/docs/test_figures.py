"""The runner that writes the figures page."""

import shutil
from importlib.util import find_spec

import pytest

from benchmarks import page
from benchmarks.__main__ import main
from benchmarks.tables import figure, memory, seconds


def test_every_block_has_its_benchmark():
    names = page.block_names(page.FIGURES)
    assert len(set(names)) == page.FIGURES.read_text(encoding="utf-8").count("<!-- begin ")
    assert [name for name in names if not find_spec(f"benchmarks.{name}")] == []


def test_a_run_rewrites_its_own_block_and_outlives_a_benchmark_that_lacks_its_data(tmp_path, monkeypatch, capfd):
    def blocks():
        return {found[1]: found[0] for found in page.BLOCK.finditer(copy.read_text(encoding="utf-8"))}

    copy = tmp_path / "figures.md"
    shutil.copy(page.FIGURES, copy)
    before = blocks()
    monkeypatch.setenv("NETCARTO_DATA", str(tmp_path / "absent"))
    with pytest.raises(SystemExit) as stopped:
        main(["simulation", "reading", "--quick", "--page", str(copy)])
    printed, after = capfd.readouterr(), blocks()
    assert stopped.value.code == 1
    assert "Set NETCARTO_DATA" in printed.err and "FAILED: the public data is absent" in printed.out
    assert "| Wide, 1,000 × 20, 17 digits |" in after["reading"]
    restored = copy.read_text(encoding="utf-8").replace(after["reading"], before["reading"])
    assert restored == page.FIGURES.read_text(encoding="utf-8")


def test_figures_keep_two_digits_across_their_units():
    assert " ".join(map(figure, (0, 0.00038, 0.0996, 9.96, 2190.4, -4.06))) == "0 0.00038 0.10 10 2,190 −4.1"
    assert [seconds(value) for value in (3e-5, 0.063, 0.0997, 57.2)] == ["0.030 ms", "63 ms", "0.10 s", "57 s"]
    assert [memory(size) for size in (9.7e6, 438e6, 999.7e6)] == ["9.7 MB", "438 MB", "1.0 GB"]
