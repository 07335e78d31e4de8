"""Comparing ports by their traffic: the two ends of a link agree, and a bundle is the sum of its members."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netcartography.network.series import Port
from netcartography.numerics.arrays import Floats

AGREE = 0.05  # the two ends of a link are polled at different moments, and may count different headers
LEAST_SHARED = 12
_BUNDLE = re.compile(r"(ae|be|bundle-ether|po|port-?channel|bond|lag|eth-trunk|trk|reth)[ -]?\d+", re.IGNORECASE)

Interface = tuple[str, str]


def mismatch(one: Floats, other: Floats, least: int = 3) -> float:
    """The median difference, as a share of the larger value. NaN with too few busy samples in common."""
    larger = np.maximum(one, other)
    busy = larger > 0
    return float(np.median(np.abs(one - other)[busy] / larger[busy])) if busy.sum() >= least else np.nan


def find_bundles(ports: Mapping[str, Floats]) -> dict[str, list[str]]:
    """Among one router's ports, each that carries the sum of others, with those members."""
    bundles = {name: [other for other in ports if other.rpartition(".")[0] == name] for name in ports}
    changes = {name: np.nan_to_num(np.diff(rates)) for name, rates in ports.items()}
    shapes = {name: np.sign(change) for name, change in changes.items()}
    for name, rates in ports.items():
        # A sum can be chance, as on links in the ratio 2:1:1, so a port that is not named as a bundle must fit closely.
        named = bool(_BUNDLE.fullmatch(name))
        if bundles[name] or not (named or np.count_nonzero(changes[name]) >= LEAST_SHARED):
            continue
        others = [other for other in ports if other != name and not _BUNDLE.fullmatch(other)]
        others.sort(key=lambda other: -float(shapes[name] @ shapes[other]))
        total, best = np.zeros(len(rates)), AGREE if named else AGREE / 25
        for count, other in enumerate(others[:32], 1):
            total = total + ports[other]
            if (named or count > 1) and (error := mismatch(rates, total, 1)) < best:
                bundles[name], best = others[:count], error
    return {name: members for name, members in bundles.items() if members}


@dataclass(frozen=True)
class Pair:
    """Two ports that look like the ends of one link. `rival` fits one of them nearly as well."""

    one: Interface
    other: Interface
    rival: Interface | None = None


def pair_ports(rates: Mapping[Port, Floats]) -> list[Pair]:
    """Pair ports on different devices where each receives what the other sends."""
    from scipy.spatial import KDTree

    busy = {port[:2] for port, values in rates.items() if (values > 0).sum() >= LEAST_SHARED}
    names = [name for name in dict.fromkeys(port[:2] for port in rates) if name in busy]
    names = [name for name in names if Port(*name, "in") in rates and Port(*name, "out") in rates]
    if len(names) < 2:
        return []
    both = np.array([[rates[Port(*name, "in")], rates[Port(*name, "out")]] for name in names])
    both = both[:, :, :: both.shape[2] // 500 + 1]
    level = np.log1p(np.ma.median(np.ma.masked_invalid(both), axis=2).filled(0))
    nearest = KDTree(level[:, ::-1]).query(level, k=min(24, len(names)))[1]
    candidates = {(min(one, other), max(one, other)) for one, row in enumerate(nearest.tolist()) for other in row}
    fits = []
    for one, other in candidates:
        if names[one][0] != names[other][0] and np.abs(level[one] - level[other, ::-1]).max() < 1:
            error = np.fmax.reduce(
                [mismatch(*ends, LEAST_SHARED) for ends in zip(both[one], both[other, ::-1], strict=True)]
            )
            # Steady ports, such as those that carry only keepalives, would all fit each other.
            swing = np.fmax.reduce([mismatch(side, np.roll(side, len(side) // 3)) for side in both[one]])
            if error < min(AGREE, swing / 2):
                fits.append((float(error), one, other))
    fits.sort()
    pairs, taken = [], set[int]()
    for error, one, other in fits:
        if taken.isdisjoint(ends := {one, other}):
            taken |= ends
            close = ({*rest} - ends for fit, *rest in fits if fit <= 1.5 * error + 1e-9 and len(ends & {*rest}) == 1)
            devices = (names[one][0], names[other][0])
            rivals = [names[port] for ports in close for port in ports if names[port][0] not in devices]
            pairs.append(Pair(names[one], names[other], rivals[0] if rivals else None))
    return sorted(pairs, key=lambda pair: pair.one)
