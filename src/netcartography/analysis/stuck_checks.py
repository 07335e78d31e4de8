"""Counters that stand still, told from links that are idle or steady by their routers' books."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netcartography.analysis.counter_checks import LEAST_LASTING, lasting_samples, when
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding, Severity
from netcartography.network.balance import Balance, median_seen
from netcartography.network.mistakes import Mistake
from netcartography.network.series import runs
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import format_rate


@dataclass(frozen=True)
class _Standstill:
    column: int
    rows: Ints
    level: float
    always: bool


def _standstills(values: Floats, lasting: int) -> Iterator[_Standstill]:
    """Each counter's longest run of one value, if its own habit of repeating, or of idling, cannot account for it."""
    for column, rates in enumerate(values.T):
        rows = np.flatnonzero(~np.isnan(rates))
        same = np.diff(rates[rows]) == 0
        starts, stops = runs(same)
        if not len(starts) or (lengths := stops - starts + 1).max() < min(lasting, max(len(rows), LEAST_LASTING)):
            continue
        longest, long = lengths.argmax(), lengths >= lasting
        habit = (same.sum() - (lengths[long] - 1).sum()) / max(len(same) - (lengths[long] - 1).sum(), 1)
        if habit < 0.3 or same.all():
            still = rows[starts[longest] : stops[longest] + 1]
            yield _Standstill(column, still, float(rates[still[0]]), bool(same.all()))


class StuckCounters:
    """Those that seem stuck are taken out of `balance`, where they would look like another fault."""

    def __init__(self, observations: Observations, balance: Balance | None, opposite: dict[int, int]) -> None:
        self._observations, self._balance = observations, balance
        self.findings: list[Finding] = []
        self._idle: list[_Standstill] = []
        found = list(_standstills(observations.values, lasting_samples(observations)))
        others_move = 2 * sum(each.always for each in found) < len(observations.counters)
        stuck, doubted = [], []
        for each in found:
            off, sound = self._witnesses(each)
            back = observations.values[each.rows, opposite[each.column]] if each.column in opposite else np.zeros(1)
            # An idle or a steady link leaves its routers in balance; a stuck counter does not.
            if len(off) == 2 or (off and each.level > 0 and not (sound and each.always)):
                stuck.append(each)
            elif off and not sound:
                self._idle.append(each)
            elif each.level > 0 and others_move and not (each.always and (sound or observations.unit == "percent")):
                advice = "which real traffic does not. Check whether the poller repeats its last value."
                self._report(each, "warning", "reads exactly", advice)
                doubted.append(each)
            elif each.level == 0 and not each.always and not sound and median_seen(back) > 0:
                advice = "while the other direction carries traffic. Unless routing changed, the counter is stuck."
                self._report(each, "note", "reads", advice)
        for each in stuck:
            self._condemn(each)
        for each in doubted:
            self._withdraw(each)

    def account_for(self, mistakes: list[Mistake]) -> list[Mistake]:
        """A zero with one router against it is stuck only if nothing else explains that. Gives the mistakes left."""
        left = list(mistakes)
        for each in sorted(self._idle, key=lambda each: (each.always, len(each.rows))):
            off, _ = self._witnesses(each)
            for mistake in left:
                if mistake.kind == "unbalanced" and mistake.routers[0] in off and self._coincide(each, mistake):
                    self._condemn(each)
                    left.remove(mistake)
                    break
        return left

    def _coincide(self, still: _Standstill, mistake: Mistake) -> bool:
        """Books are judged in windows, so their fault is dated to within one."""
        margin = 4 * lasting_samples(self._observations)
        return still.rows[0] - margin <= mistake.rows[0] and mistake.rows[1] <= still.rows[-1] + margin

    def _witnesses(self, still: _Standstill) -> tuple[list[int], list[int]]:
        """The routers whose books are off in a way that this counter could cause, and those whose books are sound."""
        off: list[int] = []
        sound: list[int] = []
        if self._balance is None:
            return off, sound
        for router in self._balance.routers_of([still.column]):
            books = self._balance.books([router], still.rows)
            lacks = self._balance.signs[router, still.column] * median_seen(books.excess) < 0
            if (misfit := books.misfit()) > 1 and (lacks or still.level > 0):
                off.append(router)
            elif not np.isnan(misfit):
                sound.append(router)
        return off, sound

    def _condemn(self, still: _Standstill) -> None:
        advice = "while its router's other counters show that it is not so. Check the poller, and the port's name."
        self._report(still, "error", "is stuck at", advice)
        self._withdraw(still)

    def _withdraw(self, still: _Standstill) -> None:
        if balance := self._balance:
            void = balance.loads.at(balance.rows, [still.column])[0, :, 0] == still.level
            void[still.rows[0] : still.rows[-1] + 1] = True
            balance.loads.rewrite(balance.rows[void], [still.column], np.full((2, void.sum(), 1), np.nan))

    def _report(self, still: _Standstill, severity: Severity, verb: str, advice: str) -> None:
        observations = self._observations
        name, span = observations.counters[still.column], when(observations, still.rows[0], still.rows[-1])
        level = f"{still.level:g}%" if observations.unit == "percent" else format_rate(still.level)
        self.findings.append(Finding(severity, "stuck", name, f"{name} {verb} {level} {span}, {advice}"))
