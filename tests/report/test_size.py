import base64
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import netcartography as nc
from netcartography.report.packing import pack_series, peak_rows, pool_width
from netcartography.report.series_data import MOST_LOAD_CELLS, load_data

tables = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(0, 1e12) | st.just(np.nan))


def unpack(series):
    peaks, codes = (
        np.frombuffer(base64.b64decode(series[key]["bytes"]), series[key]["dtype"]) for key in ("peaks", "codes")
    )
    codes = codes.reshape(len(peaks), -1).T
    return np.where(codes == series["gap"], np.nan, (codes / (series["gap"] - 1)) ** 2 * peaks)


@given(tables, st.sampled_from([("u1", 1 / 250), ("u2", 1 / 60_000)]))
def test_packing_keeps_gaps_and_values(table, coding):
    dtype, precision = coding
    unpacked = unpack(pack_series(table, dtype))
    assert (np.isnan(unpacked) == np.isnan(table)).all()
    assert not (abs(unpacked - table) > precision * np.fmax.reduce(table) + 1e-30).any()


@given(tables, st.integers(1, 5))
def test_pooling_keeps_each_maximum(table, width):
    expected = pd.DataFrame(table).groupby(np.arange(len(table)) // width).max()
    np.testing.assert_array_equal(np.take_along_axis(table, peak_rows(table, width), axis=0), expected)


@given(st.integers(2, 10**6), st.integers(0, 5000), st.sampled_from([1, 11.5, 60, 300, 86_400]))
def test_frames_fit_and_are_not_needlessly_pooled(samples, most, step_s):
    width = pool_width(samples, most, step_s)
    assert samples / width <= max(most, 1)
    assert (width == 1) == (samples <= most)


def ring(routers):
    return nc.Topology.from_links((f"r{n}", f"r{(n + hop) % routers}") for n in range(routers) for hop in (1, 7))


def test_a_week_of_500_counters_fits_in_15_mb_at_its_least_compressible(calm, scene):
    week = calm(ring(84), pd.date_range("2025-03-03", periods=2016, freq="5min", tz="UTC"))
    random = np.random.default_rng(0)
    assert len(week.observations.counters) == 504

    def noise(table):
        return table * random.random(table.shape, np.float32)

    loads, measured = noise(week.filled.loads), noise(week.filled.loads) > week.filled.loads / 2
    low, high = (loads.where(measured, loads + sign * noise(loads)) for sign in (-1, 1))
    flows = noise(week.demands.demands)
    time, counters = week.observations.time, week.observations.counters
    many = [
        replace(scene.detection.found[0], start=time[n], end=time[n + 49], source="r1", target=f"r{n % 80 + 2}",
                evidence=counters[n % 400 :][:20], alternatives=week.observations.routing.flows[n:][:20])
        for n in range(600)
    ]  # fmt: skip
    observations = replace(week.observations, values=loads.where(measured).to_numpy())
    html = replace(
        week,
        observations=observations,
        filled=replace(week.filled, loads=loads, low=low, high=high, measured=measured),
        demands=replace(week.demands, demands=flows, low=flows - noise(flows), high=flows + noise(flows)),
        detection=replace(week.detection, found=tuple(many), observations=observations),
    ).html()
    assert len(html.encode()) < 15e6
    assert "has 100 more" in html


def test_a_long_history_is_pooled_and_keeps_a_single_spike(calm):
    months = calm(ring(15), pd.date_range("2025-03-03", periods=30_000, freq="5min", tz="UTC"))
    months.filled.loads.iloc[12_345, 3] = 7e10
    data = load_data(months.filled, months.observations.table(months.faults.misread), 300)
    values = unpack(data["values"])
    assert values.size <= MOST_LOAD_CELLS
    assert values[12_345 // data["width"], 3] == pytest.approx(7e10)


def test_the_same_results_give_the_same_page(scene):
    assert scene.html() == scene.html()
