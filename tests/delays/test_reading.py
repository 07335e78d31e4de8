import json

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from tests.io.exports import load_history, serving

TOPOLOGY = nc.Topology.from_links([("NA", "007"), ("007", "=1+1")])
START = 1_735_689_600


@pytest.fixture
def read(tmp_path):
    def read_text(text, topology=None, **options):
        (tmp_path / "probes.csv").write_text(text, encoding="utf-8")
        return nc.read_probes(tmp_path / "probes.csv", topology, **options)

    return read_text


def table(header, *cells):
    rows = [f"2025-01-01T00:{minute:02}:00Z,NA,007,{cell}" for minute, cell in enumerate(cells)]
    return "\n".join([f"time,source,target,{header}", *rows])


@pytest.mark.parametrize(
    ("header", "cells", "round_trip"),
    [
        ("delay_ms", ["0.95", "12.5"], False),
        ("RTT (s)", ["0.00095", "0.0125"], True),
        ("latency_us", ["950", "12500"], False),
        ("delay", ["950 µs", "12.5 ms"], False),
        ("delay_ms", ["0.95ms", "12.5"], False),
        ("delay,unit", ["950,us", "12500,us"], False),
    ],
)
def test_delays_become_milliseconds(read, header, cells, round_trip):
    probes = read(table(header, *cells), TOPOLOGY)
    assert probes.delay_ms.tolist() == pytest.approx([0.95, 12.5])
    assert (probes.source[0], probes.target[0], probes.attrs["round_trip"]) == ("NA", "007", round_trip)


@pytest.mark.parametrize(
    ("header", "cells", "line"),
    [
        ("delay_ms", ["12", "0.013 s"], 3),
        ("delay", ["12 ms", "13"], 3),
        ("delay,unit", ["12,ms", "0.013,s"], 3),
        ("delay_ms", ["12", "13", "12.5", "0.012", "14"], 5),
        ("delay_ms", ["12", "13", "12.5", "14", "12200", "13100", "12400"], 6),
        ("delay_ms", ["0.012", "0.013", "12.5", "12", "14"], 2),
    ],
)
def test_mixed_units_are_refused_at_their_line(read, header, cells, line):
    with pytest.raises(nc.InputError, match=rf"probes.csv: line {line}\b.*mix units"):
        read(table(header, *cells))


def test_a_sender_that_writes_seconds_is_refused(read):
    rows = [f"2025-01-01T00:00Z,{a},{b},{0.02 if a == 'C' else 21}" for a in "ABCD" for b in "ABCD" if a != b]
    with pytest.raises(nc.InputError, match=r"mix units: 0.02 from 'C'"):
        read("\n".join(["time,source,target,delay_ms", *rows]))


def test_timeouts_and_spikes_are_no_mixture_of_units(read):
    assert len(read(table("delay_ms", 5, 5.1, 5000, 4.9, 5000, 5, 5000, 5.2, 1800))) == 9
    assert len(read(table("delay_ms", 5, 5000, 5000))) == 3
    heavy = np.random.default_rng(0).lognormal(3, 3, 59).clip(max=1e5).round(3)
    assert len(read(table("delay_ms", *heavy))) == 59


def test_an_unknown_router_is_refused_or_left_out(read):
    text = table("delay_ms", 5) + "\n2025-01-01T00:05Z,NA,0007,6"
    with pytest.raises(nc.InputError, match=r"line 3: '0007' is not a router of the topology. Did you mean '007'"):
        read(text, TOPOLOGY)
    assert read(text, TOPOLOGY, skip_unknown=True).delay_ms.tolist() == [5]


@pytest.mark.parametrize("cell", ["", "0", "-1", "timeout", "*"])
def test_the_usual_marks_of_a_loss_are_losses(read, cell):
    assert read(table("delay_ms", 5, cell, 6)).delay_ms.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("header", "flags"), [("lost", "010"), ("success", ["true", "false", "true"]), ("loss", ["33%", "100%", "0%"])]
)
def test_three_pings_of_which_one_is_lost_are_their_median_and_one_loss(read, header, flags):
    rows = [f"2025-01-01T00:00Z,A,B,{ping},{flag}" for ping, flag in zip((20, 9000, 22), flags, strict=True)]
    result = nc.map_delays(read("\n".join([f"time,source,target,rtt_ms,{header}", *rows])))
    assert (result.delays.delay_ms.tolist(), result.summary()["probes_lost"]) == ([21], 1)


def ping(probe, target, second, *replies):
    answered = [reply for reply in replies if reply]
    return {
        "fw": 5020, "af": 4, "type": "ping", "prb_id": probe, "from": f"192.0.2.{probe}", "timestamp": START + second,
        "dst_name": f"anchor{target}.example", "dst_addr": f"192.0.2.{target}", "avg": np.mean(answered or -1),
        "result": [{"rtt": reply} if reply else {"x": "*"} for reply in replies],
    }  # fmt: skip


PINGS = [
    ping(1, 2, 5, 20, 0, 22), ping(2, 1, 100, 0, 0, 0), ping(1, 9, 17, 7, 7, 90), {"type": "dns", "prb_id": 1},
    ping(1, 2, 245, 23, 23, 23), ping(2, 1, 341, 24, 24, 24), ping(1, 9, 256, 8, 8, 8),
]  # fmt: skip


@pytest.mark.parametrize("text", [json.dumps(PINGS), json.dumps(PINGS, indent=2), "\n".join(map(json.dumps, PINGS))])
def test_atlas_results_are_round_trips_gathered_at_their_interval(read, text):
    result = nc.map_delays(read(text))
    measured = result.delays[result.delays.measured]
    assert list(zip(measured.source, measured.target, measured.delay_ms, strict=True)) == [
        ("1", "2", 21), ("1", "anchor9.example", 7), ("1", "2", 23), ("1", "anchor9.example", 8), ("2", "1", 24),
    ]  # fmt: skip
    assert result.summary().items() >= {"round_trip": True, "probes_lost": 1, "probe_times": 2}.items()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(PINGS)[:-1], "cut off"),
        (json.dumps(PINGS)[:-30], "line 1: the JSON is broken"),
        ('{"error": {"status": 404}}', "no sound 'prb_id'"),
        ('[{"type": "traceroute"}]', "no ping results, only traceroute"),
    ],
)
def test_json_that_is_not_a_whole_set_of_pings_is_refused(read, text, cause):
    with pytest.raises(nc.InputError, match=cause):
        read(text)


def test_blackbox_pings_come_from_a_real_prometheus(program, tmp_path):
    series, seconds = [], START + 60 * np.arange(500)
    for offset, (source, target) in enumerate([("NA", "007"), ("=1+1", "NA")]):
        labels, lost = {"job": "icmp", "source": source, "instance": target}, np.arange(500) == 7
        durations = {"rtt": np.where(lost, 0, 0.02 + 0.01 * offset), "setup": np.full(500, 0.5)}
        series.append(("probe_success", labels, seconds + 17 * offset, (~lost & (np.arange(500) != 9)).astype(int)))
        series += [
            ("probe_icmp_duration_seconds", labels | {"phase": phase}, seconds + 17 * offset, values)
            for phase, values in durations.items()
        ]
    load_history(program("promtool"), tmp_path, series)
    period = {"since": "2024-12-31T23:59Z", "until": "2025-01-01T08:30Z"}
    with serving(program("prometheus"), tmp_path) as address:
        probes = nc.read_probes(f"http://{address}", TOPOLOGY, **period)
        with pytest.raises(nc.InputError, match="there is no probe_icmp_duration_seconds"):
            nc.read_probes(f"http://{address}", TOPOLOGY, probe_selector='job="other"', **period)
    delays = probes.groupby("source", observed=True).delay_ms.agg(["size", "count", "min", "max"])
    np.testing.assert_allclose(delays.loc[["NA", "=1+1"]], [[500, 498, 20, 20], [500, 498, 30, 30]])
    result = nc.map_delays(probes, TOPOLOGY, method="last")
    pd.testing.assert_index_equal(
        result.rounds.time, pd.to_datetime(seconds, unit="s", utc=True).as_unit("us").rename("time")
    )
