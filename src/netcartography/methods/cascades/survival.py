"""The influence graph behind an event log, from a survival likelihood.

Node i adopts a cascade with the hazard  external + Σ (αⱼᵢ + γᵢ)·k(t − tⱼ)  over the nodes j that already have it.
The delay law k is shared and learned, and γ is the pull of the crowd. A pair is an edge with a small prior chance, and
then has a gamma rate; otherwise α is 0.
Parents are sampled, and between sweeps the priors and the laws are refitted, so there is nothing to tune.
"""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.methods.cascades.contacts import find_contacts
from netcartography.methods.cascades.crowd import Crowd
from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.edge_chances import edge_chances
from netcartography.methods.cascades.external import External, ExternalRisk
from netcartography.methods.cascades.log import CascadeLog, offsets_of
from netcartography.methods.cascades.parents import CROWD, EXTERNAL, sweep_parents
from netcartography.methods.cascades.priors import GammaPrior
from netcartography.methods.cascades.screening import promising_pairs
from netcartography.methods.cascades.sums import sum_by
from netcartography.methods.cascades.warm_start import first_parents
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import require_positive

LIKELY = 0.4  # F1 is highest for a cut at half of itself, and it is mostly near 0.8
SHAPES = np.geomspace(1, 32, 11)  # below 1, edges too weak to see would be the commonest
SCREENINGS, STEPS_PER_SCREENING, AVERAGED_STEPS = 3, 12, 30
EVENTS_AT_FULL_EFFORT, LEAST_EFFORT = 300_000, 0.33  # a large log settles the priors and the laws in fewer steps
PAIRS_AT_FULL_EFFORT = 1e9  # beyond, the last screening would take a fifth of the time, and is left out
CONTACTS_PER_STEP, SWEEPS_PER_STEP = 3e6, (3, 20)
CONTACTS_HELD, SOURCES_PER_TARGET = 1.2e7, (12, 100)


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceFit(Brief):
    """Pairs of nodes, sorted by target, each with its chance of being an edge and its mean rate.

    The rate is per unit of time, at the delays at which cascades usually pass. `crowd_rates` are γ, by node.
    """

    source: Ints
    target: Ints
    confidence: Floats
    rate: Floats
    law: DelayLaw
    crowd_rates: Floats
    external: External
    ties: bool

    def likely(self, least_confidence: float = LIKELY) -> "InfluenceFit":
        """Only the pairs that are at least this likely to be an edge."""
        require_confidence(least_confidence=least_confidence)
        kept = self.confidence >= least_confidence
        return replace(self, **{name: getattr(self, name)[kept] for name in ("source", "target", "confidence", "rate")})


def require_confidence(**chances: float | None) -> None:
    for name, chance in chances.items():
        if chance is not None and not (isinstance(chance, Real) and 0 < chance <= 1):
            raise InputError(f"{name} is {chance}. Give a chance above 0 and at most 1, such as 0.9.")


def fit_influence(
    log: CascadeLog, *, ties: bool = True, edges: bool = True, crowd: bool = True, effort: float = 1.0, seed: int = 0
) -> InfluenceFit:
    """One graph for the whole log. `likely()` keeps its edges.

    With `ties` a node may pass a cascade to another at the same time stamp. Leaving out the `edges` or the `crowd`
    gives a model to compare with. `effort` multiplies the sampler's steps.
    """
    if not isinstance(log, CascadeLog):
        raise InputError(f"log is of type {type(log).__name__}. Make one with CascadeLog.from_events.")
    require_positive(effort=effort)
    effort *= np.clip(EVENTS_AT_FULL_EFFORT / len(log.node), LEAST_EFFORT, 1)
    chain = _Chain(log, ties, crowd, np.random.default_rng(seed))
    for screening in range(SCREENINGS):
        if edges and (screening < SCREENINGS - 1 or log.pairs <= PAIRS_AT_FULL_EFFORT):
            chain.screen(restart=screening < SCREENINGS - 1)
        for _ in range(int(np.ceil(effort * STEPS_PER_SCREENING))):
            chain.step()
    steps = int(np.ceil(effort * AVERAGED_STEPS))
    sums = chain.step()
    for _ in range(steps - 1):
        sums = [total + drawn for total, drawn in zip(sums, chain.step(), strict=True)]
    confidence, rate, heights, crowd_rates, outside_rates, outside_heights, appeal = (total / steps for total in sums)
    law, outside_law = replace(chain.law, heights=heights), replace(chain.law, heights=outside_heights)
    external = replace(chain.external, rates=outside_rates, appeal=appeal, law=outside_law)
    return InfluenceFit(chain.source, chain.target, confidence, rate, law, crowd_rates, external, ties)


class _Chain:
    def __init__(self, log: CascadeLog, ties: bool, crowd: bool, random: np.random.Generator) -> None:
        self.log, self.ties, self.random = log, ties, random
        self.law = DelayLaw.first_guess(log)
        self.risk = ExternalRisk(log, self.law)
        self.external = self.risk.first_guess(self.law)
        self.hazards = self.risk.hazards(self.external)
        self.parent = np.full(len(log.node), EXTERNAL)
        self.strength = GammaPrior(1, 0.5 / (np.median(log.age[~log.seed]) if log.age.any() else 1))
        self.crowd, self.crowd_counts = Crowd.of(log, self.law, ties), crowd
        self.conformity = GammaPrior(8, 0.1 * len(log.node) / ((self.crowd.at_risk @ self.law.heights).sum() or 1))
        self._watch(np.zeros(0, np.int64))

    def _watch(self, pairs: Ints) -> None:
        self.target, self.source = np.divmod(pairs, self.log.nodes)
        self.chances = np.full(len(pairs), min(2 / self.log.nodes, 0.2))
        self.contacts = find_contacts(self.log, self.source, self.target, self.law, self.ties)

    def screen(self, restart: bool) -> None:
        """Keep the pairs in use, and replace the others with those that would best explain what is left."""
        log, passed = self.log, self.parent >= 0
        most = int(np.clip(CONTACTS_HELD / len(log.node), *SOURCES_PER_TARGET))
        used = log.node[passed] * log.nodes + log.node[self.parent[passed]]
        self._watch(np.union1d(used, promising_pairs(log, self.law, self.hazards, most)))
        if restart:
            outside, rate = self.risk.hazards(self.external), self.strength.mean
            self.parent, self.law = first_parents(log, self.contacts, self.law, outside, rate, self.random)
            self._redraw_external()

    def _redraw_external(self) -> None:
        self.external = self.risk.redrawn(self.external, (self.parent == EXTERNAL) & ~self.log.seed, self.random)

    def step(self) -> list[Floats]:
        """Sweep, then refit everything else. Returns the quantities that the fit averages."""
        log, contacts, law, external, random = self.log, self.contacts, self.law, self.external, self.random
        exposures, crowd_exposures = contacts.at_risk @ law.heights, self.crowd.at_risk @ law.heights
        unseen = self.chances * self.strength.chance_of_none(exposures)
        doubt = unseen / (unseen + 1 - self.chances)
        counts, by_bin, confidence, rate = self._sweep(exposures, crowd_exposures, doubt)
        self._redraw_external()
        edge = (counts > 0) | (random.random(len(counts)) < doubt)
        if len(edge):
            self.chances = edge_chances(self.source, self.target, edge, log.nodes, random)

        followed = self.parent == CROWD
        followings = sum_by(log.node, followed, log.nodes)
        crowd_rates = self.conformity.posterior(followings, crowd_exposures) * self.crowd_counts
        at_risk = self.strength.draw(counts[edge], exposures[edge], random) @ contacts.at_risk[edge]
        by_bin += self.crowd.counts_by_bin(law, followed)
        self.law = law.refitted(by_bin, at_risk + crowd_rates @ self.crowd.at_risk)
        self.conformity = self.conformity.refitted(followings, self.crowd.at_risk @ self.law.heights, SHAPES, random)
        if counts.any():
            exposures = contacts.at_risk[edge] @ self.law.heights
            self.strength = self.strength.refitted(counts[edge], exposures, SHAPES, random)
        return [confidence, rate, law.heights, crowd_rates, external.rates, external.law.heights, external.appeal]

    def _sweep(self, exposures: Floats, crowd_exposures: Floats, doubt: Floats) -> tuple[Floats, ...]:
        log, contacts, external = self.log, self.contacts, self.external
        outside = external.rate_prior.scale(self.risk.of_nodes(external.law, external.appeal)[:, 0])
        pulls = (
            self.crowd.at_events(self.law) * self.conformity.scale(crowd_exposures)[log.node] * self.crowd_counts,
            self.risk.at_events(external.law, external.appeal) * outside[log.node],
        )
        sweeps = int(np.clip(CONTACTS_PER_STEP / (len(contacts.pair) + len(log.node)), *SWEEPS_PER_STEP))
        (counts, confidence, rate), by_bin = np.zeros((3, len(doubt))), np.zeros(len(self.law.edges))
        sweep_parents(
            (*log.by_node, log.age),
            (contacts.offsets, contacts.pair, contacts.cause, contacts.bin, offsets_of(self.target, log.nodes)),
            (self.law.heights, float(self.strength.shape), self.strength.scale(exposures), doubt),
            (np.array(pulls), np.array([self.conformity.shape, external.rate_prior.shape], float)),
            self.parent,
            sweeps,
            int(self.random.integers(2**31)),
            (counts, by_bin, confidence, rate, self.hazards),
        )
        return counts, by_bin, confidence / sweeps, rate / sweeps
