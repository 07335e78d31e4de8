"""`RobustPCA` on planted tables."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA

from benchmarks.robust_planted import planted_table
from netcartography import InputError, RobustPCA
from netcartography.errors import ConvergenceWarning

KINDS = ["rows", "cells"]
SCENES = {
    "scattered rows": {},
    "two rows in five": {"share": 0.4},
    "a tight cluster": {"errors": "cluster", "share": 0.2},
    "a near cluster": {"errors": "cluster", "size": 0.5},
    "enormous errors": {"size": 1e200},
    "no noise": {"noise": 0},
    "half missing": {"missing": 0.5, "rows": 600},
    "more columns than rows": {"rows": 80, "columns": 400},
    "long and wide": {"rows": 300, "columns": 200, "rank": 6},
    "cells": {"errors": "cells"},
    "cells and gaps": {"errors": "cells", "share": 0.05, "missing": 0.2},
    "cells with no noise": {"errors": "cells", "noise": 0, "share": 0.05},
    "enormous cells": {"errors": "cells", "share": 0.03, "size": 1e12},
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("scene", SCENES)
def test_the_default_finds_the_rank_the_subspace_and_the_outliers(scene, seed):
    table = planted_table(**SCENES[scene], seed=seed)
    model = RobustPCA(outliers="cells" if "cells" in scene else "rows").fit(table.data)
    assert model.n_components_ == len(table.basis)
    assert table.angle(model.components_) < (1e-3 if "no noise" in scene else 1.5)
    assert model.outlier_mask_[table.outlying].all()
    assert model.outlier_mask_[~table.outlying].mean() < 0.1
    np.testing.assert_allclose(model.mean_, table.clean.mean(axis=0), atol=0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_new_rows_are_flagged_at_the_stated_rate_and_rebuilt(kind):
    table = planted_table(8000, share=0)
    model = RobustPCA(outliers=kind, false_alarm_rate=0.04).fit(table.data[:4000])
    assert np.mean(model.predict(table.data[4000:]) < 0) == pytest.approx(0.04, abs=0.013)
    rebuilt = model.inverse_transform(model.transform(table.data[4000:]))
    assert np.std(rebuilt - table.clean[4000:]) < 0.05
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(model.explained_variance_, PCA(3).fit(table.clean).explained_variance_, rtol=0.15)
    np.testing.assert_allclose(np.median(model.noise_variance_), 0.01, rtol=0.15)


def test_rows_far_along_the_subspace_count_unless_told_otherwise():
    table = planted_table(share=0)
    table.data[:20] += 12 * table.basis[0]
    model = RobustPCA().fit(table.data)
    assert (model.distances(table.data)[:20, 1] > 2).all()
    np.testing.assert_allclose(model.mean_, table.clean.mean(axis=0), atol=0.2)
    assert RobustPCA(within_subspace=False).fit(table.data).outlier_mask_[:20].sum() <= 3


@pytest.mark.parametrize("kind", KINDS)
def test_cleaning_mends_errors_and_gaps_and_nothing_else(kind):
    table = planted_table(errors=kind, missing=0.1, share=0.05)
    model = RobustPCA(outliers=kind).fit(table.data)
    cleaned, gaps = model.clean(table.data), np.isnan(table.data)
    kept = ~gaps & ~model.outlier_mask_[:, None]
    assert (cleaned[kept] == table.data[kept]).all()
    assert np.std((cleaned - table.clean)[gaps & ~model.outlier_mask_[:, None]]) < 0.07
    assert np.std((cleaned - table.clean)[table.wrong]) < (0.07 if kind == "cells" else 1.5)
    assert (model.outlier_matrix(table.data) != 0)[table.wrong & ~gaps].all()


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from(KINDS))
def test_no_columns_unit_or_origin_matters(seed, kind):
    data, random = planted_table(80, 8, 2, errors=kind, missing=0.05, seed=seed).data, np.random.default_rng(seed)
    converted = (data + random.normal(0, 100, 8)) * 10 ** random.uniform(-9, 9, 8) * random.choice([-1, 1], 8)
    order = random.permutation(80)
    first, second = RobustPCA(outliers=kind).fit(data), RobustPCA(outliers=kind).fit(converted[order])
    np.testing.assert_allclose(second.score_samples(converted), first.score_samples(data), rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-6, 1e9])
@pytest.mark.parametrize("loss", ["trimmed", "huber", "log"])
def test_a_noise_level_or_a_penalty_is_in_the_datas_unit(unit, loss):
    table = planted_table(2000)
    data = table.data * unit
    model = RobustPCA(loss=loss, noise_level=0.1 * unit, false_alarm_rate=0.05, within_subspace=False).fit(data)
    assert model.outlier_mask_[~table.outlying].mean() == pytest.approx(0.05, abs=0.02)
    again = RobustPCA(loss=loss, penalty=model.penalty_, within_subspace=False).fit(data)
    assert (again.outlier_mask_ == model.outlier_mask_).all()


@pytest.mark.parametrize("loss", ["trimmed", "huber", "log"])
def test_a_count_is_met(loss):
    rows, cells = planted_table(), planted_table(errors="cells", share=0.03)
    found = RobustPCA(loss=loss, n_outliers=int(rows.outlying.sum())).fit_predict(rows.data) < 0
    assert (found == rows.outlying).all()
    assert RobustPCA(loss=loss, n_outliers=0.25).fit(rows.data).outlier_mask_.sum() == 100
    model = RobustPCA(outliers="cells", loss=loss, n_outliers=int(cells.wrong.sum())).fit(cells.data)
    assert np.mean((model.outlier_matrix(cells.data) != 0) != cells.wrong) < 0.002


def test_reweighting_removes_the_bias_of_hubers_loss():
    table = planted_table(errors="cluster", share=0.2, size=0.5)
    huber, log = (RobustPCA(3, loss=loss, penalty=1.2).fit(table.data) for loss in ("huber", "log"))
    off_subspace = null_space(table.basis)
    bias = [np.linalg.norm((model.mean_ - table.clean[0]) @ off_subspace) for model in (huber, log)]
    assert bias[1] < 0.5 * bias[0]


@pytest.mark.parametrize("kind", KINDS)
def test_the_nuclear_norm_chooses_the_rank(kind):
    assert RobustPCA("nuclear", outliers=kind).fit(planted_table(rank=4, errors=kind).data).n_components_ == 4


@pytest.mark.parametrize("from_fit", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_path_runs_from_no_outliers_through_the_true_ones(kind, from_fit):
    table = planted_table(200, errors=kind, share=0.04, size=1)
    path = RobustPCA(outliers=kind).fit(table.data).path(table.data, from_fit=from_fit)
    truth = table.wrong.sum() if kind == "cells" else table.outlying.sum()
    assert (np.diff(path.penalties) < 0).all()
    assert path.counts[0] == 0 < truth < path.counts[-1]
    assert np.count_nonzero(path.counts == truth) >= 3
    assert ((path.norms[:, np.flatnonzero(path.counts == truth)[-1]] > 0) == table.outlying).all()


def test_a_point_of_the_path_is_the_fit_at_its_penalty():
    data = 1000 * planted_table(200).data
    path = RobustPCA(standardize=False).fit(data).path(data)
    model = RobustPCA(3, loss="huber", penalty=path.penalties[15], within_subspace=False).fit(data)
    np.testing.assert_allclose(np.linalg.norm(model.outlier_matrix(data), axis=1), path.norms[:, 15], rtol=0.01, atol=5)


def test_the_score_is_the_likelihood_of_probabilistic_pca():
    data = planted_table(share=0, noise=0.5).data
    model = RobustPCA(3, n_outliers=0, standardize=False).fit(data)
    signal = model.components_.T * (model.explained_variance_ - model.noise_variance_[0]) @ model.components_
    exact = multivariate_normal(model.mean_, signal + np.diag(model.noise_variance_)).logpdf(data)
    assert model.score(data) == pytest.approx(np.sort(exact)[100:].mean())


def test_names_and_float32_are_kept():
    table = planted_table()
    frame = pd.DataFrame(table.data.astype("f4"), np.arange(400) + 7).add_prefix("x")
    model = RobustPCA().set_output(transform="pandas").fit(frame)
    scores = model.transform(frame)
    assert list(model.feature_names_in_) == list(frame)
    assert list(scores) == ["robustpca0", "robustpca1", "robustpca2"]
    assert scores.index.equals(frame.index)
    assert {*scores.dtypes, model.components_.dtype, model.clean(frame)["x3"].dtype} == {np.dtype("f4")}
    assert model.outlier_mask_[table.outlying].all()


@pytest.mark.filterwarnings("ignore::netcartography.errors.ConvergenceWarning")
@given(
    arrays(
        float, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.sampled_from([0, 1, 1, -3, 1e9, np.nan])
    ),
    st.sampled_from(KINDS),
    st.sampled_from(["trimmed", "huber", "log"]),
)
def test_ties_constants_and_empty_lines_give_finite_results(data, kind, loss):
    data[0] = 2
    model = RobustPCA(outliers=kind, loss=loss, max_iter=20).fit(data)
    assert all(np.isfinite(part(data)).all() for part in (model.score_samples, model.transform, model.clean))


@pytest.mark.parametrize("kind", KINDS)
def test_memory_is_in_proportion_to_the_table(kind):
    table = planted_table(60_000, errors=kind, share=0.02)
    tracemalloc.start()
    model = RobustPCA(outliers=kind).fit(table.data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (6 if kind == "rows" else 12) * table.data.nbytes
    assert model.outlier_mask_[table.outlying].all()


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"n_components": 21}, "more than the 20 columns"),
        ({"n_components": 0.9}, "whole number"),
        ({"n_components": "mle"}, "whole number"),
        ({"outliers": "columns"}, "'rows' or 'cells'"),
        ({"loss": "l2"}, "'trimmed', 'huber' or 'log'"),
        ({"penalty": 1, "n_outliers": 3}, "Give one of them"),
        ({"penalty": 1e-12}, "Every row would be an outlier"),
        ({"n_outliers": 400}, "nothing to fit"),
        ({"n_outliers": 2.5}, "share below 1"),
        ({"false_alarm_rate": 5}, "between 0 and 0.5"),
        ({"standardize": "yes"}, "True, False or 'auto'"),
    ],
)
def test_bad_settings_are_named(chosen, cause):
    with pytest.raises(InputError, match=cause):
        RobustPCA(**chosen).fit(planted_table().data)


def test_an_empty_column_is_named():
    with pytest.raises(InputError, match="Column 'b' has no values"):
        RobustPCA().fit(pd.DataFrame({"a": [1, 2, 4], "b": np.nan}))


def test_running_out_of_rounds_warns():
    with pytest.warns(ConvergenceWarning, match="Robust PCA"):
        RobustPCA(loss="huber", tol=1e-12, max_iter=2).fit(planted_table().data)


@pytest.mark.parametrize("seed", range(4))
def test_a_column_seen_in_few_rows_is_learned_and_does_not_flag_them(seed):
    random = np.random.default_rng(seed)
    truth = random.normal(size=(400, 2)) @ random.uniform(0.5, 1.5, (2, 8)) * random.choice([-1, 1], 8)
    data = truth + 0.1 * random.normal(size=truth.shape)
    data[20:, 1] = np.nan
    model = RobustPCA().fit(data)
    assert model.outlier_mask_[:20].sum() <= 3
    assert np.std(model.clean(data)[20:, 1] - truth[20:, 1]) < 0.3 * truth[:, 1].std()
