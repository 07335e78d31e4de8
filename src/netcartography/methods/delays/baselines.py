"""The simpler methods that the filter is compared with. Each uses only the past."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from netcartography.methods.delays.link_space import Belief, Step, as_rows, kriged, take_probes
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.methods.delays.ranges import held_out, range_factors
from netcartography.methods.diffusion_wavelets import wavelet_dictionary
from netcartography.methods.link_graph import shared_flows
from netcartography.numerics.arrays import Floats

KRIGING_NOISE = 1e-4  # of a link's variance
ASSUMED_ERRORS = np.array([-0.5, 0.5])  # of the estimate


def last_value(log: ProbeLog) -> Floats:
    """A path that has had no probe takes the mean of those that have."""
    latest = pd.DataFrame(log.table()).ffill()
    return np.where(latest.isna(), latest.mean(axis=1).to_numpy()[:, None], latest)


def static_kriging(log: ProbeLog, matrix: sparse.csr_array) -> Floats:
    """Network kriging (Chua, Kolaczyk and Crovella): each step alone, with independent links of one unknown mean."""
    links = matrix.shape[1]
    delays, ones, none = np.full((log.steps, log.paths), np.nan), np.ones(links), np.zeros((0, links))
    for t in np.unique(log.step):
        found = log.delay[log.at(t)]
        step = Step(ones, ones, none, ones, as_rows(matrix[log.path[log.at(t)]]), found, 0 * found + KRIGING_NOISE)
        level = Belief(np.zeros(links), np.full((links, links), 1e4))
        delays[t] = matrix @ kriged(level, ones, take_probes(level, step))[0].mean
    return pd.DataFrame(delays).ffill().to_numpy()


def diffusion_wavelet_delays(log: ProbeLog, matrix: sparse.csr_array) -> Floats:
    """Each step's sparsest expansion in the wavelets of the graph that joins paths by their shared links (Coates,
    Pointurier and Rabbat). It expands the delay per hop, since neighbouring paths differ in length.
    """
    hops = matrix.sum(axis=1)
    per_hop, probed = log.table() / hops, np.unique(log.step)
    scale = float(np.nanmean(np.abs(per_hop[probed[0]]))) or 1.0
    delays = np.full(per_hop.shape, np.nan)
    delays[probed] = wavelet_dictionary(shared_flows(matrix), scale).reconstruct(per_hop[probed]) * hops
    return pd.DataFrame(delays).ffill().to_numpy()


def with_past_errors(log: ProbeLog, method: Callable[[ProbeLog], Floats]) -> Estimate:
    """A method's estimate, with ranges from its relative errors on earlier probes that were hidden from it."""
    hidden = held_out(len(log)) & (np.arange(len(log)) > 0)
    trial, spare = np.maximum(method(log.only(~hidden)), 0), log.only(hidden)
    errors = (spare.delay - trial[spare.step, spare.path]) / _scale(trial)[spare.step, spare.path]
    delay, factors, first = np.maximum(method(log), 0), np.empty((2, log.steps, 1)), 0
    while first < log.steps:
        factors[:, first:] = range_factors(errors[: spare.bounds[first]], ASSUMED_ERRORS)[:, None, None]
        first += first // 4 + 1
    return Estimate(delay, *np.maximum(delay + _scale(delay) * factors, 0))


def _scale(delay: Floats) -> Floats:
    """What an error is relative to. An estimate near zero is no more exact for it."""
    return np.maximum(delay, delay.mean(axis=1, keepdims=True) / 4) + 1e-9
