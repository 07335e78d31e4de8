"""`OnlineRobustPCA` and its tracker."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import IncrementalPCA

from benchmarks.robust_planted import planted_table
from netcartography import InputError, OnlineRobustPCA
from netcartography.methods.robust.online import _add_rows
from netcartography.numerics.recursive_least_squares import RecursiveLeastSquares

ORDERS = ["second", "first"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("kind", "missing"), [("rows", 0), ("rows", 0.3), ("cells", 0), ("cells", 0.2)])
def test_it_keeps_learning_among_outliers_and_gaps(order, kind, missing):
    table = planted_table(5000, errors=kind, share=0.05, noise=0.3, missing=missing)
    model = OnlineRobustPCA(order=order, outliers=kind).fit(table.data[:200])
    early = table.angle(model.components_)
    model.partial_fit(table.data[200:])
    flagged, outlying = model.stream_scores_ < -1, table.outlying[200:]
    assert (model.n_components_, model.n_samples_seen_) == (3, 5000)
    assert table.angle(model.components_) < min(0.8, early / 2)
    assert flagged[outlying].all()
    assert flagged[~outlying].mean() < 0.06
    np.testing.assert_allclose(model.mean_, table.clean.mean(axis=0), atol=0.1)


@pytest.mark.parametrize("order", ORDERS)
def test_with_no_outliers_it_approaches_exponentially_weighted_pca(order):
    data = planted_table(3000, 10, 2, share=0, noise=0.3).data
    model = OnlineRobustPCA(2, forgetting=0.998, order=order, penalty=1e9, false_alarm_rate=1e-12).fit(data)
    weights = 0.998 ** np.arange(3000)[::-1]
    variances, axes = np.linalg.eigh(np.cov(data.T, aweights=weights, ddof=0))
    np.testing.assert_allclose(model.mean_, np.average(data, axis=0, weights=weights), atol=2e-3)
    np.testing.assert_allclose(model.explained_variance_, variances[:-3:-1], rtol=2e-3)
    np.testing.assert_allclose(model.components_.T @ model.components_, axes[:, -2:] @ axes[:, -2:].T, atol=2e-3)


def test_outliers_that_ruin_incremental_pca_do_not_move_it():
    table = planted_table(2000, errors="cluster", size=10)
    assert (
        table.angle(OnlineRobustPCA(3).fit(table.data).components_)
        < 1
        < 30
        < table.angle(IncrementalPCA(3).fit(table.data).components_)
    )


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", ["rows", "cells"])
def test_forgetting_flags_a_change_and_then_learns_it(order, kind):
    before, after = (planted_table(2500, errors=kind, share=0.02, seed=seed) for seed in (0, 1))
    model = OnlineRobustPCA(forgetting=0.99, order=order, outliers=kind).fit(before.data[:600]).partial_fit(after.data)
    assert (model.stream_scores_[:20] < -1).all()
    assert after.angle(model.components_) < 2
    assert np.mean(model.stream_scores_[-500:][~after.outlying[-500:]] < -1) < 0.1


@pytest.mark.parametrize("idle_first", [False, True])
def test_a_long_idle_spell_erases_nothing(idle_first):
    table, model = planted_table(1200), OnlineRobustPCA(forgetting=0.99)
    if not idle_first:
        model.partial_fit(table.data[:600])
    model.partial_fit(np.zeros((80_000, 20))).partial_fit(table.data[600:])
    assert table.angle(model.components_) < 2
    assert (model.stream_scores_[table.outlying[600:]] < -1).all()


def test_row_by_row_the_split_into_calls_does_not_matter():
    data = planted_table(120, 8, 2, missing=0.1).data
    whole, pieces = (OnlineRobustPCA(2, warm_up=40, batch_size=1) for _ in range(2))
    for piece in np.split(data, [1, 2, 3, 30, 41, 42, 90]):
        pieces.partial_fit(piece)
    np.testing.assert_allclose(pieces.transform(data), whole.fit(data).transform(data), atol=1e-8)


def test_units_do_not_matter():
    data, units = planted_table(800).data, np.geomspace(1e-6, 1e9, 20)
    scores = [OnlineRobustPCA(forgetting=0.995).fit(rows).stream_scores_ for rows in (data, data * units)]
    np.testing.assert_allclose(*scores, rtol=1e-6)


@pytest.mark.parametrize("seen", [50, 400])
@pytest.mark.parametrize("order", ORDERS)
def test_a_saved_tracker_goes_on_exactly(tmp_path, seen, order):
    data = pd.DataFrame(planted_table(600, missing=0.1).data).add_prefix("sensor ")
    model = OnlineRobustPCA(order=order, forgetting=np.float32(0.99)).fit(data[:seen])
    model.save(tmp_path / "state.npz")
    resumed = OnlineRobustPCA.load(tmp_path / "state.npz")
    np.testing.assert_allclose(resumed.transform(data), model.transform(data))
    np.testing.assert_allclose(*(each.partial_fit(data[seen:]).stream_scores_ for each in (resumed, model)), rtol=1e-5)
    assert (resumed.n_samples_seen_, list(resumed.feature_names_in_)) == (600, list(data))


def test_a_bad_sample_is_refused_and_leaves_the_model_as_it_was():
    data = planted_table(share=0).data
    model = OnlineRobustPCA().fit(data)
    before = model.transform(data)
    for sample, cause in [(np.ones(19), "19 values"), (np.full(20, np.inf), "infinite")]:
        with pytest.raises(InputError, match=cause):
            model.tracker_.update(sample)
    assert (model.partial_fit(np.full((3, 20), np.nan)).transform(data) == before).all()


@pytest.mark.parametrize("forgetting", [1.0, 0.97])
def test_a_condensed_block_teaches_what_its_rows_do(forgetting):
    random = np.random.default_rng(0)
    whole, by_row = (RecursiveLeastSquares.start(np.zeros((6, 3)), 1e-6, forgetting) for _ in range(2))
    for _ in range(2):
        block = random.normal(size=(50, 3)), random.normal(size=(50, 6)), random.random(50)
        _add_rows(whole, *block)
        for row in range(50):
            _add_rows(by_row, *(part[row : row + 1] for part in block))
    np.testing.assert_allclose(whole.coefficients, by_row.coefficients)
