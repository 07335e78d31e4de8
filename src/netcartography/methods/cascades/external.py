"""Adoptions that no other node caused.

Their hazard is a product: the node's rate, the cascade's appeal, the known susceptibility of that node to that cascade,
and a law of the cascade's age. The appeal keeps a cascade that reached everyone from looking like many edges.
"""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.brief import Brief
from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.priors import GammaPrior
from netcartography.methods.cascades.sums import sum_by
from netcartography.numerics.arrays import Bools, Floats, Ints

SHAPES = np.geomspace(0.25, 32, 8)
LEAST_SUSCEPTIBILITY = 1e-9  # an adoption with no possible parent must still have a cause


@dataclass(frozen=True, eq=False, repr=False)
class External(Brief):
    rates: Floats
    appeal: Floats
    law: DelayLaw
    rate_prior: GammaPrior
    appeal_prior: GammaPrior


class ExternalRisk:
    """Sums over all cells (cascade, node) in the time of a pass over the events.

    Most cells wait out the whole cascade with susceptibility 1. The others are listed, as corrections.
    """

    def __init__(self, log: CascadeLog, law: DelayLaw) -> None:
        self._log = log
        where, whose, values = log.susceptibility
        keys = np.concatenate([log.cascade * log.nodes + log.node, where * log.nodes + whose])
        cells, position = np.unique(keys, return_inverse=True)
        adopted, stated = position[: len(log.node)], position[len(log.node) :]
        self._cascade, self._node = np.divmod(cells, log.nodes)
        factor, waited = np.ones(len(cells)), log.watched[self._cascade]
        factor[stated], waited[adopted] = values, log.age
        self._present = self._cascade >= log.entry[self._node]
        self._factor = factor * self._present
        self._waited, self._whole = law.locate(waited), law.locate(log.watched)
        self._event_factor, self._event_bin = (
            np.maximum(factor[adopted], LEAST_SUSCEPTIBILITY),
            self._waited[0][adopted],
        )

    def first_guess(self, law: DelayLaw) -> External:
        """Every adoption is external."""
        appeal = np.ones(len(self._log.start))
        rate = max((~self._log.seed).sum(), 1) / (self.of_nodes(law, appeal).sum() or 1.0)
        return External(np.full(self._log.nodes, rate), appeal, law, GammaPrior(1, rate), GammaPrior(32, 1))

    def at_events(self, law: DelayLaw, appeal: Floats) -> Floats:
        """Each event's external hazard, for a node of rate 1."""
        return self._event_factor * appeal[self._log.cascade] * law.heights[self._event_bin]

    def hazards(self, external: External) -> Floats:
        return self.at_events(external.law, external.appeal) * external.rates[self._log.node]

    def _corrections(self, law: DelayLaw) -> tuple[Floats, Floats]:
        whole = law.integral(*self._whole)
        return whole, self._factor * law.integral(*self._waited) - self._present * whole[self._cascade]

    def of_nodes(self, law: DelayLaw, appeal: Floats, group: Ints | None = None, groups: int = 1) -> Floats:
        """Each node's exposure in each `group` of cascades, shape (nodes, groups)."""
        log, (whole, corrections) = self._log, self._corrections(law)
        group = np.zeros(len(appeal), np.int64) if group is None else group
        entries, entry = np.unique(log.entry, return_inverse=True)
        era = np.searchsorted(entries, np.arange(len(appeal)), side="right") - 1
        eras = sum_by(era * groups + group, appeal * whole, len(entries) * groups).reshape(-1, groups)
        cells = self._node * groups + group[self._cascade]
        listed = sum_by(cells, appeal[self._cascade] * corrections, log.nodes * groups).reshape(-1, groups)
        return np.maximum(np.cumsum(eras[::-1], axis=0)[::-1][entry] + listed, 0)

    def _rates_present(self, rates: Floats) -> Floats:
        return np.cumsum(sum_by(self._log.entry, rates, len(self._log.start)))

    def of_cascades(self, law: DelayLaw, rates: Floats) -> Floats:
        whole, corrections = self._corrections(law)
        listed = sum_by(self._cascade, rates[self._node] * corrections)
        return np.maximum(self._rates_present(rates) * whole + listed, 0)

    def _of_bins(self, law: DelayLaw, rates: Floats, appeal: Floats) -> Floats:
        waiting = self._rates_present(rates) - sum_by(self._cascade, rates[self._node] * self._present)
        weights = np.maximum(waiting, 0) * appeal, rates[self._node] * appeal[self._cascade] * self._factor
        size = len(law.edges)
        return np.add(*(
            law.time_in_bins(sum_by(bins, weight, size), sum_by(bins, weight * rest, size))
            for (bins, rest), weight in zip((self._whole, self._waited), weights, strict=True)
        ))  # fmt: skip

    def redrawn(self, external: External, unexplained: Bools, random: np.random.Generator) -> External:
        """One round of Gibbs sampling, given the events that have no parent."""
        log, law = self._log, external.law
        by_node = sum_by(log.node, unexplained, log.nodes)
        by_cascade = sum_by(log.cascade, unexplained)
        rates = external.rate_prior.draw(by_node, self.of_nodes(law, external.appeal)[:, 0], random)
        exposures = self.of_cascades(law, rates)
        spread = external.appeal_prior.refitted(by_cascade, exposures, SHAPES, random)
        appeal = spread.draw(by_cascade, exposures, random) / spread.mean
        by_bin = sum_by(self._event_bin, unexplained, len(law.edges))
        law = law.refitted(by_bin, self._of_bins(law, rates, appeal))
        exposures = self.of_nodes(law, appeal)[:, 0]
        prior = external.rate_prior.refitted(by_node, exposures, SHAPES, random)
        return External(prior.posterior(by_node, exposures), appeal, law, prior, GammaPrior(spread.shape, 1))
