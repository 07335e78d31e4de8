"""The survival model, against sums written out in full and planted graphs."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import gamma

from benchmarks.cascade_scenes import LAWS, Scene, edge_scores, edgeless_events, random_graph, steady_scene
from netcartography.errors import InputError
from netcartography.methods.cascades import (
    CascadeLog,
    DelayLaw,
    InfluenceFit,
    SurvivalTracker,
    fit_influence,
    log_likelihood,
    rates_by_period,
)
from netcartography.methods.cascades.contacts import find_contacts
from netcartography.methods.cascades.external import External
from netcartography.methods.cascades.log import offsets_of
from netcartography.methods.cascades.parents import EXTERNAL, sweep_parents
from netcartography.methods.cascades.priors import GammaPrior


def log_of(events, **options):
    return CascadeLog.from_events(events["cascade"], events["node"], events["time"], **options)


def all_pairs(nodes):
    target, source = np.transpose(list(permutations(range(nodes), 2))).copy()
    return source, target


def f1(fit, truth):
    return edge_scores(fit.source, fit.target, fit.rate, truth)["f1"]


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_that_of_the_hazards_written_out(seed):
    """With ties, a late node, susceptibilities, and a last cascade that the log's end cuts short."""
    random, nodes, cascades = np.random.default_rng(seed), 4, 24
    cells = [
        (c, n)
        for c, n in product(range(cascades), range(nodes))
        if (c >= 14 if n == 3 else n == c % 3 or random.random() < 0.5)
    ]
    cascade, node = np.transpose(cells)
    x = np.where(random.random((cascades, nodes)) < 0.3, random.uniform(0, 3, (cascades, nodes)), 1)
    stated = (*np.indices(x.shape).reshape(2, -1), x.ravel())
    log = CascadeLog.from_events(cascade, node, 5 * cascade + random.integers(0, 5, len(node)), susceptibility=stated)
    assert log.entry.tolist() == [0, 0, 0, 14]
    law, outside = (DelayLaw(np.array([0, 0.5, 2.5]), random.uniform(0.2, 2, 3)) for _ in range(2))
    (source, target), rates, (own, crowd) = (
        all_pairs(nodes),
        random.uniform(0, 0.3, (nodes, nodes)),
        random.uniform(0.01, 0.1, (2, nodes)),
    )
    external = External(own, np.ones(cascades), outside, GammaPrior(1, 1), GammaPrior(2, 1))
    fit = InfluenceFit(source, target, np.ones(12), rates[source, target], law, crowd, external, False)

    def height(law, delay):
        return law.heights[np.searchsorted(law.edges, delay, side="right") - 1] * (delay > 0)

    expected = 0.0
    for c in range(cascades):
        ages = dict(zip(log.node[log.cascade == c], log.age[log.cascade == c], strict=True))
        spent, adopted = np.zeros(2), []
        for i in np.flatnonzero(log.entry <= c):

            def hazard(t, i=i, c=c, ages=ages):
                inside = sum((rates[j, i] + crowd[i]) * height(law, t - age) for j, age in ages.items() if j != i)
                return np.array([inside, own[i] * x[c, i] * height(outside, t)])

            spent += sum(hazard(t) / 2 for t in np.arange(0.25, ages.get(i, log.watched[c]), 0.5))
            adopted += [hazard(ages[i])] if ages.get(i) else []

        def density(s, spent=spent, adopted=adopted):
            return np.prod([a + s * b for a, b in adopted]) * np.exp(-spent @ [1, s]) * 4 * s * np.exp(-2 * s)

        expected += np.log(quad(density, 0, 40, epsabs=0)[0])
    assert log_likelihood(fit, log) == pytest.approx(expected, rel=1e-6)


def test_the_sampler_gives_the_exact_posterior_of_two_rival_edges():
    times = np.array([[0, 1, 2], [0, 0.5, 1.5], [0, np.inf, 1], [np.inf, 0, np.inf], [1, 0, 3]])
    log = CascadeLog.from_events(*np.nonzero(np.isfinite(times)), times[np.isfinite(times)])
    law, prior, chance, outside = DelayLaw(np.zeros(1), np.ones(1)), GammaPrior(2, 0.5), 0.3, 0.1
    contacts = find_contacts(log, np.array([0, 1]), np.array([2, 2]), law, False)
    exposures = contacts.exposure[:, 0]
    assert exposures.tolist() == [6.5, 8]

    values = np.append(0, np.arange(0.0025, 4, 0.005))
    mass = np.append(1 - chance, chance * 0.005 * gamma.pdf(values[1:], 2, scale=0.25))
    a, b = np.meshgrid(values, values, indexing="ij")
    joint = np.outer(mass, mass) * (outside + a + b) ** 3 * (outside + a) * np.exp(-6.5 * a - 8 * b)

    unseen, sweeps, sums = chance * prior.chance_of_none(exposures), 100_000, tuple(map(np.zeros, (2, 1, 2, 2, 12)))
    sweep_parents(
        (*log.by_node, log.age),
        (contacts.offsets, contacts.pair, contacts.cause, contacts.bin, offsets_of(np.array([2, 2]), 3)),
        (law.heights, 2.0, prior.scale(exposures), unseen / (unseen + 1 - chance)),
        (np.outer([0, outside / 1e9], np.ones(12)), np.array([1, 1e9])),  # a prior this firm fixes the external rate
        np.full(12, EXTERNAL),
        sweeps,
        0,
        sums,
    )
    assert sums[2] / sweeps == pytest.approx([np.average(rate > 0, weights=joint) for rate in (a, b)], abs=0.015)
    assert sums[3] / sweeps == pytest.approx([np.average(rate, weights=joint) for rate in (a, b)], abs=0.01)


@pytest.mark.parametrize("law", LAWS)
def test_a_planted_graph_is_found_under_any_delay_law(law):
    random = np.random.default_rng(0)
    scene = steady_scene("random", 20, random, law=law, outsiders=0.3)
    assert f1(fit_influence(log_of(scene.events(50 * np.arange(300), random))).likely(), scene.pairs) > 0.93


def test_rates_are_those_of_exponential_delays():
    random = np.random.default_rng(1)
    scene = steady_scene("random", 10, random, law="exponential")
    fit = fit_influence(log_of(scene.events(50 * np.arange(2000), random))).likely()
    rates = np.zeros((10, 10))
    rates[fit.source, fit.target] = fit.rate
    np.testing.assert_allclose(rates[tuple(scene.pairs.T)], scene.strength(0) / 7, rtol=0.35)


@pytest.mark.parametrize(("swing", "most"), [(0.7, 0.7), (0, 1.1)])
def test_forgetting_follows_drifting_rates_and_leaves_steady_ones(swing, most):
    random = np.random.default_rng(6)
    pairs = random_graph("random", 12, random)
    scene = Scene(
        12, pairs, lambda start: 0.6 + 0.6 * swing * np.sin(start / 1500 + np.arange(len(pairs))), "exponential"
    )
    log = log_of(scene.events(np.linspace(0, 9990, 1500), random))
    fit, truth = fit_influence(log).likely(), np.zeros((10, 12, 12))
    truth[:, *pairs.T] = [scene.strength(500 + 1000 * period) / 7 for period in range(10)]
    truth = truth[:, fit.source, fit.target]
    tracked = rates_by_period(log, fit, 1000 * np.arange(1, 10)).rate
    assert np.abs(tracked - truth).mean() < most * np.abs(fit.rate - truth).mean()


def test_ties_carry_information():
    random = np.random.default_rng(2)
    scene = steady_scene("random", 30, random)
    log = log_of(scene.events(random.uniform(0, 1e4, 400), random).round())
    assert f1(fit_influence(log).likely(), scene.pairs) > 0.1 + f1(fit_influence(log, ties=False).likely(), scene.pairs)


@pytest.mark.parametrize(("kind", "decimals"), [("independent", 9), ("craze", 9), ("craze", 0), ("shock", 0)])
def test_no_graph_is_seen_where_there_is_none(kind, decimals):
    events = edgeless_events(kind, 25, 100, np.random.default_rng(3)).round(decimals)
    assert len(fit_influence(log_of(events)).likely().rate) <= 3


def test_external_rates_are_recovered_through_the_susceptibility():
    """Node 0 announces each cascade, and the others take it up from outside at rates from 0.01 to 0.1."""
    random, rates = np.random.default_rng(4), np.geomspace(0.01, 0.1, 12)
    susceptibility = random.choice([0.0001, 1, 4], (1200, 12))
    times = np.column_stack([np.zeros(1200), random.exponential(1 / (susceptibility * rates))])
    stated = (*(np.indices(susceptibility.shape).reshape(2, -1) + np.array([[0], [1]])), susceptibility.ravel())
    fit = fit_influence(CascadeLog.from_events(*np.nonzero(times < 10), times[times < 10], susceptibility=stated))
    assert not len(fit.likely().rate)
    np.testing.assert_allclose(fit.external.rates[1:], rates, rtol=0.25)


@pytest.fixture(scope="module")
def jump():
    """Half of the edges end at time 4,000, and the other half begin."""
    random = np.random.default_rng(5)
    pairs = random_graph("random", 16, random)
    late = np.arange(len(pairs)) % 2 == 1
    scene = Scene(16, pairs, lambda start: 0.6 * (late == (start >= 4000)))
    return scene.events(np.sort(random.uniform(0, 7980, 900)), random), pairs[~late], pairs[late]


def in_period(history, period):
    return replace(history.fit, confidence=history.rate[period]).likely(1e-12)


def test_a_jump_is_dated_and_nothing_is_blurred_across_it(jump):
    events, early, late = jump
    log = log_of(events)
    history = rates_by_period(log, fit_influence(log).likely(), 1000 * np.arange(1, 8))
    assert history.changes.tolist() == [4]
    assert min(f1(in_period(history, 3), early), f1(in_period(history, 4), late)) > 0.94
    explained = history.transmissions.sum() + history.external_adoptions.sum() + history.crowd_adoptions.sum()
    assert explained == pytest.approx((~log.seed).sum())


def test_the_tracker_forgets_and_resumes_exactly(jump, tmp_path):
    events, _, late = jump
    tracker, sizes = SurvivalTracker(0.5, memory=2), []
    for until in (2000, 4000, 6000, 8000):
        tracker.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
        part = events[events["time"].between(until - 2000, until)]
        history = tracker.update(part["cascade"], part["node"], part["time"], until)
    resumed = SurvivalTracker.load(tmp_path / "state").update(part["cascade"], part["node"], part["time"], until)
    np.testing.assert_array_equal(resumed.rate, history.rate)
    assert f1(history.fit, late) > 0.94
    assert sizes[3] < 1.2 * sizes[2]
    with pytest.raises(InputError, match="in order"):
        tracker.update([0], [0], [10.0], 9000)
    assert [tracker.update([], [], [], until) is None for until in (9000, 10_000)] == [False, True]
