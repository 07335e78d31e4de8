"""The same traffic as CSV rates, as raw counters in Prometheus, and as RRD files gives the same incidents."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netcartography as nc
from netcartography.cli import main
from netcartography.io.output import write_outputs
from netcartography.io.topology_csv import topology_table
from tests.io.exports import load_history, long_table, poll_ports, serving, snmp_series, with_ports, write_librenms

RING = [
    ("ams", "fra", 2),
    ("fra", "mil", 3),
    ("mil", "mad", 7),
    ("mad", "par", 5),
    ("par", "ams", 4),
    ("par", "fra", 5),
]
TOPOLOGY = with_ports(nc.Topology.from_links(RING))
PERIOD = ["--since", "2025-03-03", "--until", "2025-03-06"]


@pytest.fixture(scope="module")
def simulation():
    return nc.simulate(TOPOLOGY, days=3, seed=1, failures_per_day=0.34, misreads_per_day=0, lost_polls=0)


def reboot(port, at):
    for octets in port.octets.values():
        octets[at:] -= octets[at] - 10**6


def incidents_by_source(program, folder, loads, ports):
    topology, rates = write_outputs(folder, {"topology": topology_table(TOPOLOGY), "loads": loads})
    rrds, listing = write_librenms(program("rrdtool"), folder, ports)
    load_history(program("promtool"), folder, snmp_series(ports, "snmp"))
    found = []
    with serving(program("prometheus"), folder) as address:
        for source in ([rates], [f"http://{address}", *PERIOD], [rrds, "--rrd-ports", listing]):
            main(list(map(str, ["detect", "--topology", topology, "--out", folder / "out", "--loads", *source])))
            found.append(pd.read_csv(folder / "out" / "incidents.csv", parse_dates=["start", "end"]))
    return [table.sort_values(["start", "source"], ignore_index=True) for table in found]


def assert_alike(expected, *others):
    assert {"flow", "link_down"} <= set(expected.kind)
    named = ["start", "end", "kind", "source", "target"]
    for found in others:
        pd.testing.assert_frame_equal(found[named], expected[named])
        assert_allclose(found[["peak_bps", "score"]], expected[["peak_bps", "score"]], rtol=0.01)


def test_polls_on_the_dot_give_identical_incidents(program, tmp_path, simulation):
    ports = poll_ports(simulation.loads, TOPOLOGY, np.random.default_rng(0))
    assert_alike(*incidents_by_source(program, tmp_path, simulation.loads, ports))


def test_skewed_polls_and_a_reboot_give_the_same_incidents_from_each_source(program, tmp_path, simulation):
    ports = poll_ports(simulation.loads, TOPOLOGY, np.random.default_rng(0), skew=60, jitter=5)
    for port in ports:
        if port.device == "fra":
            reboot(port, 400)
    rates = nc.read_loads(long_table(ports), TOPOLOGY, counters=True)
    assert rates["fra:in"].isna().sum() == 1
    assert_alike(*incidents_by_source(program, tmp_path, rates, ports))


def test_a_first_report_needs_no_topology_file(program, tmp_path, simulation):
    ports = poll_ports(simulation.loads.iloc[:288], TOPOLOGY, np.random.default_rng(0), skew=299, jitter=5)
    rrds, listing = write_librenms(program("rrdtool"), tmp_path, ports)
    load_history(program("promtool"), tmp_path, snmp_series(ports, "snmp"))
    with serving(program("prometheus"), tmp_path) as address:
        for name, source in (("live", [f"http://{address}", *PERIOD]), ("files", [rrds, "--rrd-ports", listing])):
            arguments = list(map(str, ["--out", tmp_path / name, "--loads", *source]))
            main(["check", *arguments])
            main(["analyze", "--topology", str(draft := tmp_path / name / "draft_topology.csv"), *arguments])
            assert {label.replace(".example.net", "") for label in nc.read_topology(draft).labels} == {*TOPOLOGY.labels}
            assert (tmp_path / name / "report.html").exists()
