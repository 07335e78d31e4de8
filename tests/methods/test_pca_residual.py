import numpy as np
import pytest

from benchmarks.planted import plant, random_network
from netcartography.methods import PcaTest

ROUTING = random_network(10).matrix


@pytest.mark.parametrize("rate", [0.05, 0.005])
def test_gaussian_traffic_alarms_at_the_stated_rate(rate):
    data = plant(np.eye(20), 60_000, 3, 0).data
    data += 50 + np.random.default_rng(1).standard_normal(data.shape) * np.linspace(0.05, 0.15, 20)
    alarms = PcaTest.fit(data[:20_000], 3, rate).apply(data[20_000:]).alarms
    assert alarms.mean() == pytest.approx(rate, rel=0.25)


def test_the_flow_and_size_are_those_of_least_squares_on_the_measured_links():
    data = plant(ROUTING, 220, 3, 0.01, noise=0.1, missing=0.1).data
    test = PcaTest.fit(data[:200], 3)
    scores = test.apply(data[200:], ROUTING)
    for row, sample in enumerate(data[200:] - test.mean):
        seen = np.isfinite(sample)
        fits = [np.linalg.lstsq(np.c_[test.axes.T, path][seen], sample[seen]) for path in ROUTING.toarray().T]
        left = [fit[1][0] if fit[1].size else np.inf for fit in fits]
        assert left[scores.flow[row]] == pytest.approx(min(left))
        assert scores.size[row] == pytest.approx(fits[scores.flow[row]][0][-1])
        assert scores.energy[row] * (1 - scores.explained[row]) == pytest.approx(min(left))


def test_a_planted_flow_raises_an_alarm_and_is_named():
    data = plant(ROUTING, 400, 3, 0, noise=0.1).data
    data[350] -= 4 * ROUTING.toarray()[:, 17]
    data[360] = data[:, 5] = np.nan
    scores = PcaTest.from_state(PcaTest.fit(data[:300], false_alarm_rate=1e-6).state()).apply(data[300:], ROUTING)
    assert np.flatnonzero(scores.alarms).tolist() == [50]
    assert (scores.flow[50], scores.flow[60]) == (17, -1)
    assert scores.size[50] == pytest.approx(-4, abs=0.3)


def test_constant_links_raise_no_alarm():
    data = np.full((50, 4), 1e9 / 3)
    assert not PcaTest.fit(data).apply(data).alarms.any()


def test_too_little_data_gets_a_clear_error():
    with pytest.raises(ValueError, match="at least 5 samples"):
        PcaTest.fit(np.eye(4), components=3)
