"""Finding, from the delays alone, the spells in which a circuit was down and its paths went round.

A slow link adds the same delay to every path that crosses it. A failure gives each path its own detour, whose length
the topology predicts. A spell counts only if the detours fit the probes, and fit them better than any one rise does.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from netcartography.methods.delays.probe_log import ProbeLog, group_medians
from netcartography.methods.delays.resting import resting_delays
from netcartography.methods.delays.routes import ALL_UP, Down, Routes
from netcartography.methods.delays.wild import SURPRISING
from netcartography.numerics.arrays import Bools, Floats

SWITCH = 8.0  # the log likelihood that a failure, or a repair, must bring
LEAST_RUN, LEAST_PATHS = 3, 3
FITTING = 0.75  # the share of a spell's probes that its detours must explain
MOST_CIRCUITS, ROUTED_PATHS = 12, 100_000  # circuits that are tried, and paths that may be routed anew for them


class _Spell(NamedTuple):
    gain: float
    steps: range
    down: Down


def find_failures(log: ProbeLog, routes: Routes) -> list[Down]:
    """The links that are down at each step. A failure that fills half of the log spoils the medians of the whole, so
    the usual delays are first taken from its opening.
    """
    probed = routes.matrix[log.path]
    for count in dict.fromkeys([min(max(len(log) // 8, 8 * routes.links), len(log)), len(log)]):
        if count < routes.links:
            break
        resting = resting_delays(probed[:count], log.delay[:count], routes)
        if any(down := failures_given(log, routes, resting.delay, resting.spread)):
            return down
    return [ALL_UP] * log.steps


def failures_given(log: ProbeLog, routes: Routes, usual: Floats, spread: float) -> list[Down]:
    """`usual` is each link's delay, and `spread` that of a probe about it. One circuit is down at a time."""
    probed = routes.matrix[log.path]
    excess = log.delay - probed @ usual
    runs = _longest_runs(probed, np.abs(excess) > SURPRISING / 2 * spread)
    suspects = [link for link in np.argsort(-runs, kind="stable").tolist() if runs[link] >= LEAST_RUN]
    circuits = list(dict.fromkeys(frozenset({link, int(routes.reverse[link])}) for link in suspects))
    tried = circuits[: np.clip(ROUTED_PATHS // log.paths, 1, MOST_CIRCUITS)]
    spells = [spell for down in tried for spell in _spells(log, routes, down, usual, excess, spread)]
    found = [ALL_UP] * log.steps
    for _, steps, down in sorted(spells, key=lambda spell: -spell.gain):
        if not any(found[steps.start : steps.stop]):
            found[steps.start : steps.stop] = [down] * len(steps)
    return found


def _longest_runs(probed: sparse.csr_array, odd: Bools) -> Floats:
    """For each link, the most odd probes that crossed it in a row."""
    by_link = sparse.csc_array(probed)
    link = np.repeat(np.arange(probed.shape[1]), np.diff(by_link.indptr))
    place = np.arange(len(link))
    broken = np.maximum(np.where(odd[by_link.indices], 0, place + 1), by_link.indptr[link])
    longest = np.zeros(probed.shape[1])
    np.maximum.at(longest, link, place + 1 - np.maximum.accumulate(broken))
    return longest


def _spells(log: ProbeLog, routes: Routes, down: Down, usual: Floats, excess: Floats, spread: float) -> list[_Spell]:
    crossing = routes.matrix[:, sorted(down)].toarray()
    moved = crossing.any(axis=1)[log.path]
    step, path, excess = log.step[moved], log.path[moved], excess[moved]
    detour = (routes.without(down) @ usual - routes.matrix @ usual)[path]
    # The traffic that moves also lengthens the queues on the detour.
    scale = spread + 0.05 * np.abs(detour)

    def likelihood(errors: Floats, chosen: slice) -> Floats:
        return -2 * np.log1p((errors / scale[chosen]) ** 2 / 3)

    gains = likelihood(excess - detour, slice(None)) - likelihood(excess, slice(None))
    spells = []
    for steps in _best_stretches(np.bincount(step, gains, log.steps).astype(float)):
        inside = slice(*np.searchsorted(step, [steps.start, steps.stop]))
        errors, shares = (excess - detour)[inside], crossing[path[inside]]
        side, share = shares.argmax(axis=1), shares.max(axis=1)
        rise = group_medians(side, excess[inside] / share, len(down))[side] * share
        better = (likelihood(errors, inside) - likelihood(excess[inside] - rise, inside)).sum()
        fitting = np.mean(np.abs(errors) < 3 * scale[inside])
        enough = len(np.unique(path[inside])) >= LEAST_PATHS
        if enough and fitting >= FITTING and better > max(SWITCH, 0.5 * len(errors)):
            spells.append(_Spell(gains[inside].sum(), steps, down))
    return spells


def _best_stretches(gains: Floats) -> list[range]:
    """The stretches with the most gain in all, where each start and each end before the last step costs `SWITCH`."""
    lead, leads = -np.inf, []  # of being inside over being outside
    for gain in gains.tolist():
        lead = min(max(lead, -SWITCH), SWITCH) + gain
        leads.append(lead)
    inside, flags = lead > 0, []
    for lead in leads[::-1]:
        inside = lead > -SWITCH if inside else lead > SWITCH
        flags.append(inside)
    edges = np.flatnonzero(np.diff(flags[::-1], prepend=False, append=False)).tolist()
    return list(map(range, edges[::2], edges[1::2]))
