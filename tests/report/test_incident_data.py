from dataclasses import replace

import pytest

from netcartography.report.incident_data import incident_data


@pytest.mark.parametrize("columns", [slice(None, None, -1), slice(1, None)])
def test_a_lit_path_is_whole_in_any_order_of_counters_and_with_a_link_unpolled(scene, columns):
    whole = scene.observations
    observations = replace(whole, counters=whole.counters[columns], values=whole.values[:, columns])
    faults = replace(scene.faults, spans=((slice(0, len(whole.time)), observations.routing),))
    surge = replace(scene.detection.found[0], evidence=scene.detection.found[0].evidence[1:])
    (entry,) = incident_data(observations, faults, replace(scene.detection, found=(surge,)), {})
    assert {whole.topology.labels[link] for link in entry["place"]["links"]} == {
        "</script>-><b>x</b>",
        "<b>x</b>->=1+1",
    }
