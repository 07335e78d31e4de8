"""Where the sampler starts: near the unpenalised optimum, which has no false summit to get caught on."""

import numpy as np

from netcartography.methods.cascades.contacts import Contacts
from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.parents import EXTERNAL
from netcartography.methods.cascades.sums import sum_by
from netcartography.numerics.arrays import Floats, Ints

ROUNDS, STEPS_PER_ROUND = 6, 5
EXTERNAL_SHARE = 0.05  # left at full strength, external influence claims a dense core before its edges can


def first_parents(
    log: CascadeLog, contacts: Contacts, law: DelayLaw, outside: Floats, rate: float, random: np.random.Generator
) -> tuple[Ints, DelayLaw]:
    """Run EM from one `rate` for all pairs, and draw each event's parent. `outside` is its external hazard."""
    rates, outside = np.full(len(contacts.at_risk), rate), EXTERNAL_SHARE * outside[log.by_node[0]]
    for _ in range(ROUNDS):
        exposures = contacts.at_risk @ law.heights + 1 / rate
        for _ in range(STEPS_PER_ROUND):
            shares = contacts.shares(rates, contacts.pair, law, outside)[0]
            rates = sum_by(contacts.pair, shares, len(rates)) / exposures
            rates[rates < 1e-30 * rate] = 0
        law = law.refitted(sum_by(contacts.bin, shares, len(law.edges)), rates @ contacts.at_risk)
    running = np.concatenate([[0], np.cumsum(shares)])
    drawn = np.searchsorted(running, running[contacts.offsets[:-1]] + random.random(len(outside)), side="right") - 1
    inside = drawn < contacts.offsets[1:]
    parent = np.full(len(outside), EXTERNAL)
    parent[log.by_node[0][inside]] = contacts.cause[drawn[inside]]
    # Parents drawn independently among tied events could form a loop.
    return np.where(log.age[parent] == log.age, EXTERNAL, parent), law
