import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netcartography as nc
from netcartography.io.output import write_outputs
from netcartography.io.topology_csv import topology_table
from netcartography.network.topology import EdgePort


def kinds(topology):
    return {finding.kind for finding in topology.findings}


def test_csv(topology_of):
    topology = topology_of(
        "Core links\n\nSource;Target;IGP cost;Capacity (Gb/s);Source Port;Target Port;Owner\n"
        "NA;007;2,5;10;e0;e1;me\n007;=1+1;1;400 Mb/s\nNA;;;1;e5\n"
    )
    assert topology.nodes == ("NA", "007", "=1+1")
    assert topology.links[2] == nc.Link("007", "NA", 2.5, 1e10, "", "e1", "e0")
    assert topology.capacity_bps("=1+1->007") == 4e8
    assert topology.edge_ports == (EdgePort("NA", "e5", 1e9),)
    assert not topology.findings


@pytest.mark.parametrize(
    ("name", "value", "bps"),
    [
        ("Capacity Bps", "1e10", 1e10),
        ("CAPACITY_GBPS", 10, 1e10),
        ("capacity_bps", "1e10", 1e10),
        ("ifHighSpeed", 10000, 1e10),
        ("speed_kbps", 10**7, 1e10),
        ("speed", "10G", 1e10),
    ],
)
def test_capacity_units(topology_of, name, value, bps):
    assert topology_of(f"source,target,{name}\nA,B,{value}\n").links[0].capacity_bps == bps


def test_findings(topology_of):
    topology = topology_of("source,target,speed\nA,B,10000\nb,C,10000\n")
    assert kinds(topology) == {"weights_assumed", "capacity_unit", "alike_names", "disconnected"}
    assert np.isnan(topology.capacity_bps("A->B"))
    assert len(nc.build_routing(topology).flows) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\nA,B,1\n\nB,C,-3\n", "line 4, column 'weight': -3 is no IGP cost"),
        ("source,target,weight\nA,B,high\n", "line 2, column 'weight': 'high' is not a number"),
        ("source,target,weight\nA,B,1\nTotal,,1\n", "line 3.*no target"),
        ("source,target\nA,A\n", "line 2.*itself"),
        ("source,target\n,A\n", "line 2.*missing"),
        ("source,target\nA,B,3\n", "line 2 has 3 cells"),
        ('source,target\nA,"B\nB,C\n', "line 2.*quote"),
        ("A,B\nB,C\n", "no column 'source'"),
        ("source,target,source_port\nA,B,e0\nA,C,e0\n", "port e0 of A"),
        ("source,target,source_latitude\nA,B,120\n", "line 2.*latitude"),
        ("source,target\n" + "".join(f"r{n},r{n + 1}\n" for n in range(2000)), "2,001 routers"),
        ("\n", "empty"),
    ],
)
def test_bad_csv(topology_of, text, message):
    with pytest.raises(nc.InputError, match=rf"topology\.csv: .*{message}"):
        topology_of(text)


NAMES = st.sampled_from(["NA", "007", "=1+1", "'=2", "-x", "a, b", 'say "hi"', "Zürich", "#1"])
LINKS = st.tuples(NAMES, NAMES, st.sampled_from([1, 2.5, 1.234]), st.sampled_from([np.nan, 1e10]))


@given(st.lists(LINKS.filter(lambda link: link[0] != link[1]), min_size=1), st.lists(NAMES), st.booleans())
def test_the_table_reads_back(tmp_path_factory, links, nodes, parquet):
    plain = nc.Topology.from_links([nc.Link(a, b, float(weight), speed) for a, b, weight, speed in links], nodes)
    first = plain.nodes[0]
    topology = nc.Topology(plain.nodes, plain.links, (EdgePort(first, "+1", 1e9),), {first: (-3.5, 40.125)})
    folder, format = tmp_path_factory.mktemp("topology"), "parquet" if parquet else "csv"
    again = nc.read_topology(*write_outputs(folder, {"topology": topology_table(topology)}, format=format))
    for part in ("nodes", "links", "edge_ports", "coordinates"):
        assert repr(getattr(again, part)) == repr(getattr(topology, part))


GML = """graph [
  node [ id 0 label "Zürich" Longitude 8.5 Latitude 47.4 ]
  node [ id 1 label "None" ]
  node [ id 2 label "None" ]
  edge [ source 0 target 1 weight 3 LinkSpeedRaw 1.0E10 ]
  edge [ source 1 target 0 weight 3 ]
  edge [ source 1 target 2 ]
]"""
GRAPHML = """<?xml version="1.0" encoding="utf-8"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="l" for="node" attr.name="label" attr.type="string"/><key id="w" for="edge" attr.name="weight" attr.type="int"/>
<key id="x" for="node" attr.name="lon" attr.type="double"/><key id="y" for="node" attr.name="lat" attr.type="double"/>
<key id="c" for="edge" attr.name="capacity_bps" attr.type="double"/><graph edgedefault="undirected">
<node id="0"><data key="l">Zürich</data><data key="x">8.5</data><data key="y">47.4</data></node>
<node id="1"><data key="l">None</data></node><node id="2"><data key="l">None</data></node>
<edge id="e" source="0" target="1"><data key="w">3</data><data key="c">1e10</data></edge>
<edge id="e" source="1" target="0"><data key="w">3</data></edge><edge source="1" target="2"/></graph></graphml>"""


@pytest.mark.parametrize(("text", "name"), [(GML, "net.gml"), (GRAPHML, "net.GraphML")])
def test_graph_files_keep_parallel_links_apart(save, text, name):
    topology = nc.read_topology(save(text, name))
    assert topology.nodes == ("Zürich", "None (1)", "None (2)")
    assert [link.weight for link in topology.links] == [3, 3, 1] * 2
    assert topology.links[0].capacity_bps == 1e10
    assert topology.coordinates == {"Zürich": (8.5, 47.4)}
    assert kinds(topology) == {"weights_assumed", "repeated_label"}
    with pytest.raises(nc.InputError, match=f"{name}: the file is not valid"):
        nc.read_topology(save(text[:-9], name))


def test_a_graph_file_gives_capacities_as_a_table_does(save):
    with_unit = nc.read_topology(save(GML.replace("LinkSpeedRaw 1.0E10", 'bandwidth "10 Gb/s"'), "net.gml"))
    assert with_unit.links[0].capacity_bps == 1e10
    assert "capacity_unit" in kinds(nc.read_topology(save(GML.replace("LinkSpeedRaw", "capacity"), "net.gml")))


def test_too_many_routers_are_refused_before_the_graph_is_parsed(save):
    with pytest.raises(nc.InputError, match="2,001 routers"):
        nc.read_topology(save("graph [" + " node [" * 2001, "net.gml"))


NATIVE = """?SNDlib native format; type: network; version: 1.0
# a comment
NODES (
  A ( 8.50 47.40 )
  B
)
LINKS (
  L1 ( A B ) 9920.00 0.00 0.00 0.00 ( 40000.00 133.00 )
)
DEMANDS (
  D1 ( A B ) 1 5.00 UNLIMITED
)
"""
XML = """<network xmlns="http://sndlib.zib.de/network"><networkStructure><nodes coordinatesType="geographical">
<node id="A"><coordinates><x>8.5</x><y>47.4</y></coordinates></node><node id="B"/></nodes><links><link id="L1">
<source>A</source><target>B</target><preInstalledModule><capacity>9920.0</capacity></preInstalledModule>
<additionalModules><addModule><capacity>40000</capacity></addModule></additionalModules></link></links>
</networkStructure></network>"""


@pytest.mark.parametrize(("text", "name"), [(NATIVE, "net.txt"), (XML, "net.xml")])
def test_sndlib(save, text, name):
    topology = nc.read_topology(save(text, name))
    assert topology.links == (nc.Link("A", "B", 1, 9.92e9), nc.Link("B", "A", 1, 9.92e9))
    assert topology.coordinates == {"A": (8.5, 47.4)}
    assert kinds(topology) == {"weights_assumed"}
    with pytest.raises(nc.InputError, match="'Q' is not among the nodes"):
        nc.read_topology(save(text.replace("A B", "A Q").replace(">B<", ">Q<"), name))


def test_routes(save):
    links = save("source,target\nA,B\nB,C\nB,C\nA,C\n", "topology.csv")
    routing = nc.build_routing(nc.read_topology(links, routes=save("path,share\nA->B->C,3\nA C,1\n", "routes.csv")))
    shares = dict(zip(routing.counters, routing.matrix.toarray()[:, routing.flows.index("A->C")], strict=True))
    assert [shares[name] for name in ("A->B", "B->C#1", "B->C#2", "A->C")] == [0.75, 0.375, 0.375, 0.25]
    assert nc.read_topology(links, routes=save("path\nA->B + B->C#2\n", "routes.csv")).routes[0].links == (0, 2)
    with pytest.raises(nc.InputError, match=r"line 3.*only some paths"):
        nc.read_topology(links, routes=save("path,share\nA->B->C,0.25\nA->C,\n", "routes.csv"))
    for path, cause in (("A->Q", "no router 'Q'"), ("A B A", "twice"), ("A->B + A->C", "join")):
        with pytest.raises(nc.InputError, match=rf"routes\.csv: line 2.*{cause}"):
            nc.read_topology(links, routes=save(f"path\n{path}\n", "routes.csv"))


def test_public_topologies_lose_nothing(public_data):
    networks = sorted((public_data / "topologies" / "zoo").glob("*.gml"))
    assert networks
    for path in networks:
        text = path.read_text()
        edges = re.findall(r"source (\d+)\s+target (\d+)", text)
        gml, graphml = nc.read_topology(path), nc.read_topology(path.with_suffix(".graphml"))
        assert len(gml.nodes) == text.count("node [")
        assert len(gml.circuits) == sum(one != other for one, other in edges)
        assert ("self_loop" in kinds(gml)) == any(one == other for one, other in edges)
        assert len(gml.coordinates) == text.count("Longitude")
        assert Counter(gml.labels) == Counter(graphml.labels)
        assert gml.coordinates == graphml.coordinates
        assert sum(link.capacity_bps > 0 for link in gml.links) == 2 * text.count("LinkSpeedRaw")
        assert "weights_assumed" in kinds(gml)
    for path in (public_data / "topologies").glob("rocketfuel-*.csv"):
        topology = nc.read_topology(path)
        assert len(topology.nodes) == int(path.stem.split("-")[1])
        assert len(topology.links) == len(path.read_text().splitlines()) - 1
