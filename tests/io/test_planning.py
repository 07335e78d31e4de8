from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from netcartography.io.planning import Demand, plain_names
from netcartography.io.pyntm import pyntm_model
from netcartography.io.sndlib import topology_from_native
from netcartography.io.sndlib_export import sndlib_network
from netcartography.network.topology import Topology

TOPOLOGY = Topology.from_links([("New York", "=B\t(1)", 2.5, 1e10), ("New York", "=B\t(1)", 3, 4e10)])
DEMANDS = [Demand("New York", "=B\t(1)", 1234567.8)]


def test_pyntm_gets_whole_numbers_paired_circuits_and_safe_names():
    interfaces, nodes, demands = (
        [line.split("\t") for line in table.splitlines()[2:]] for table in pyntm_model(TOPOLOGY, DEMANDS).split("\n\n")
    )
    assert [row[3:] for row in interfaces] == [["25", "10000000000", "1"]] * 2 + [["30", "40000000000", "2"]] * 2
    assert len({row[2] for row in interfaces}) == 4
    assert nodes == [["New York", "0", "0"], ["_B_(1)", "0", "0"]]
    assert demands == [["New York", "_B_(1)", "1234568", "demand_1"]]


def test_sndlib_reads_back_with_its_costs_and_capacities():
    text = sndlib_network(TOPOLOGY, DEMANDS, datetime(2025, 3, 3, 14), 60)
    read = topology_from_native(text)
    assert read.nodes == ("New_York", "_B__1_")
    assert [(link.weight, link.capacity_bps) for link in read.links] == [(2.5, 1e10), (3, 4e10)] * 2
    assert "  D1 ( New_York _B__1_ ) 1 1.234568 UNLIMITED\n" in text


@given(st.sets(st.text("a _2(", max_size=3), max_size=12))
def test_cleaned_names_stay_distinct(names):
    cleaned = plain_names(sorted(names), "[ (]")
    assert len(set(cleaned.values())) == len(names)
    assert all(plain and not {" ", "("} & set(plain) for plain in cleaned.values())
