from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netcartography as nc
from benchmarks.data import measured_backbone
from benchmarks.simulation import statistics
from netcartography.simulation.abilene import abilene

CALM = {"incidents_per_day": 0, "failures_per_day": 0, "misreads_per_day": 0, "lost_polls": 0, "noise": 0}
UNLIMITED = nc.Topology.from_links((link.source, link.target, link.weight) for link in abilene().links)


def only(topology=UNLIMITED, **options):
    return nc.simulate(topology, **CALM | options)


def during(table, events):
    return np.any([(table.index >= event.start) & (table.index <= event.end) for event in events], axis=0)


def test_a_calm_week_is_its_flows_routed():
    calm, routing = only(), nc.build_routing(UNLIMITED)
    assert calm.planted.empty
    assert tuple(calm.flows) == routing.flows
    assert calm.loads.shape == (2016, 50)
    np.testing.assert_allclose(calm.loads, calm.flows.to_numpy(float) @ routing.matrix.toarray().T, rtol=1e-12)


def test_a_seed_fixes_the_result():
    first, again, other = (nc.simulate(UNLIMITED, days=1, seed=seed) for seed in (1, 1, 2))
    assert first.loads.equals(again.loads)
    assert first.planted.equals(again.planted)
    assert not first.loads.equals(other.loads)


def test_planted_changes_are_exactly_what_sets_the_flows_apart_from_a_calm_week():
    eventful = only(incidents_per_day=8)
    change = eventful.flows.astype(float) - only().flows
    assert len(eventful.planted) == 56
    assert set(np.sign(eventful.planted.peak_bps)) == {-1, 1}
    for event in eventful.planted.itertuples():
        cells = slice(event.start, event.end), f"{event.source}->{event.target}"
        assert change.loc[cells].all()
        assert max(change.loc[cells], key=abs) == pytest.approx(event.peak_bps, rel=1e-4)
        change.loc[cells] = 0
    assert not change.any(axis=None)


def test_a_failure_empties_both_directions_and_the_traffic_goes_round():
    failing, calm = only(failures_per_day=1), only()
    assert failing.planted.kind.tolist() == ["link_down"] * 7
    for event in failing.planted.itertuples():
        circuit = [f"{event.source}->{event.target}", f"{event.target}->{event.source}"]
        assert not failing.loads.loc[event.start : event.end, circuit].any(axis=None)
        assert -event.peak_bps == calm.loads.loc[event.start : event.end, circuit].max(axis=None)
    changed = (failing.loads != calm.loads).any(axis=1)
    assert (changed == during(calm.loads, failing.planted.itertuples())).all()
    assert failing.flows.equals(calm.flows)


def test_a_flow_that_is_cut_off_carries_nothing():
    cut = only(nc.Topology.from_links([("A", "B")]), days=1, failures_per_day=1)
    assert ((cut.flows == 0).all(axis=1) == during(cut.flows, cut.planted.itertuples())).all()


def test_misreads_change_only_their_readings():
    misread = only(misreads_per_day=3)
    error = misread.loads - misread.true_loads
    assert len(misread.planted) == 21
    for event in misread.planted.itertuples():
        assert max(error.loc[event.start : event.end, event.counter], key=abs) == pytest.approx(event.peak_bps)
        error.loc[event.start : event.end, event.counter] = 0
    assert not error.any(axis=None)


def test_noise_and_lost_polls_have_the_sizes_asked_for():
    polled = only(noise=0.02, lost_polls=0.05)
    lost = polled.loads.isna()
    assert np.nanstd(polled.loads / polled.true_loads) == pytest.approx(0.02, rel=0.03)
    assert lost.mean(axis=None) == pytest.approx(0.05, rel=0.05)
    at_denver = lost.filter(regex="^Denver")
    assert at_denver.all(axis=1).sum() > 5
    in_runs = (lost & lost.shift(fill_value=False)).sum(axis=None) / lost.sum(axis=None)
    assert 0.4 < in_runs < 0.75


def test_the_day_follows_the_sun_and_weekends_are_quieter():
    islands = nc.Topology.from_links([("A", "B"), ("C", "D")])
    places = {"A": (0, 50), "B": (1, 50), "C": (120, 30), "D": (121, 30)}
    flows = np.log(only(replace(islands, coordinates=places), days=140, step="1h").flows)
    phases = np.angle(np.fft.rfft(flows[["A->B", "C->D"]], axis=0)[140])
    assert (phases[1] - phases[0]) % (2 * np.pi) * 24 / (2 * np.pi) == pytest.approx(8, abs=3)
    assert (
        flows[flows.index.day_of_week >= 5].mean(axis=None) < flows[flows.index.day_of_week < 5].mean(axis=None) - 0.1
    )


links = st.tuples(
    st.sampled_from("ABCDE"), st.sampled_from("ABCDE"), st.integers(1, 3), st.sampled_from([np.nan, 1e6, 1e9, 1e11])
).filter(lambda link: link[0] != link[1])


@given(st.lists(links, min_size=1, max_size=8), st.integers(0, 99), st.sampled_from(["5min", "1h", "12h"]))
def test_any_network_stays_within_capacity_and_conserves_traffic(links, seed, step):
    topology = nc.Topology.from_links(links)
    result = nc.simulate(topology, days=1, seed=seed, step=step, incidents_per_day=2, failures_per_day=2)
    loads = result.true_loads.to_numpy()
    on_links, entering, leaving = np.split(loads, [len(topology.links), -len(topology.nodes)], axis=1)
    assert (loads >= 0).all()
    assert not (on_links > [link.capacity_bps for link in topology.links]).any()
    tails, heads = np.eye(len(topology.nodes))[topology.ends.T]
    np.testing.assert_allclose(entering + on_links @ heads, leaving + on_links @ tails, rtol=1e-9)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"days": 0}, "under two samples"),
        ({"days": np.nan}, "under two samples"),
        ({"days": 1e9}, "over the limit"),
        ({"step": "often"}, "Cannot read"),
        ({"step": "300"}, "Give it a unit"),
        ({"start": "soon"}, "Cannot read"),
        ({"seed": -1}, "seed"),
        ({"noise": -1}, "noise"),
        ({"lost_polls": 5}, "lost polls"),
        ({"failures_per_day": -1}, "rate of failures"),
    ],
)
def test_bad_options_are_refused(option, cause):
    with pytest.raises(nc.InputError, match=cause):
        nc.simulate(UNLIMITED, **option)


@pytest.mark.parametrize("name", ["abilene", "geant"])
def test_statistics_are_near_those_of_measured_traffic(public_data, name):
    measured = measured_backbone(name).first_days(7)
    step = measured.flows.index[1] - measured.flows.index[0]
    simulated = pd.DataFrame(
        statistics(measured.topology, only(measured.topology, step=step, seed=seed).flows) for seed in range(3)
    )
    ratios = simulated.median() / pd.Series(statistics(measured.topology, measured.flows))
    assert ratios.between(0.5, 2).all(), ratios
