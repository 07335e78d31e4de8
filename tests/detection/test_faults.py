import numpy as np
import pytest

import netcartography as nc
from netcartography.analysis.faults import find_faults
from netcartography.analysis.observations import observe
from tests.detection.scenes import GB, RING, calm, spans


def with_outage(scene, down, rows):
    loads = scene.carried()
    loads.iloc[rows] = scene.carried(down=down).iloc[rows]
    return loads


@pytest.mark.parametrize("options", [{}, {"edge": False}, {"lost": 0.05}])
def test_a_failure_is_one_incident_and_its_reroute_is_none(detect, options):
    scene = calm()
    result = detect(scene.polled(with_outage(scene, "BC", slice(150, 180)), **options))
    assert spans(result) == [("link_down", "B", "C", 150, 179)]
    assert result.found[0].peak_bps == pytest.approx(-scene.carried()[["B->C", "C->B"]].iloc[149].max(), rel=0.1)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_a_failure_between_two_polls_pages_for_no_flow(detect, share):
    scene = calm()
    loads = with_outage(scene, "BC", slice(150, 180))
    for row in (149, 180):
        loads.iloc[row] = (1 - share) * loads.iloc[row] + share * scene.carried(down="BC").iloc[row]
    assert spans(detect(scene.polled(loads))) == [("link_down", "B", "C", 150, 179)]


def test_a_surge_during_a_failure_is_traced_along_the_new_path(detect):
    scene = calm().add("B->C", 160, np.full(5, GB))
    result = detect(scene.polled(with_outage(scene, "BC", slice(150, 300))))
    assert spans(result) == [("link_down", "B", "C", 150, 299), ("flow", "B", "C", 160, 164)]
    assert "B->C" not in result.found[1].evidence and "G->C" in result.found[1].evidence


def test_a_failed_link_that_stops_answering_is_found_from_the_reroute(detect):
    scene = calm()
    loads = scene.polled(with_outage(scene, "BC", slice(150, 180)))
    loads.loc[loads.index[150:190], ["B->C", "C->B"]] = np.nan
    assert spans(detect(loads)) == [("link_down", "B", "C", 150, 179)]


def test_a_failed_stub_is_not_blamed_on_its_flows(detect):
    stub = nc.Topology.from_links([*RING.links, ("A", "X")])
    scene = calm(topology=stub)
    assert spans(detect(scene.polled(with_outage(scene, "AX", slice(150, 170))), stub)) == [
        ("link_down", "A", "X", 150, 169)
    ]


def test_one_of_two_parallel_links_can_fail(detect):
    doubled = nc.Topology.from_links([*RING.links, ("B", "C")])
    scene = calm(topology=doubled)
    loads, routing = scene.carried(), nc.build_routing(doubled, down=doubled.circuits[-1])
    loads.iloc[150:170] = scene.flows.iloc[150:170].to_numpy() @ routing.matrix.T
    (incident,) = detect(scene.polled(loads), doubled).found
    assert (incident.kind, incident.evidence) == ("link_down", ("B->C#2", "C->B#2"))


def test_a_spare_link_that_falls_idle_again_has_not_failed(detect):
    spare = nc.Topology.from_links([*RING.links, nc.Link("B", "C", 1.5), nc.Link("C", "B", 1.5)])
    scene = calm(topology=spare)
    loads, routing = scene.carried(), nc.build_routing(spare, down=spare.circuits[1])
    loads.iloc[150:200] = scene.flows.iloc[150:200].to_numpy() @ routing.matrix.T
    assert loads["B->C#2"].iloc[149] == 0 < loads["B->C#2"].iloc[150]
    assert spans(detect(scene.polled(loads), spare)) == [("link_down", "B", "C", 150, 199)]


def test_a_link_that_only_fed_the_failed_one_has_not_failed(detect):
    detour = nc.Topology.from_links([*RING.links, nc.Link("A", "X", 0.4), nc.Link("X", "E", 0.4)])
    scene = calm(topology=detour)
    scene.flows[[flow for flow in scene.flows if "X" in flow]] *= 0.001
    loads = scene.polled(with_outage(scene, "XE", slice(150, 170)))
    assert spans(detect(loads, detour)) == [("link_down", "X", "E", 150, 169)]


def test_a_link_that_is_down_when_the_data_begins():
    scene = calm()
    assert spans(nc.detect(scene.polled(with_outage(scene, "BC", slice(0, 100))), RING)) == [
        ("link_down", "B", "C", 0, 99)
    ]


@pytest.mark.parametrize(
    ("factor", "edge"), [(0, True), (0.5, True), (2, True), (8, True), (1e3, True), (0, False), (1e3, False)]
)
def test_a_misread_names_its_counter(detect, factor, edge):
    loads = calm().polled(edge=edge)
    true = loads["B->C"].iloc[150]
    loads.loc[loads.index[150], "B->C"] *= factor
    result = detect(loads)
    assert spans(result) == [("bad_counter", "B", "C", 150, 150)]
    assert result.found[0].peak_bps == pytest.approx((factor - 1) * true, rel=0.15)


@pytest.mark.parametrize(
    "counters", [["B->C"], ["B->C", "C->B"], ["B->A", "B->C", "B->F", "B:in", "B:out"], slice(None)]
)
def test_zeros_with_no_reroute_are_one_bad_counter_incident(detect, counters):
    loads = calm().polled()
    loads.loc[loads.index[150:200], counters] = 0.0
    assert [(kind, first, last) for kind, _, _, first, last in spans(detect(loads))] == [("bad_counter", 150, 199)]


def test_a_true_zero_is_believed_once_the_counter_that_bears_it_out_is_back():
    stub = nc.Topology.from_links([*RING.links, ("A", "X")])
    scene = calm(topology=stub)
    scene.flows.loc[scene.flows.index[150:], scene.flows.columns.str.endswith("X")] = 0.0
    loads = scene.polled()
    loads.loc[loads.index[150], "A->X"] = np.nan
    assert not find_faults(observe(loads, stub)).misread[151:].any()


def test_a_huge_real_surge_is_not_a_misread(detect):
    assert spans(detect(calm().add("A->D", 150, np.full(2, 40 * GB)).polled())) == [("flow", "A", "D", 150, 151)]


def test_faults_give_other_jobs_the_routing_of_each_span():
    scene = calm()
    loads = scene.polled(with_outage(scene, "BC", slice(150, 180)))
    loads.iloc[60, 3] *= 100
    faults = find_faults(observe(loads, RING))
    assert [(rows.start, rows.stop, len(routing.down)) for rows, routing in faults.spans] == [
        (0, 150, 0),
        (150, 180, 2),
        (180, 300, 0),
    ]
    assert np.argwhere(faults.misread).tolist() == [[60, 3]]
