"""The Mercator projection, and the coastlines that lie behind a map."""

import gzip
import json
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from netcartography.numerics.arrays import Floats

HIGHEST_LATITUDE = 84
LEAST_COAST_SPAN = 1.0  # degrees; the outlines are too coarse for a smaller network


def project(places: Floats) -> Floats:
    """From (longitude, latitude) to a plane in which a unit is a degree of longitude, and y runs south."""
    latitude = np.radians(np.clip(places[:, 1], -HIGHEST_LATITUDE, HIGHEST_LATITUDE))
    return np.column_stack([places[:, 0], -np.degrees(np.arcsinh(np.tan(latitude)))])


def cut_at_widest_gap(places: Floats) -> Floats:
    """Shift longitudes by whole turns, so that a network across the Pacific is drawn in one piece."""
    longitude = places[:, 0] % 360
    ordered = np.sort(longitude)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.column_stack([west + (longitude - west) % 360, places[:, 1]])


def land_path(origin: Floats, span: float, size: float) -> str:
    """An SVG path of the land around a projected square, in units that make the square's side `size`."""
    if span < LEAST_COAST_SPAN:
        return ""
    rings, parts = list(_rings()), []
    edges = np.cumsum([0, *map(len, rings)])
    plane = project(np.vstack(rings)) - origin
    for turn in (0, 360, 720):
        points = np.rint(size * np.clip((plane + np.array([turn, 0])) / span, -1.5, 2.5)).astype(int)
        extents = np.maximum.reduceat(points, edges[:-1]) - np.minimum.reduceat(points, edges[:-1])
        for ring in np.flatnonzero(extents.min(axis=1) > 2):
            shore = points[edges[ring] : edges[ring + 1]]
            steps = np.diff(shore, axis=0)
            moves = " ".join(map(str, steps[steps.any(axis=1)].ravel().tolist()))
            parts.append(f"M{shore[0, 0]} {shore[0, 1]}l{moves}z")
    return "".join(parts)


def _rings() -> Iterator[Floats]:
    """Each shore but Antarctica's, which no plane can close, with longitudes that do not jump at the date line."""
    atlas = json.loads(gzip.decompress((files(__package__) / "land" / "land-50m.json.gz").read_bytes()))
    arcs = [np.cumsum(arc, axis=0) for arc in atlas["arcs"]]
    for polygon in atlas["objects"]["land"]["geometries"][0]["arcs"]:
        for members in polygon:
            ring = np.vstack([arcs[arc] if arc >= 0 else arcs[~arc][::-1] for arc in members])
            ring = ring * atlas["transform"]["scale"] + atlas["transform"]["translate"]
            if ring[:, 1].max() > -60:
                yield np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1]])
