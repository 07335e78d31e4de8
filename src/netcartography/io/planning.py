"""What the files of capacity planning tools have in common."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from netcartography.network.topology import Link, Topology

UNKNOWN_CAPACITY = 1e15  # so large that no plan takes it for a limit


@dataclass(frozen=True)
class Demand:
    source: str
    target: str
    bps: float


def plain_names(names: Iterable[str], forbidden: str) -> dict[str, str]:
    """Replace each match of the pattern `forbidden` with an underscore, and number the names that then collide."""
    cleaned = {name: re.sub(forbidden, "_", name) or "_" for name in names}
    taken = {name for name, plain in cleaned.items() if name == plain}
    for name, plain in cleaned.items():
        if name != plain:
            candidates = (plain + f"_{number}" * (number > 1) for number in range(1, len(cleaned) + 2))
            cleaned[name] = next(candidate for candidate in candidates if candidate not in taken)
            taken.add(cleaned[name])
    return cleaned


def circuits(topology: Topology) -> list[tuple[tuple[Link, ...], float]]:
    """Each circuit's links, and the one capacity that these tools give it: the lesser of those known."""
    grouped = [tuple(topology.links[number] for number in circuit) for circuit in topology.circuits]
    return [
        (
            links,
            min((link.capacity_bps for link in links if not math.isnan(link.capacity_bps)), default=UNKNOWN_CAPACITY),
        )
        for links in grouped
    ]
