import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.service.api import api
from netcartography.service.metrics import Metrics
from tests.detection.scenes import RING, calm


def test_delays_follow_the_probes_across_restarts_and_stop_with_them(rig):
    loads, random, routing = calm(90).polled(), np.random.default_rng(0), nc.build_routing(RING)
    per_link = np.append(np.tile(random.uniform(2, 10, len(RING.links) // 2), 2), np.zeros(2 * len(RING.nodes)))
    truth = pd.Series(routing.matrix.T @ per_link, routing.flows)
    rows = [
        (time, *flow.split("->"), round(truth[flow] + random.normal(0, 0.05), 3))
        for time in loads.index[:70]
        for flow in random.choice(routing.flows, 10, replace=False)
    ]
    probes = pd.DataFrame(rows, columns=["time", "source", "target", "delay_ms"])
    service = rig(loads, 60, "", '[probes]\nsource = "probes.csv"')
    probes.to_csv(service.path.parent / "probes.csv", index=False)
    for _ in range(4):
        service.restart()
        service.run(2).service.delays.poll()

    unbroken = nc.DelayTracker(RING)
    expected = [unbroken.update(sample) for _, sample in probes.groupby("time")][68]
    pd.testing.assert_frame_equal(service.service.delays.latest, expected)
    ask = {route.name: route.endpoint for route in api(service.service).routes}["delays"]
    (path,) = ask(source="A", target="E").delays
    assert path.delay_ms == pytest.approx(truth["A->E"], rel=0.05)
    worst = {family.name: family for family in Metrics(service.service).collect()}["netcarto_worst_delay_seconds"]
    assert len(worst.samples) == len(RING.nodes)
    assert max(sample.value for sample in worst.samples) == pytest.approx(truth.max() / 1000, rel=0.05)

    service.run(10).service.delays.poll()
    assert "No probe has been answered since" in service.health.problems["probes"] and ask().stale
