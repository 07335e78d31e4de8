import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import netcartography as nc

START = 1_709_251_200
NAN = np.nan


def read(counts, step=300, seconds=None, capacity=NAN):
    seconds = step * np.arange(len(counts)) if seconds is None else np.array(seconds)
    cells = ["" if count is None else str(int(count)) for count in counts]
    topology = nc.Topology.from_links([("A", "B", 1, capacity)])
    loads = nc.read_loads(pd.DataFrame({"time": START + seconds, "A->B": cells}), topology, counters=True)
    return loads["A->B"].to_numpy(), {run.reason for run in loads.attrs["dropped"]}, loads


def totals(rates, first=9e12, step=300):
    return [int(first), *(int(first) + np.cumsum(np.array(rates, float) * step / 8).astype(np.int64))]


@pytest.mark.parametrize(
    ("counts", "rates", "reasons"),
    [
        ([9e12, 1e6], [NAN], {"reset"}),
        ([9e12, 0, 9.075e12], [1e9, 1e9], {"false_zero"}),
        ([9e12, 0, 3.75e10, 7.5e10], [NAN, 1e9, 1e9], {"reset"}),
        ([2**53 - 10**10, 2.75e10], [1e9], set()),
        ([2**64 - 10**10, 2.75e10], [1e9], set()),
        ([1e9, 0, 3.75e10, 7.5e10], [NAN, 1e9, 1e9], {"reset"}),
        ([9e12, 9.0375e12, 17, 9.1125e12, 9.15e12], [1e9] * 4, {"false_reading"}),
        ([9e12, 9.0375e12, 8e15, 9.1125e12, 9.15e12], [1e9] * 4, {"false_reading"}),
        ([0, 9e12, 9.0375e12], [NAN, 1e9], {"jump"}),
        ([9e12, None, 9.075e12, 9.1125e12], [1e9] * 3, set()),
        ([9e12, -1, 9.075e12, 9.1125e12], [1e9] * 3, {"bad_reading"}),
        ([9e12, 9.0375e12, *[None] * 4, 9.225e12, 9.2625e12, 9.3e12], [1e9, *[NAN] * 5, 1e9, 1e9], {"long_gap"}),
        (totals([1e9, 1e9, 0, 2e9, 1e9]), [1e9] * 5, {"cached"}),
        (totals([1e9, *[0] * 7, 8e9, 1e9]), [1e9, *[NAN] * 8, 1e9], {"stalled"}),
        ([5e7, 5.1e7, 5.2e7, 1e5, 1.1e6], [8e6 / 300, 8e6 / 300, NAN, 8e6 / 300], {"reset"}),
    ],
)
def test_faulty_readings(counts, rates, reasons):
    found, why, _ = read(counts)
    assert_allclose(found, rates)
    assert why == reasons


@pytest.mark.parametrize(
    "rates", [[1e9, 1e9, 0, 1e9, 1e9], [1e9, 1e9, 1e12, 1e9], [1e9, 2e8, *[0] * 12, 1e9, 1e9], [0] * 5]
)
def test_real_silences_and_surges_are_kept(rates):
    found, why, _ = read(totals(rates))
    assert_allclose(found, rates)
    assert not why


@pytest.mark.parametrize("capacity", [1e7, NAN])
def test_32_bit_wrap(capacity):
    assert_allclose(read([4294000000, 2782704], capacity=capacity)[0], [1e5])


@pytest.mark.parametrize("capacity", [1e10, NAN])
def test_32_bit_counter_that_can_wrap_twice_is_refused(capacity):
    rates = np.random.default_rng(0).uniform(8e8, 12e8, 40)
    found, _, loads = read([count % 2**32 for count in totals(rates)], capacity=capacity)
    assert np.isnan(found).all()
    [finding] = loads.attrs["findings"]
    assert (finding.severity, finding.subject) == ("error", "A->B")
    assert "wrap twice" in finding.message
    with pytest.raises(nc.InputError, match="wrap twice"):
        nc.fill(loads)


def test_lost_poll_of_a_32_bit_counter_may_hide_a_wrap():
    counts = [count % 2**32 for count in totals([7e7] * 8)]
    counts[4] = None
    found, why, _ = read(counts, capacity=1e8)
    assert_allclose(found, [7e7] * 3 + [NAN] * 2 + [7e7] * 3)
    assert why == {"wrap_ambiguous"}


@pytest.mark.parametrize(("leap", "capacity"), [(1e12, 1e10), (1e15, NAN)])
def test_a_count_that_leaps_for_good_is_a_gap(leap, capacity):
    found, why, _ = read(totals([1e9, 1e9, leap, 1e9, 1e9]), capacity=capacity)
    assert_allclose(found, [1e9, 1e9, NAN, 1e9, 1e9])
    assert why == {"jump"}


def test_a_wrong_capacity_drops_nothing():
    assert_allclose(read(totals([1e9, 1e9, 2e10, 1e9]), capacity=1e4)[0], [1e9, 1e9, 2e10, 1e9])


def test_large_counts_and_uneven_polls():
    seconds = [0, 30, 65, 90]
    found, _, loads = read([95 * 10**15 + 1 + second * 19 * 10**9 // 8 for second in seconds], seconds=seconds)
    assert_allclose(found, [19e9] * 3, rtol=1e-13)
    assert loads.index[0].timestamp() == START


def test_cached_agent():
    assert_allclose(read([0, 0, 1.5e10, 1.5e10, 3e10], step=60)[0], [1e9] * 4)


@pytest.mark.parametrize("refresh", [45, 60, 90, 120])
def test_cache_that_beats_against_the_polls(refresh):
    seconds = 30 * np.arange(200)
    found = read(10**13 + seconds // refresh * refresh * 10**9 // 8, seconds=seconds)[0]
    assert_allclose(found[5:-5], 1e9)


def test_rates_given_as_counters_are_refused():
    found, why, _ = read(np.random.default_rng(0).uniform(4e9, 6e9, 50))
    assert np.isnan(found).all()
    assert "not_cumulative" in why


@given(st.integers(0, 999), st.sampled_from([(2**32, 1e7), (2**53, 1e12), (2**64, 1e11)]), st.integers(0, 299))
def test_wraps_jitter_and_skew_leave_the_traffic_as_it_was(seed, kind, skew):
    (modulus, level), rng = kind, np.random.default_rng(seed)

    def octets(second):
        return level / 8 * (second + 3000 * np.sin(second / 10_000))

    seconds = 300 * np.arange(60) + skew + rng.integers(-20, 20, 60)
    first = modulus - int(octets(rng.integers(1000, 15_000)))
    found, why, loads = read([(first + int(octets(second))) % modulus for second in seconds], seconds=seconds)
    starts = loads.index.as_unit("s").asi8 - START
    assert not why
    assert_allclose(found[1:-1], ((octets(starts + 300) - octets(starts)) * 8 / 300)[1:-1], rtol=0.005)


@given(st.lists(st.sampled_from(["fine"] * 5 + ["reboot", "zero", "lost"]), min_size=3, max_size=30))
def test_no_mix_of_faults_makes_a_spike(events):
    counts, count = [], 9 * 10**12
    for event in ["fine"] * 3 + [each for fault in events for each in (fault, "fine", "fine", "fine")]:
        count = 10**9 if event == "reboot" else count + 375 * 10**8
        counts.append({"zero": 0, "lost": None}.get(event, count))
    found = read(counts)[0]
    assert_allclose(found[~np.isnan(found)], 1e9)
    assert np.isnan(found).sum() == events.count("reboot")
