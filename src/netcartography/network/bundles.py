"""Ports whose traffic another port counts too: a bundle's members, and a port's subinterfaces."""

import re
from collections.abc import Mapping

import numpy as np

from netcartography.network.likeness import AGREE, LEAST_SHARED, mismatch
from netcartography.numerics.arrays import Floats

_BUNDLE = re.compile(r"(ae|be|bundle-ether|po|port-?channel|bond|lag|eth-trunk|trk|reth)[ -]?\d+", re.IGNORECASE)
MOST_MEMBERS = 32
SAMPLES_COMPARED = 600


def find_bundles(ports: Mapping[str, Floats]) -> dict[str, list[str]]:
    """Among one router's ports, each that carries the sum of others, with those members."""
    bundles = {name: [other for other in ports if other.rpartition(".")[0] == name] for name in ports}
    units = {unit for group in bundles.values() for unit in group}
    whole = {name: rates[:: len(rates) // SAMPLES_COMPARED + 1] for name, rates in ports.items() if name not in units}
    moves = {name: np.sign(np.nan_to_num(np.diff(ports[name]))) for name in whole}
    plain = [name for name in whole if not _is_named_as_bundle(name)]
    for name, rates in whole.items():
        # A sum can be chance, as on links in the ratio 2:1:1, so a port that is not named as a bundle must fit closely.
        named = _is_named_as_bundle(name)
        if not named and np.count_nonzero(moves[name]) < LEAST_SHARED:
            continue
        others = sorted((other for other in plain if other != name), key=lambda other: -moves[name] @ moves[other])
        total, best, members = np.zeros(len(rates)), AGREE if named else AGREE / 25, []
        for count, other in enumerate(others[:MOST_MEMBERS], 1):
            total = total + whole[other]
            if (named or count > 1) and (error := mismatch(rates, total, 1)) < best:
                members, best = others[:count], error
        bundles[name] += [*members, *(unit for unit in ports if unit.rpartition(".")[0] in members)]
    return {name: members for name, members in bundles.items() if members}


def _is_named_as_bundle(port: str) -> bool:
    return bool(_BUNDLE.fullmatch(port.removesuffix(".0")))
