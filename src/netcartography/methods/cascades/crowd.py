"""Following the crowd: a weak pull from every earlier adopter, whoever it is.

Without it, a craze or a shared shock would have to be explained by an edge between every two nodes.
"""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.sums import sum_by
from netcartography.numerics.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Crowd:
    """`earlier[b, e]` counts the adopters whose lead on event e falls in bin b.

    `at_risk[i, b]` is the time that node i spent in bin b of any other node's adoption.
    """

    earlier: np.ndarray
    at_risk: Floats

    @classmethod
    def of(cls, log: CascadeLog, law: DelayLaw, ties: bool) -> "Crowd":
        keys = log.cascade + 1j * log.age  # complex numbers sort by their real part first
        ages = np.concatenate([[0], np.cumsum(log.age)])

        def ahead(cascade: np.ndarray, age: Floats) -> tuple[np.ndarray, Floats]:
            """How many adopted before each age, and by how much in all."""
            first, stop = log.offsets[cascade], np.searchsorted(keys, cascade + 1j * age)
            return stop - first, (stop - first) * age - (ages[stop] - ages[first])

        passed = np.zeros((len(law.edges) + 1, len(keys)), np.float32)
        beyond = np.zeros((len(law.edges) + 1, log.nodes))
        for number, edge in enumerate(law.edges):
            passed[number], waited = ahead(log.cascade, log.age - edge)
            whole = ahead(np.arange(len(log.start)), log.watched - edge)[1]
            spared = sum_by(log.node, whole[log.cascade] - waited, log.nodes)
            beyond[number] = np.cumsum(whole[::-1])[::-1][log.entry] - spared
        if ties:
            # Any of them may be a parent by an edge, so all must count here, or a shared shock would favour edges.
            passed[0] += np.searchsorted(keys, keys, side="right") - np.searchsorted(keys, keys) - 1
        return cls(passed[:-1] - passed[1:], np.maximum(beyond[:-1] - beyond[1:], 0).T)

    def at_events(self, law: DelayLaw) -> Floats:
        """Each event's hazard, for a node of rate 1."""
        return (law.heights.astype(np.float32) @ self.earlier).astype(float)

    def counts_by_bin(self, law: DelayLaw, followed: Bools) -> Floats:
        """The expected delays of the events that followed the crowd."""
        pulls = law.heights[:, None] * self.earlier[:, followed]
        return pulls @ (1 / pulls.sum(axis=0))
