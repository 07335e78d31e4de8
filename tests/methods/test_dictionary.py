from dataclasses import replace
from itertools import islice

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.planted import random_network, relative_error
from netcartography.methods import (
    LinkDictionary,
    OnlineDictionary,
    complete_with_dictionary,
    complete_with_entropy,
    complete_with_wavelets,
    learn_dictionary,
)
from netcartography.methods.dictionary.training import CodeSums, Regime, descend
from netcartography.methods.link_graph import link_laplacian

pytestmark = pytest.mark.filterwarnings("error::netcartography.errors.ConvergenceWarning")

NETWORK = random_network(6)
ROUTING, REROUTED = NETWORK.matrix, NETWORK.without(NETWORK.topology.circuits[0]).matrix
LINKS = ROUTING.shape[0]
SETTINGS = {"atoms": 6, "sparse_weight": 0.03, "smoothness_weight": 1e-3, "tolerance": 1e-3}


def traffic(samples, missing, seed=0):
    """Each sample mixes a few of six patterns of flows. Returns it whole, and with gaps."""
    random = np.random.default_rng(seed)
    patterns = random.lognormal(size=(6, ROUTING.shape[1])) @ ROUTING.T
    loads = (0.05 + random.random((samples, 6)) * (random.random((samples, 6)) < 0.4)) @ patterns
    return loads, np.where(random.random(loads.shape) < missing, np.nan, loads)


def cost(model, data, codes, atoms, laplacians):
    """The paper's objective, for CVXPY."""
    estimate = codes @ atoms
    misfit = cp.sum_squares(cp.multiply(np.isfinite(data), np.nan_to_num(data) / model.scale - estimate))
    roughness = sum(cp.quad_form(estimate[t], cp.psd_wrap(laplacian)) for t, laplacian in enumerate(laplacians))
    return misfit + model.sparse_weight * cp.sum(cp.abs(codes)) + model.smoothness_weight * roughness


def test_the_laplacians_measure_what_the_paper_says():
    shared, loads = (ROUTING @ ROUTING.T).toarray(), np.random.default_rng(0).random(LINKS)
    np.fill_diagonal(shared, 0)
    root = np.sqrt(shared.sum(axis=1)).clip(min=1e-9)
    for kind, values in (("plain", loads), ("normalised", loads / root)):
        expected = (shared * np.subtract.outer(values, values) ** 2).sum() / 2
        assert loads @ link_laplacian(ROUTING, LINKS, kind) @ loads == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["plain", "normalised"])
@pytest.mark.parametrize("missing", [0, 0.2, 0.8])
def test_codes_reach_cvxpys_objective(kind, missing):
    model = learn_dictionary(traffic(60, 0.1)[1], ROUTING, laplacian=kind, **SETTINGS | {"atoms": 40}).model
    data = traffic(4, missing, seed=1)[1]
    objective = cost(model, data, cp.Variable((4, 40)), model.atoms, [link_laplacian(ROUTING, LINKS, kind)] * 4)
    optimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    assert model.objective(data, model.encode(data)) == pytest.approx(optimum, rel=1e-6)


def test_training_with_gaps_and_two_routings_ends_where_cvxpy_can_improve_neither_half():
    data, index = traffic(14, 0.25)[1], np.arange(14) % 2
    data[:, 3] = np.nan
    settings = {"atoms": 3, "sparse_weight": 0.3, "smoothness_weight": 0.02, "tolerance": 1e-11, "max_iterations": 5000}
    fit = learn_dictionary(data, [ROUTING, REROUTED], routing_index=index, **settings)
    laplacians = [link_laplacian((ROUTING, REROUTED)[number], LINKS) for number in index]
    atoms = cp.Variable(fit.model.atoms.shape)
    over_atoms = cp.Problem(
        cp.Minimize(cost(fit.model, data, fit.codes, atoms, laplacians)), [cp.norm(atoms, axis=1) <= 1]
    )
    over_codes = cp.Problem(cp.Minimize(cost(fit.model, data, cp.Variable((14, 3)), fit.model.atoms, laplacians)))
    assert np.linalg.norm(fit.model.atoms, axis=1).max() <= 1 + 1e-12
    assert fit.objective == pytest.approx(over_atoms.solve(cp.CLARABEL), rel=1e-6)
    assert fit.objective == pytest.approx(over_codes.solve(cp.CLARABEL), rel=1e-6)


def test_the_objective_never_rises():
    data = traffic(80, 0.3)[1]
    model = learn_dictionary(data, ROUTING, **SETTINGS).model
    start = replace(model, atoms=np.random.default_rng(0).random(model.atoms.shape) / LINKS)
    fits = islice(descend(start, data, [Regime(np.ones(80, bool), model.laplacian)], 0), 200)
    objectives = np.array([fit.objective for fit in fits])
    assert (np.diff(objectives) <= 1e-12 * objectives[0]).all() and objectives[-1] < objectives[0] / 10


def test_planted_atoms_are_recovered_from_incomplete_data():
    random = np.random.default_rng(0)
    atoms = random.standard_normal((12, 20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    data = (random.standard_normal((800, 12)) * (random.random((800, 12)) < 0.15)) @ atoms
    data[random.random(data.shape) < 0.15] = np.nan
    learned = learn_dictionary(data, atoms=16, sparse_weight=1.0).model.atoms
    assert np.abs(atoms @ learned.T).max(axis=1).min() > 0.98


@pytest.mark.parametrize("routing", [ROUTING, None])
def test_cross_validated_completion_keeps_measurements_and_fills_the_rest(routing):
    loads, data = traffic(150, 0.4)
    completed, hidden = complete_with_dictionary(data, routing), np.isnan(data)
    np.testing.assert_array_equal(completed[~hidden], loads[~hidden])
    assert relative_error(completed[hidden], loads[hidden]) < 0.03


def test_a_link_never_measured_needs_the_routing_and_an_empty_sample_is_interpolated():
    loads, data = traffic(100, 0.1)
    data[:, -1] = data[50] = np.nan
    completed = learn_dictionary(data, ROUTING, **SETTINGS).model.complete(data)
    shared = (ROUTING @ ROUTING.T).toarray()[-1, :-1]
    np.testing.assert_allclose(completed[:50, -1], loads[:50, :-1] @ shared / shared.sum(), rtol=0.1)
    np.testing.assert_allclose(completed[50], (completed[49] + completed[51]) / 2)
    assert np.isnan(learn_dictionary(data, None, **SETTINGS).model.complete(data)[:, -1]).all()


@pytest.mark.parametrize(
    "complete",
    [
        lambda data: learn_dictionary(data, ROUTING, **SETTINGS).model.complete(data),
        lambda data: complete_with_wavelets(data, ROUTING),
        lambda data: complete_with_entropy(data, ROUTING, NETWORK.pairs),
    ],
)
def test_a_wild_value_is_kept_and_spoils_no_other_sample(complete):
    data = traffic(60, 0.2)[1]
    wild = data.copy()
    wild[0, 0], data[0, 0] = 1e9, np.nan
    completed = complete(wild)
    assert completed[0, 0] == 1e9
    np.testing.assert_allclose(completed[1:], complete(data)[1:])


def test_an_idle_network_is_filled_with_zeros():
    assert not complete_with_dictionary(0 * traffic(20, 0.2)[1], ROUTING).any()


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_does_not_matter(unit):
    data = traffic(60, 0.2)[1]
    plain, scaled = (learn_dictionary(data * u, ROUTING, **SETTINGS).model.complete(data * u) for u in (1, unit))
    np.testing.assert_allclose(scaled / unit, plain, rtol=1e-6)


def test_a_saved_model_completes_new_data(tmp_path):
    loads, data = traffic(200, 0.2)
    model = learn_dictionary(data[:150], ROUTING, laplacian="normalised", **SETTINGS).model
    model.save(tmp_path / "model.npz")
    loaded = LinkDictionary.load(tmp_path / "model.npz")
    assert relative_error(loaded.complete(data[150:]), loads[150:]) < 0.02
    np.testing.assert_array_equal(*(each.with_routing(REROUTED).complete(data[150:]) for each in (model, loaded)))


def test_online_learning_follows_new_patterns_and_resumes_identically(tmp_path):
    warm_up, (loads, data) = traffic(60, 0.2)[1], traffic(900, 0.2, seed=1)
    model = learn_dictionary(warm_up, ROUTING, **SETTINGS | {"atoms": 8, "sparse_weight": 0.1}).model
    online = OnlineDictionary.start(model, warm_up, forgetting=0.98)
    online.update(data[:10], REROUTED)
    online.update(np.zeros((80_000, LINKS)))
    for sample in data[10:850]:
        online.update(sample)
    online.save(tmp_path / "online.npz")
    resumed = OnlineDictionary.load(tmp_path / "online.npz")
    completed = [online.update(sample, ROUTING) for sample in data[850:]]
    np.testing.assert_array_equal(completed, [resumed.update(sample, ROUTING) for sample in data[850:]])
    assert relative_error(completed, loads[850:]) < relative_error(model.complete(data[850:]), loads[850:]) / 5


def test_routings_that_have_faded_are_dropped_from_the_sums():
    data = traffic(30, 0.2)[1]
    fit, sums = learn_dictionary(data, ROUTING, **SETTINGS), CodeSums.empty(6, LINKS)
    sums.add(fit.model, data, fit.codes)
    for _ in range(10):
        sums.add(fit.model.with_routing(REROUTED), data, fit.codes)
        sums.forget(0.01)
    assert len(sums.laplacians) == len(sums.products) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"atoms": 0}, "atoms"),
        ({"smoothness_weight": -1}, "smoothness_weight"),
        ({"laplacian": "signless"}, "laplacian"),
        ({"routing": [ROUTING, REROUTED]}, "routing_index"),
        ({"routing": -ROUTING}, "negative"),
        ({"routing": [ROUTING], "routing_index": [0, 1, 0]}, "routing_index"),
    ],
)
def test_bad_arguments_get_a_clear_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        learn_dictionary(traffic(3, 0)[1], **{"routing": ROUTING} | arguments)
