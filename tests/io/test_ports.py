"""Series that name a device and a port, matched through the topology."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netcartography as nc

TIME = pd.date_range("2024-03-01", periods=48, freq="5min", tz="UTC")
LINK = "source,target,source_port,target_port\nA,B,a0,b0\n"
THERE, BACK, THIRD, FOURTH = np.random.default_rng(0).uniform(1e9, 2e9, (4, len(TIME)))


def port(device, name, received, sent, **labels):
    return pd.DataFrame({"time": TIME, "device": device, "port": name, "in": received, "out": sent, **labels})


def found(loads, severity=("error", "warning")):
    return [(finding.kind, finding.subject) for finding in loads.attrs["findings"] if finding.severity in severity]


def test_both_ends_give_one_load_and_fill_each_others_gaps(topology_of):
    ports = [port("A", "a0", BACK, THERE).drop(range(5, 9)), port("b.example.net", "b0", THERE, BACK).drop(20)]
    loads = nc.read_loads(pd.concat(ports), topology_of(LINK))
    assert_allclose(loads[["A->B", "B->A"]].T, [THERE, BACK])
    assert not found(loads)


def test_the_far_end_is_preferred_to_a_bridged_poll(topology_of):
    there, back = (np.cumsum(rates * 300 / 8).round() for rates in (THERE, BACK))
    ports = [port("A", "a0", back, there).drop(5), port("B", "b0", there, back)]
    assert_allclose(nc.read_loads(pd.concat(ports), topology_of(LINK), counters=True)["A->B"], THERE[1:])


@pytest.mark.parametrize("with_topology", [True, False])
def test_a_port_that_is_renumbered_is_one_series(topology_of, with_topology):
    counts = 9e12 + 3.75e10 * np.arange(48)
    table = port("A", "a0", counts, counts + 1e15 * (np.arange(48) >= 30), ifIndex=[5] * 30 + [9] * 18)
    loads = nc.read_loads(table, topology_of(LINK) if with_topology else None, counters=True)
    assert_allclose(loads.T, [[1e9] * 47, [1e9] * 29 + [np.nan] + [1e9] * 17])


def test_overlapping_series_of_one_port_are_both_named(topology_of):
    table = pd.concat([port("A", "a0", BACK, THERE, ifIndex=5), port("A", "a0", THIRD, FOURTH, ifIndex=9)])
    with pytest.raises(nc.InputError, match=r"ifindex 5.*ifindex 9"):
        nc.read_loads(table, topology_of(LINK))


@pytest.mark.parametrize("bundle", ["ae0", "uplink"])
@pytest.mark.parametrize("listed", [["x1", "x2"], ["{}"], ["{}", "x1", "x2"]])
def test_a_bundle_and_its_members_count_once(topology_of, bundle, listed):
    members = [port("A", "x1", BACK, THERE), port("A", "x2", THIRD, FOURTH)]
    table = pd.concat([*members, port("A", bundle, BACK + THIRD, THERE + FOURTH), port("A", "c", FOURTH, THIRD)])
    at_edge = topology_of(LINK + "".join(f"A,,{name.format(bundle)}\n" for name in [*listed, "c"]))
    assert_allclose(nc.read_loads(table, at_edge)["A:in"], BACK + THIRD + FOURTH)
    as_links = topology_of("source,target,source_port\n" + "".join(f"A,B,{name.format(bundle)}\n" for name in listed))
    assert_allclose(nc.read_loads(table, as_links).filter(like="A->B").sum(axis=1), THERE + FOURTH)


def test_an_edge_total_is_never_a_partial_sum(topology_of):
    table = pd.concat(
        [port("A", "a0", BACK, THERE), port("A", "c1", THIRD, FOURTH), port("A", "c2", BACK, BACK).drop(3)]
    )
    assert list(np.flatnonzero(nc.read_loads(table, topology_of(LINK + "A,,c1\nA,,c2\n"))["A:in"].isna())) == [3]
    loads = nc.read_loads(table, topology_of(LINK + "A,,c1\nA,,c3\n"))
    assert "A:in" not in loads
    assert ("no_data", "A:in") in found(loads)


@pytest.mark.parametrize(
    ("far", "kind"),
    [
        ([port("B", "b0", BACK, THERE)], "swapped"),
        ([port("B", "b0", THERE / 8, BACK / 8)], "factor_of_8"),
        ([port("B", "b0", THIRD, FOURTH), port("B", "b1", THERE, BACK)], "wrong_port"),
        ([port("B", "b0", 0, 0)], "stuck"),
    ],
)
def test_ends_that_disagree(topology_of, far, kind):
    loads = nc.read_loads(pd.concat([port("A", "a0", BACK, THERE), *far]), topology_of(LINK))
    assert set(found(loads)) == {(kind, "A->B"), (kind, "B->A")}
    if kind in ("wrong_port", "stuck"):
        assert_allclose(loads[["A->B", "B->A"]].T, [THERE, BACK])


def test_unlisted_ports_that_match_are_a_missing_link(topology_of):
    table = pd.concat([port("A", "a0", BACK, THERE), port("A", "a1", THIRD, FOURTH), port("C", "c1", FOURTH, THIRD)])
    assert found(nc.read_loads(table, topology_of(LINK + "B,C\n"))) == [("missing_link", "A->C")]


def test_a_listed_port_that_the_data_lacks_is_reported(topology_of):
    loads = nc.read_loads(port("A", "a0", BACK, THERE), topology_of(LINK + "A,C,a7\n"))
    assert found(loads) == [("no_data", "A a7")]


def test_a_bundle_with_subinterfaces_counts_once(topology_of):
    traffic = {"ae0": (BACK + THIRD, THERE + FOURTH), "x1": (BACK, THERE), "x2": (THIRD, FOURTH)}
    ports = {name + unit: rates for name, rates in traffic.items() for unit in ("", ".0")}
    table = pd.concat(port("A", name, *rates) for name, rates in ports.items())
    topology = topology_of(LINK + "".join(f"A,,{name}\n" for name in ports))
    assert_allclose(nc.read_loads(table, topology)["A:in"], BACK + THIRD)


def test_unusual_column_names(topology_of):
    table = port("A", "a0", BACK, THERE).set_axis(["Zeit", "Gerät", "Anschluss", "Rein", "Raus"], axis=1)
    roles = dict(zip(("time", "device", "port", "in", "out"), table.columns, strict=True))
    loads = nc.read_loads(table, topology_of(LINK), **{f"{role}_column": name for role, name in roles.items()})
    assert_allclose(loads["A->B"], THERE)
    with pytest.raises(nc.InputError, match=r"no series.*names no ports"):
        nc.read_loads(port("A", "a0", BACK, THERE), topology_of("source,target\nA,B\n"))
