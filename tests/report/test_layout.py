import re
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial.distance import pdist

import netcartography as nc
from netcartography.report.layout import SIZE, lay_out
from netcartography.simulation.abilene import abilene


def on_land(layout):
    rings = [np.array(re.findall(r"-?\d+", ring), int).reshape(-1, 2).cumsum(axis=0) for ring in layout.land.split("z")]
    return sum(Path(ring).contains_points(layout.points) for ring in rings[:-1]).astype(bool).tolist()


def test_a_network_across_the_date_line_is_in_one_piece_and_on_its_coasts():
    places = {"Beijing": (116.4, 39.9), "Canberra": (149.1, -35.3), "Ocean": (-170, 30), "Denver": (-105, 39.7)}
    topology = nc.Topology.from_links(zip(places, list(places)[1:], strict=False))
    layout = lay_out(replace(topology, coordinates=places))
    assert (np.diff(layout.points[:, 0]) > 0).all()
    assert layout.points[:, 1].argmax() == 1
    assert on_land(layout) == [True, True, False, True]


def test_a_router_without_coordinates_settles_near_where_it_belongs():
    whole = abilene()
    partial = lay_out(replace(whole, coordinates={k: v for k, v in whole.coordinates.items() if k != "Kansas City"}))
    moved = np.linalg.norm(partial.points - lay_out(whole).points, axis=1)
    assert moved[partial.located].max() < 1
    assert moved[~partial.located] < 0.12 * SIZE


def test_a_grid_without_coordinates_is_drawn_with_even_links():
    cells = [(row, column) for row in range(6) for column in range(8)]
    pairs = [(str(a), str(b)) for a in cells for b in cells if a < b and abs(np.subtract(a, b)).sum() == 1]
    topology = nc.Topology.from_links(pairs)
    points = lay_out(topology).points
    lengths = np.linalg.norm(np.subtract(*points[topology.ends.T]), axis=1)
    assert lengths.max() < 1.6 * pdist(points).min()


names = st.sampled_from("ABCDEFGH")


@given(
    st.lists(st.tuples(names, names).filter(lambda ends: ends[0] != ends[1]), min_size=1, max_size=10),
    st.dictionaries(names, st.sampled_from([(0, 0), (0.001, 0), (0.3, 0.2)])),
)
def test_no_router_hides_another(links, places):
    topology = replace(nc.Topology.from_links(links, places), coordinates=places)
    assert pdist(lay_out(topology).points).min() > 0.02 * SIZE
