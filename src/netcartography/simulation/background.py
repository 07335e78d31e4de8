"""The traffic of an uneventful week. Arrays here have a row per flow, so that one flow's history is contiguous."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import lapack

from netcartography.network.routing import Routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats
from netcartography.simulation.capacity import fit_to_capacity, typical_link_load

Flows = NDArray[np.float32]

# Standard deviations of logarithms, chosen to lie between those of the Abilene and GÉANT backbones.
ROUTER_SPREAD = 1.1
AFFINITY_SPREAD = 1.0
# (correlation time in seconds, deviation of a flow as large as a typical link's load)
FLUCTUATIONS = ((240, 0.055), (3600, 0.06), (86_400, 0.2))
ROUTER_FLUCTUATION = (7200, 0.04)
VARIANCE_POWER = 1.6  # variance grows as this power of the mean
MOST_RESTLESS = 3.5  # no flow fluctuates more than this many times the deviations above

BURSTY_SHARE = 0.2
BURSTS_PER_DAY = 10
BURST_SECONDS = 500
BLOCK_VALUES = 1_000_000


def background_flows(routing: Routing, time: pd.DatetimeIndex, step_s: float, random: np.random.Generator) -> Flows:
    """Mean × daily cycle × log-normal fluctuation, plus the bursts that some flows make a habit of."""
    routers = len(routing.topology.nodes)
    means = fit_to_capacity(routing, _mean_sizes(routing, random))
    typical = typical_link_load(routing, means)
    restless = np.minimum((means / typical) ** (VARIANCE_POWER / 2 - 1), MOST_RESTLESS)
    restless *= random.lognormal(0, 0.25, len(means))
    cycles = _log_cycles(routing.topology, time, random)
    sending, receiving = cycles / 2 + ROUTER_FLUCTUATION[1] * _wander(
        (2, routers, len(time)), step_s / ROUTER_FLUCTUATION[0], random
    )
    variance = sum(deviation**2 for _, deviation in FLUCTUATIONS)
    flows = np.empty((len(means), len(time)), np.float32)
    rows = max(BLOCK_VALUES // len(time), 1)
    for first in range(0, len(means), rows):
        block = slice(first, first + rows)
        source, target = routing.pairs[block].T
        own = sum(size * _wander(flows[block].shape, step_s / memory, random) for memory, size in FLUCTUATIONS)
        level = (np.log(means[block]) - variance * restless[block] ** 2 / 2).astype(np.float32)
        own *= restless[block, None].astype(np.float32)
        flows[block] = np.exp(level[:, None] + sending[source] + receiving[target] + own)
    _add_bursts(flows, np.sqrt(means * typical), step_s, random)
    return flows


def _mean_sizes(routing: Routing, random: np.random.Generator) -> Floats:
    """Gravity, bent by each router's imbalance and by an affinity that a flow partly shares with its reverse."""
    routers, (source, target) = len(routing.topology.nodes), routing.pairs.T
    sends, receives = random.normal(0, ROUTER_SPREAD, routers) + random.normal(0, 0.3, (2, routers))
    mutual = random.normal(0, AFFINITY_SPREAD / 2, (routers, routers))
    affinity = (mutual + mutual.T)[source, target] + random.normal(0, AFFINITY_SPREAD / np.sqrt(2), len(source))
    return np.exp(sends[source] + receives[target] + affinity)


def _log_cycles(topology: Topology, time: pd.DatetimeIndex, random: np.random.Generator) -> Flows:
    """Each router's day and week in its own solar time. One with no coordinates keeps the others' median time."""
    known = {node: place[0] for node, place in topology.coordinates.items()}
    usual = np.median(list(known.values())) if known else 0.0
    longitude = np.array([known.get(node, usual) for node in topology.nodes])[:, None]
    since_monday = ((time - pd.Timestamp("2001-01-01", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()
    day = since_monday + longitude / 360
    busy_hour, depth, weekend_dip = (
        random.normal(mean, spread, longitude.shape) for mean, spread in ((16, 1.2), (0.27, 0.06), (0.25, 0.07))
    )
    phase = 2 * np.pi * (day - busy_hour / 24)
    weekend = np.exp(-((((day - 2.6) % 7 - 3.5) / 1.05) ** 6))
    return (depth * (np.cos(phase) - 0.25 * np.cos(2 * phase)) - weekend_dip * (weekend - 2 / 7)).astype(np.float32)


def _wander(shape: tuple[int, ...], decay: float, random: np.random.Generator) -> Flows:
    """Stationary first-order autoregressions of unit variance, along the last axis."""
    kept = np.exp(-decay)
    shocks = random.standard_normal(shape, np.float32)
    shocks[..., 1:] *= np.float32(np.sqrt(1 - kept**2))
    # The recursion is a bidiagonal system. Importing scipy.signal for it would take half a second.
    bands = np.full((2, shape[-1]), -kept, np.float32)
    return lapack.stbtrs(bands, shocks.reshape(-1, shape[-1]).T, "L", diag="U", overwrite_b=True)[0].T.reshape(shape)


def _add_bursts(flows: Flows, reach: Floats, step_s: float, random: np.random.Generator) -> None:
    """A bursty flow has its own rate and its own usual size of burst, a share of `reach`."""
    samples = flows.shape[1]
    bursty = np.flatnonzero(random.random(len(flows)) < BURSTY_SHARE)
    counts = random.poisson(random.lognormal(0, 0.7, len(bursty)) * BURSTS_PER_DAY * samples * step_s / 86_400)
    usual = 0.5 * reach[bursty] * random.lognormal(0, 0.6, len(bursty))
    flow, size = np.repeat(bursty, counts), np.repeat(usual, counts) * random.lognormal(0, 0.4, counts.sum())
    sample = random.integers(samples, size=len(flow))
    left = random.lognormal(np.log(BURST_SECONDS / step_s), 0.7, len(flow))
    while len(flow):
        np.add.at(flows, (flow, sample), (size * np.minimum(left, 1)).astype(np.float32))
        going = (left > 1) & (sample < samples - 1)
        flow, size, sample, left = flow[going], size[going], sample[going] + 1, left[going] - 1
