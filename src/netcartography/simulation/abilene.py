"""The shape of Abilene, Internet2's backbone in the United States as it stood in 2004."""

import math
from dataclasses import replace

from netcartography.network.topology import Link, Topology

CAPACITY_BPS = 10e9
EARTH_RADIUS_KM = 6371
CITIES = {
    "Seattle": (-122.33, 47.61),
    "Sunnyvale": (-122.04, 37.37),
    "Los Angeles": (-118.24, 34.05),
    "Denver": (-104.99, 39.74),
    "Kansas City": (-94.58, 39.10),
    "Houston": (-95.37, 29.76),
    "Chicago": (-87.63, 41.88),
    "Indianapolis": (-86.16, 39.77),
    "Atlanta": (-84.39, 33.75),
    "Washington": (-77.04, 38.91),
    "New York": (-74.01, 40.71),
}
NEIGHBOURS = {
    "Seattle": ("Sunnyvale", "Denver"),
    "Sunnyvale": ("Los Angeles", "Denver"),
    "Los Angeles": ("Houston",),
    "Denver": ("Kansas City",),
    "Kansas City": ("Houston", "Indianapolis"),
    "Houston": ("Atlanta",),
    "Indianapolis": ("Chicago", "Atlanta"),
    "Chicago": ("New York",),
    "Atlanta": ("Washington",),
    "Washington": ("New York",),
}


def abilene() -> Topology:
    """Eleven routers and fourteen circuits. A link's weight is its great-circle length in kilometres."""
    links = [
        Link(city, other, round(_kilometres(city, other)), CAPACITY_BPS)
        for city, others in NEIGHBOURS.items()
        for other in others
    ]
    return replace(Topology.from_links(links, CITIES), coordinates=CITIES)


def _kilometres(city: str, other: str) -> float:
    east, north, other_east, other_north = map(math.radians, (*CITIES[city], *CITIES[other]))
    across = math.cos(north) * math.cos(other_north) * math.cos(east - other_east)
    return EARTH_RADIUS_KM * math.acos(math.sin(north) * math.sin(other_north) + across)
