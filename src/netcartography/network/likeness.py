"""Comparing ports by their traffic: the two ends of a link agree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netcartography.network.series import Port
from netcartography.numerics.arrays import Floats

AGREE = 0.05  # the two ends of a link are polled at different moments, and may count different headers
LEAST_SHARED = 12

Interface = tuple[str, str]


def mismatch(one: Floats, other: Floats, least: int = 3) -> float:
    """The median difference, as a share of the larger value. NaN with too few busy samples in common."""
    larger = np.maximum(one, other)
    busy = larger > 0
    return float(np.median(np.abs(one - other)[busy] / larger[busy])) if busy.sum() >= least else np.nan


@dataclass(frozen=True)
class Pair:
    """Two ports that look like the ends of one link. `rival` fits one of them nearly as well."""

    one: Interface
    other: Interface
    rival: Interface | None = None


def coarsened(rates: Floats) -> Floats:
    """Means over a few polls, on which two ends agree even if bursty traffic is polled at different moments."""
    size = rates.shape[-1]
    block = min(max(size // (8 * LEAST_SHARED), 1), max(6, size // 500))
    blocks = rates[..., : size // block * block].reshape(*rates.shape[:-1], -1, block)
    seen = np.count_nonzero(~np.isnan(blocks), axis=-1)
    return np.nansum(blocks, axis=-1) / np.where(2 * seen > block, seen, np.nan)


def pair_ports(rates: Mapping[Port, Floats]) -> list[Pair]:
    """Pair ports on different devices where each receives what the other sends."""
    from scipy.spatial import KDTree

    busy = {port[:2] for port, values in rates.items() if (values > 0).sum() >= LEAST_SHARED}
    names = [name for name in dict.fromkeys(port[:2] for port in rates) if name in busy]
    names = [name for name in names if Port(*name, "in") in rates and Port(*name, "out") in rates]
    if len(names) < 2:
        return []
    both = np.array([[rates[Port(*name, "in")], rates[Port(*name, "out")]] for name in names])
    both = coarsened(both)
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
