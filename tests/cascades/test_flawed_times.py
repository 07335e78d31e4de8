"""Logs whose times are partly wrong, or too coarse."""

import numpy as np
import pandas as pd

import netcartography as nc


def chain_log(cascades=150):
    """Each of six nodes passes a cascade to the next with a chance of 0.7."""
    random, rows = np.random.default_rng(0), []
    for cascade in range(cascades):
        nodes = np.arange(random.integers(6), 6)[: random.geometric(0.3)]
        times = 1.7e9 + 100 * cascade + np.cumsum(random.exponential(2, len(nodes)))
        rows += [(cascade, node, time) for node, time in zip(nodes, times, strict=True)]
    return pd.DataFrame(rows, columns=["cascade", "node", "time"])


def test_one_time_of_zero_leaves_the_rates_as_they_were():
    events = chain_log()
    flawed = events.assign(time=events["time"].mask(events.index == events["cascade"].duplicated().argmax(), 0))
    sound, found = (nc.track_influence(log).edges.sort_values("source") for log in (events, flawed))
    assert list(found["target"]) == list(sound["target"]) == list("12345")
    np.testing.assert_allclose(found[["weight", "probability"]], sound[["weight", "probability"]], rtol=0.15)


def test_times_coarser_than_most_cascades_get_a_warning():
    events = chain_log()
    findings = nc.track_influence(events.assign(time=(events["time"] - 1.7e9) // 101)).findings
    assert ("warning", "coarse_times") in [(finding.severity, finding.kind) for finding in findings]
