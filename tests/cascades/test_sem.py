"""The structural equation model, against CVXPY and planted graphs."""

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.cascade_scenes import sem_times
from netcartography.errors import ConvergenceWarning, InputError
from netcartography.methods.cascades import SemTracker, choose_forgetting, fit_sem
from netcartography.methods.cascades.abrupt import changes_in_errors

SOLVERS = ("active-set", "fista", "ista", "real-time", "sgd")


def planted(seed, periods, nodes=6, cascades=15, noise=0.3):
    random = np.random.default_rng(seed)
    truth = np.zeros((nodes, nodes))
    truth[np.arange(nodes), (np.arange(nodes) + random.integers(1, nodes, nodes)) % nodes] = 0.4
    external, susceptibility = random.uniform(1, 2, nodes), random.normal(size=(cascades, nodes))
    return truth, susceptibility, [sem_times(truth, external, susceptibility, random, noise) for _ in range(periods)]


def assert_optimal(fit, periods, susceptibility, forgetting):
    nodes = len(fit.external)
    influence, external = cp.Variable((nodes, nodes)), cp.Variable(nodes)
    errors = [cp.sum_squares(y - y @ influence.T - susceptibility @ cp.diag(external)) for y in reversed(periods)]
    cost = sum(forgetting**age * error for age, error in enumerate(errors)) / 2 + fit.penalty * cp.sum(
        cp.abs(influence)
    )
    best = cp.Problem(cp.Minimize(cost), [cp.diag(influence) == 0]).solve(cp.CLARABEL)
    influence.value, external.value = fit.influence, fit.external
    assert cost.value == pytest.approx(best, rel=1e-6)
    assert not fit.influence.diagonal().any()


@pytest.mark.parametrize("solver", SOLVERS[:3])
@pytest.mark.parametrize("forgetting", [1.0, 0.7])
def test_batch_solvers_reach_the_optimum(solver, forgetting):
    _, susceptibility, periods = planted(0, 4)
    fit = fit_sem(periods, susceptibility, penalty=3, forgetting=forgetting, solver=solver)
    assert fit.convergence.converged
    assert_optimal(fit, periods, susceptibility, forgetting)


@pytest.mark.parametrize("solver", SOLVERS[3:])
def test_one_step_solvers_reach_the_optimum_of_a_repeated_period(solver):
    _, susceptibility, [times] = planted(1, 1)
    tracker = SemTracker(0.5, penalty=4, solver=solver)
    fit = [tracker.update(times, susceptibility) for _ in range(600)][-1]
    assert_optimal(fit, [times, times], susceptibility, 1.0)  # the weights add up to 2


@pytest.mark.parametrize("seed", range(4))
def test_fewer_cascades_than_nodes_and_idle_columns(seed):
    _, susceptibility, [times] = planted(seed, 1, nodes=14, cascades=5)
    times[:, 0], times[:, 1], susceptibility[:, 2] = 0, times[:, 3], 0
    assert_optimal(fit_sem([times], susceptibility, penalty=0.05), [times], susceptibility, 1.0)


@pytest.mark.parametrize(("penalty", "within"), [(2.0, 1e-9), (None, 1e-3)])
def test_without_forgetting_the_tracker_is_the_batch_estimator(penalty, within):
    _, susceptibility, periods = planted(2, 8)
    tracker = SemTracker(1.0, penalty=penalty)
    tracked = [tracker.update(times, susceptibility) for times in periods][-1]
    batch = fit_sem(periods, susceptibility, penalty=penalty)
    np.testing.assert_allclose(tracked.influence, batch.influence, atol=within)
    np.testing.assert_allclose(tracked.external, batch.external, atol=within)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_the_chosen_penalty_finds_the_planted_graph_in_any_unit(scale):
    truth, susceptibility, periods = planted(3, 5, nodes=12, cascades=60, noise=0.05)
    fit = fit_sem([scale * times for times in periods], susceptibility)
    np.testing.assert_array_equal(np.abs(fit.influence) > 0.05, truth > 0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_saved_tracker_resumes_exactly_and_does_not_grow(solver, tmp_path):
    _, susceptibility, periods = planted(4, 6)
    tracker, sizes = SemTracker(0.9, solver=solver), set()
    for times in periods:
        tracker.save(tmp_path / "state")
        resumed, fit = (
            SemTracker.load(tmp_path / "state").update(times, susceptibility),
            tracker.update(times, susceptibility),
        )
        np.testing.assert_array_equal(resumed.influence, fit.influence)
        sizes.add((tmp_path / "state").stat().st_size)
    assert len(sizes) == 2  # before and after the first period


def test_a_jump_is_flagged_and_calls_for_forgetting():
    before, after = (planted(seed, 20, cascades=40) for seed in (5, 6))
    periods = [(times, susceptibility) for _, susceptibility, part in (before, after) for times in part]
    tracker = SemTracker(0.8)
    errors = np.array([(tracker.update(*period), tracker.prediction_error)[1] for period in periods])
    assert changes_in_errors(errors).tolist() == [20]
    assert changes_in_errors(errors[:20]).tolist() == []
    assert choose_forgetting(periods) < 0.9 <= choose_forgetting(periods[:20])


def test_running_out_of_iterations_warns():
    _, susceptibility, periods = planted(7, 2)
    with pytest.warns(ConvergenceWarning):
        assert not fit_sem(periods, susceptibility, solver="ista", max_iterations=2).convergence.converged


@pytest.mark.parametrize(
    ("times", "message"), [([[1, np.inf]], "large time"), ([[1, 2, 3]], "3 nodes"), ([1, 2], "shape")]
)
def test_a_bad_period_is_refused(times, message):
    tracker = SemTracker()
    tracker.update([[1, 2], [3, 1]])
    with pytest.raises(InputError, match=message):
        tracker.update(times)
