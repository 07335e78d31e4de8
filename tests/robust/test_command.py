"""`netcarto pca`, from a file to files and to a real browser."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.robust_planted import planted_table
from netcartography import RobustPCA
from netcartography.cli import main
from netcartography.cli.pca import ModelOptions
from netcartography.pipeline.pca import find_outliers

MARKUP, COLUMN = "</script><img src=x onerror=alert(1)>", "<b>size</b>"
TYPO, EXTREME = 7, 30


@pytest.fixture(scope="module")
def frame():
    table = planted_table(200, 8, 2, share=0)
    table.data[TYPO, 3] += 40
    table.data[EXTREME] = table.data.mean(axis=0) + 9 * table.basis[0]
    table.data[50, 1] = np.nan
    frame = pd.DataFrame(table.data, columns=["a", "b", "c", COLUMN, "e", "f", "g", "explained"])
    frame.insert(0, "name", [f"item {row}" for row in range(200)])
    frame.loc[[TYPO, EXTREME], "name"] = MARKUP, "=1+1"
    return frame.assign(score="text")


@pytest.fixture
def run(frame, tmp_path, capsys):
    def run_command(*options, table=frame, name="table.csv"):
        table.to_csv(tmp_path / name, index=False)
        main(["pca", str(tmp_path / name), "--out", str(tmp_path), *options])
        return capsys.readouterr().out

    return run_command


def test_it_writes_the_outliers_the_components_and_the_cleaned_table(run, frame, tmp_path):
    printed = run()
    outliers, components, cleaned = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("outliers", "components", "cleaned")
    )
    numbers = frame.select_dtypes("number")
    np.testing.assert_allclose(outliers.score, -RobustPCA().fit(numbers).score_samples(numbers))
    assert (outliers.outlier == (outliers.score > 1)).all()
    assert list(outliers.score.nlargest(2).index) == [TYPO, EXTREME]
    assert outliers.why[TYPO].startswith(f"{COLUMN} is ")
    assert float(outliers.why[TYPO].split(";")[0].split()[-1]) == pytest.approx(frame[COLUMN][TYPO] - 40, abs=0.5)
    assert outliers.within_subspace[EXTREME] > 2 > outliers.off_subspace[EXTREME]
    assert (outliers.name[EXTREME], outliers["score (2)"][0], outliers.missing[50]) == ("'=1+1", "text", 1)
    assert f"row 8 ({MARKUP}, text)" in printed

    ordinary = numbers[outliers.outlier == 0].dropna()
    signal = planted_table(200, 8, 2, share=0).clean[ordinary.index] / ordinary.std().to_numpy()
    variances, axes = np.linalg.eigh(np.cov(signal.T))
    np.testing.assert_allclose(components.explained, variances[:-3:-1] / 8, atol=0.01)
    np.testing.assert_allclose(np.abs(components.iloc[:, 2:]), np.abs(axes[:, :-3:-1].T), atol=200**-0.5)
    assert list(cleaned) == list(frame)
    assert not cleaned.isna().any(axis=None)
    pd.testing.assert_frame_equal(cleaned.loc[ordinary.index], frame.loc[ordinary.index], check_exact=True)


def test_outlying_cells_mend_the_one_cell(frame):
    cleaned = find_outliers(frame, outliers="cells").cleaned
    assert list(frame.columns[cleaned.loc[TYPO] != frame.loc[TYPO]]) == [COLUMN]
    assert cleaned[COLUMN][TYPO] == pytest.approx(frame[COLUMN][TYPO] - 40, abs=0.5)


@pytest.mark.parametrize(
    ("options", "figure", "value"),
    [
        (["--count", "2", "--method", "huber"], "outliers", 2),
        (["--count", "0.1", "--method", "log", "--format", "parquet"], "outliers", 20),
        (["--components", "8", "--outliers", "cells"], "components", 8),
        (["--method", "plain", "--label", "a"], "labels", ["name", "a", "score"]),
    ],
)
def test_options_reach_the_result(run, options, figure, value):
    assert json.loads(run("--json", *options))[figure] == value


def test_the_commands_default_is_the_estimators():
    assert ModelOptions().false_alarm_rate == RobustPCA().false_alarm_rate


@pytest.mark.parametrize(
    ("options", "rows", "name", "message"),
    [
        ([], 4, "table.csv", "table.csv: 4 rows cannot show what is ordinary"),
        (["--components", "0"], 200, "table.csv", "components is 0"),
        (["--components", "9"], 200, "table.csv", "more than the 8 columns"),
        (["--method", "plain", "--count", "3"], 200, "table.csv", "sets nothing aside"),
        ([], 200, "cleaned.csv", "is an input"),
    ],
)
def test_bad_input_writes_nothing(run, frame, tmp_path, capsys, options, rows, name, message):
    with pytest.raises(SystemExit, match="2"):
        run(*options, table=frame[:rows], name=name)
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("outliers", ["rows", "cells"])
@pytest.mark.parametrize(
    "data",
    [
        planted_table(30, 400).data,
        planted_table(40, 6, noise=0).data,
        planted_table(40, 6, missing=0.7).data,
        planted_table(40, 6, size=1e200).data,
        np.eye(6),
        np.ones((5, 3)),
    ],
    ids=["wide", "exact", "mostly missing", "enormous", "all as far", "constant"],
)
def test_an_awkward_table_still_gets_scores_and_a_report(data, outliers):
    found = find_outliers(pd.DataFrame(data), outliers=outliers)
    assert np.isfinite(found.outliers.score).all()
    assert found.headline in found.outputs()["report.html"]


def test_a_row_of_totals_is_explained():
    table = pd.DataFrame(planted_table(50, 4, 1, share=0).data)
    table.loc[50] = table.sum()
    assert [finding.kind for finding in find_outliers(table).findings] == ["total_row"]


def test_the_report_links_its_parts_and_keeps_names_as_text(frame, program, tmp_path):
    find_outliers(frame).write(tmp_path)
    find_outliers(frame[["a"]].assign(constant=1.0), outliers="cells").write(tmp_path / "narrow")
    with sync_playwright() as playwright:
        page, complaints = playwright.chromium.launch(executable_path=program("chromium")).new_page(), []
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator("#why h3")).to_have_text(f"Why row 8 ({MARKUP}, text) stands out")
        expect(page.locator("#why tbody td").first).to_have_text(COLUMN)
        expect(page.locator("#loadings .xtick", has_text=COLUMN)).to_have_count(1, timeout=20_000)
        expect(page.locator("#outlier-map .point")).to_have_count(201)  # and the ring round the chosen one
        assert page.locator("#path .js-line").count() > 10

        extreme = max(
            (dot.bounding_box() for dot in page.locator("#outlier-map .trace:nth-child(3) .point").all()),
            key=lambda box: box["x"],
        )
        page.mouse.move(extreme["x"] + 3, extreme["y"] + 3)
        expect(page.locator(".tooltip")).to_contain_text("row 31 (=1+1, text)")
        page.mouse.click(extreme["x"] + 3, extreme["y"] + 3)
        expect(page.locator("#why")).to_contain_text("follows the pattern")
        expect(page.locator(".pca-row[aria-pressed=true]")).to_contain_text("=1+1")
        page.get_by_label("Find a row").fill("onerror")
        expect(page.locator(".pca-row:visible")).to_have_count(1)
        assert page.locator("body img").count() == 0

        page.goto((tmp_path / "narrow" / "report.html").as_uri())
        expect(page.locator(".js-plotly-plot")).to_have_count(4, timeout=20_000)
    assert complaints == []


@pytest.mark.parametrize("wrong", [["c"], ["a", "f"]])
def test_mistyped_cells_are_named_and_the_rest_of_their_row_is_kept(frame, wrong):
    table = frame.copy()
    table.loc[3, wrong] += 1000
    found = find_outliers(table)
    assert list(table.columns[found.cleaned.loc[3] != table.loc[3]]) == wrong
    assert list(found.cleaned.loc[3, wrong]) == pytest.approx(list(frame.loc[3, wrong]), abs=0.5)
    assert sorted(cause.split()[0] for cause in found.outliers.why[3].split("; ")) == wrong


def test_long_whole_numbers_keep_their_digits(run, frame, tmp_path):
    stamps = 1_700_000_000_123_456_789 + 1001 * np.arange(len(frame))
    run(table=frame.assign(stamp=stamps))
    assert pd.read_csv(tmp_path / "cleaned.csv")["stamp"].tolist() == stamps.tolist()


def test_one_label_needs_no_list(frame):
    assert "explained" in find_outliers(frame, labels="explained").table.labels


def test_results_line_up_with_a_filtered_frame(frame, tmp_path):
    part = pd.concat([frame[:4:-1], frame[100:102]])
    found = find_outliers(part)
    assert found.outliers.score.idxmax() == TYPO
    pd.testing.assert_series_equal(found.cleaned["name"], part["name"])
    found.write(tmp_path)
    assert list(pd.read_csv(tmp_path / "cleaned.csv")["b"]) == pytest.approx(list(found.cleaned["b"]))
