"""What scikit-learn expects of an estimator."""

import numpy as np
import pytest
from sklearn.base import is_clusterer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from benchmarks.robust_planted import planted_table
from netcartography import InputError, KernelRobustPCA, OnlineRobustPCA, RobustPCA
from netcartography.estimators.robust_clustering import RobustKMeans, RobustSpectralClustering
from netcartography.estimators.robust_dictionary import RobustDictionaryLearning
from netcartography.estimators.robust_regressor import RobustRegressor

ESTIMATORS = [
    RobustPCA(),
    RobustPCA(outliers="cells"),
    OnlineRobustPCA(),
    KernelRobustPCA(),
    RobustRegressor(),
    RobustKMeans(),
    RobustSpectralClustering(max_iter=50),
    RobustDictionaryLearning(),
]


@pytest.mark.filterwarnings("ignore::netcartography.errors.ConvergenceWarning")  # on graphs of tied eigenvalues
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_precomputed_kernel_passes_every_check_that_gives_it_a_kernel():
    results = check_estimator(KernelRobustPCA(kernel="precomputed"), on_skip=None, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # These two ignore the `pairwise` tag, and pass raw rows.
    assert failed <= {"check_outliers_train", "check_outliers_fit_predict"}
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (RobustPCA(0.9), "n_components"),
        (RobustPCA(max_iter=0), "max_iter"),
        (RobustPCA(n_outliers="few"), "n_outliers"),
        (KernelRobustPCA(kernel="gaussian"), "kernel"),
        (RobustSpectralClustering(n_neighbors=0), "n_neighbors"),
        (RobustDictionaryLearning(alpha=0), "alpha"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_refused_by_its_own_name(estimator, name):
    with pytest.raises(InputError, match=f"^{name} is "):
        estimator.fit(planted_table(50).data)


@pytest.mark.parametrize(
    "step",
    [RobustPCA(), OnlineRobustPCA(), KernelRobustPCA(kernel="linear"), RobustDictionaryLearning(alpha=0.01)],
    ids=repr,
)
def test_a_grid_search_over_a_pipeline_finds_enough_components(step):
    table = planted_table(240, share=0)
    name = f"{type(step).__name__.lower()}__n_components"
    search = GridSearchCV(make_pipeline(step, LinearRegression()), {name: [1, 4]}, cv=2, error_score="raise")
    assert search.fit(table.data, table.clean[:, :5]).best_params_ == {name: 4}
    assert search.best_score_ > 0.95


def test_held_out_likelihood_finds_the_rank_with_no_target():
    search = GridSearchCV(RobustPCA(), {"n_components": [1, 2, 3, 8]}, cv=3).fit(planted_table(missing=0.05).data)
    assert search.best_params_ == {"n_components": 3}


@pytest.mark.parametrize("step", [RobustKMeans(), RobustSpectralClustering()], ids=repr)
def test_a_grid_search_over_a_pipeline_finds_the_clusters(step):
    truth = np.arange(120) % 3
    points = 10 * np.eye(3)[truth] + np.random.default_rng(0).standard_normal((120, 3))
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), step),
        {f"{type(step).__name__.lower()}__n_clusters": [2, 3, 6]},
        scoring=lambda model, rows, labels: adjusted_rand_score(labels, model.fit_predict(rows)),
        cv=2,
    )
    assert is_clusterer(step)
    assert list(search.fit(points, truth).best_params_.values()) == [3]


def test_a_grid_search_over_a_pipeline_prefers_the_robust_regression():
    table = planted_table(share=0)
    targets = table.clean[:, 0] + 50 * (np.arange(400) % 10 == 0)
    grid = {"robustregressor__n_outliers": [0, None]}
    search = GridSearchCV(
        make_pipeline(RobustPCA(), RobustRegressor()), grid, scoring="neg_median_absolute_error", cv=2
    )
    assert search.fit(table.data, targets).best_params_ == {"robustregressor__n_outliers": None}
