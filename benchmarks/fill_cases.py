"""Loads with known truth, the ways in which pollers lose them, and how an estimate is scored."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import netcartography as nc
from benchmarks.data import NETWORKS, Backbone, measured_backbone, public
from benchmarks.settings import sized

SIMULATED = "AttMpls", "Fccn"
NOISE = 0.005
OUTAGE_HOURS = 1, 12


def backbone(name: str) -> Backbone:
    """A measured backbone, or three simulated days on a network of the Topology Zoo."""
    if name in NETWORKS:
        return measured_backbone(name)
    topology = nc.read_topology(public(f"topologies/zoo/{name}.graphml"))
    return Backbone(topology, nc.simulate(topology, days=sized(3, 0.5), failures_per_day=0).flows.astype(float))


def noisy(loads: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return loads * random.normal(1, NOISE, loads.shape)


@dataclass(frozen=True)
class Loss:
    """`fate` names what a counter falls silent with, for hours. Without it, each poll is lost on its own."""

    share: float = 0.2
    fate: Callable[[str], str] | None = None
    edge_counters: bool = True

    def polled(self, truth: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
        if self.fate is None:
            return noisy(truth, random).mask(random.random(truth.shape) < self.share)
        lost, fates = np.zeros(truth.shape, bool), truth.columns.map(self.fate)
        while lost.mean() < self.share:
            began = truth.index[random.integers(len(truth))]
            ended = began + pd.Timedelta(hours=random.uniform(*OUTAGE_HOURS))
            lost[np.ix_((began <= truth.index) & (truth.index < ended), fates == random.choice(fates))] = True
        return noisy(truth, random).mask(lost)


def sender(counter: str) -> str:
    return counter.split("->")[0].removesuffix(":in").removesuffix(":out")


LOSSES = {
    "20% of polls, at random": Loss(),
    "50%, at random": Loss(share=0.5),
    "20%, in runs of 1 to 12 hours on one counter": Loss(fate=str),
    "20%, in such runs on all that one router sends": Loss(fate=sender),
    "20%, at random, with no edge counters": Loss(edge_counters=False),
}


def impute(polled: pd.DataFrame) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return IterativeImputer().fit_transform(polled.to_numpy())


def scores(truth: np.ndarray, estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, float]:
    """Σ|error| / Σ truth, the share of the truth inside the ranges, and Winkler's score on the scale of the error."""
    missed = np.abs(truth - np.clip(truth, low, high))
    return {
        "error": np.abs(estimate - truth).sum() / truth.sum(),
        "coverage": np.mean(missed <= 1e-6 * truth),  # the demands are in single precision
        "interval score": (high - low + 20 * missed).sum() / truth.sum(),
    }
