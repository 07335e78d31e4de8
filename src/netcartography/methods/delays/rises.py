"""The links on which delay rose.

The smoother proposes each spell, and the probes must bear it out. Links that the spell's probes crossed alike cannot
be told apart, and are named together.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.delays.probe_log import ProbeLog
from netcartography.methods.delays.resting import robust_spread
from netcartography.numerics.arrays import Floats, Ints

UNUSUAL = 6.0  # robust standard deviations of the link's own delay
MATERIAL = 0.1  # of the median probe
BRIDGED = 2  # steps; a shorter lull does not end a spell
LEAST_PROBES = 2


@dataclass(frozen=True)
class Rise:
    """In `steps`, the `probes` across `links` found `size` more than usual at the median, and the most at `peak`."""

    links: tuple[int, ...]
    steps: range
    peak: int
    size: float
    probes: int


def usual_delays(delay: Floats) -> Floats:
    """The lower of each link's median and that of its first fifth, so that a rise which lasts is still a rise."""
    known = delay[~np.isnan(delay[:, 0])]
    return np.minimum(np.median(known, axis=0), np.median(known[: len(known) // 5 + 1], axis=0))


def _habit(rise: Floats) -> float:
    """The standard deviation of a link's ordinary swings. A spell, however long, spoils few of these changes."""
    lag = len(rise) // 8 + 1
    return robust_spread(rise[lag:] - rise[:-lag]) / np.sqrt(2) if len(rise) > 1 else np.inf


def find_rises(
    log: ProbeLog, probed: sparse.csr_array, delay: Floats, signatures: Callable[[sparse.csc_array], Ints]
) -> list[Rise]:
    """`probed` has the links that each probe crossed, and `delay` the links' delays at each step.

    `signatures` gives the columns of a matrix numbers that are equal where the columns are alike, and 0 if empty.
    """
    usual = usual_delays(delay)
    raised, excess = np.nan_to_num(delay - usual), log.delay - probed @ usual
    signature, least = signatures(sparse.csc_array(probed)), MATERIAL * float(np.median(log.delay))
    proposals = []
    for value in np.unique(signature[signature != 0]):
        links = np.flatnonzero(signature == value)
        rise = raised[:, links].sum(axis=1)
        threshold = max(UNUSUAL * _habit(rise), least)
        proposals += [((rise[steps] ** 2).sum(), int(links[0]), steps, threshold) for steps in _spells(rise, threshold)]
    rises = []
    for _, link, steps, threshold in sorted(proposals, key=lambda proposal: -proposal[0]):
        inside = slice(log.bounds[steps.start], log.bounds[steps.stop])
        crossed = sparse.csc_array(probed[inside])
        shares = crossed[:, [link]].toarray().ravel()
        sizes = excess[inside][shares > 0] / shares[shares > 0]
        if len(sizes) < LEAST_PROBES or np.quantile(sizes, 0.25, method="lower") < threshold / 3:
            continue
        alike = np.flatnonzero((local := signatures(crossed)) == local[link])
        total = raised[steps][:, alike].sum(axis=1)
        rises.append(Rise(tuple(alike.tolist()), steps, steps[total.argmax()], float(np.median(sizes)), len(sizes)))
        # What this rise explains is no evidence for another.
        excess[inside] -= shares * np.maximum(total[log.step[inside] - steps.start], np.quantile(sizes, 0.25))
    return rises


def _spells(rise: Floats, threshold: float) -> Iterator[range]:
    """The stretches that pass the threshold, each as far as it stays above half of that."""
    steps = np.flatnonzero(rise > threshold / 2)
    for run in np.split(steps, np.flatnonzero(np.diff(steps) > BRIDGED + 1) + 1):
        if len(run) and rise[run].max() > threshold:
            yield range(int(run[0]), int(run[-1]) + 1)
