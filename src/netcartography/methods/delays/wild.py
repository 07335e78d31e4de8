"""Telling a wild probe from a slow link: only the link shows in the other probes that cross it."""

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Bools, Floats, Ints

SURPRISING = 4.0  # standard deviations
SET_ASIDE = 100.0  # the noise of a wild probe, in squares of its error
CLOSE, LOOSE = 0.85, 0.4  # the least ratio between the excesses of two probes in a row, and of three


def echoed(probed: sparse.csr_array, excess: Floats) -> tuple[Ints, Ints]:
    """The probes and links at which the probes before or after, on that link, have a like excess."""
    by_link = sparse.csc_array(probed)
    by_link.sort_indices()
    probe, link = by_link.indices, np.repeat(np.arange(probed.shape[1]), np.diff(by_link.indptr))
    size = excess[probe] / by_link.data
    ratio = np.minimum(size[1:] ** 2, size[:-1] ** 2) / np.where(size[1:] * size[:-1] > 0, size[1:] * size[:-1], np.inf)
    likeness = np.concatenate([[0, 0], np.where(link[1:] == link[:-1], ratio, 0), [0, 0]])
    pairs, triples = likeness[1:-1] > CLOSE, np.minimum(likeness[1:], likeness[:-1]) > LOOSE
    found = (pairs[1:] | pairs[:-1] | triples[2:] | triples[1:-1] | triples[:-2])[: len(size)]
    return probe[found].astype(np.int64), link[found]


def lonely(probed: sparse.csr_array, excess: Floats) -> Bools:
    """The probes whose excess no neighbour shares."""
    return np.bincount(echoed(probed, excess)[0], minlength=len(excess)) == 0


def agreed_jumps(probed: sparse.csr_array, errors: Floats, surprising: Bools, doubts: Floats) -> tuple[Floats, Bools]:
    """The squared jump of each link on which surprising probes agree and none disagrees, and those probes.

    `doubts` holds the error of the last probe on each link, if that probe was wild.
    """
    links = len(doubts)
    # The last probe on each link comes first, as if it had crossed that link alone.
    probe, link = echoed(sparse.vstack([sparse.eye_array(links), probed]), np.append(doubts, errors * surprising))
    agreed = (probe >= links) & (probed.T @ ~surprising < 0.5)[link]
    probe, jumps = probe[agreed] - links, np.zeros(links)
    np.maximum.at(jumps, link[agreed], errors[probe] ** 2)
    return jumps, np.isin(np.arange(len(errors)), probe)


def wild_chances(scores: Floats, rate: float) -> Floats:
    """The chance that each probe is wild, from its error in standard deviations and the `rate` of wild probes.

    Queues have heavy tails too (Student's, with four degrees of freedom). So where wild probes are rare, a large
    error is believed. A wild error is as likely in any of three decades, and is seldom negative.
    """
    wild = rate * np.where(scores > 0, 0.9, 0.1) / (7 * np.maximum(np.abs(scores), 1)) * (np.abs(scores) > SURPRISING)
    return wild / (wild + 0.375 * (1 + scores**2 / 4) ** -2.5)


def wild_rate(scores: Floats) -> float:
    """The likeliest share of wild probes, by expectation and maximisation."""
    rate, large = 0.05, scores[np.abs(scores) > SURPRISING]
    for _ in range(10):
        rate = (wild_chances(large, rate).sum() + 1) / (len(scores) + 100)
    return rate
