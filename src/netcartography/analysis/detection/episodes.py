"""Join each cause's changes into episodes, and keep those in which its level really stood apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from netcartography.methods.changes.background import Block
from netcartography.methods.changes.causes import Causes
from netcartography.methods.changes.change import Change, by_owner
from netcartography.numerics.arrays import Floats, Ints

PAUSE = 2  # samples; bursts with no more quiet than this between them are one episode
CANCELLED = 0.35  # where overlapping changes sum to less than this share of their sizes, nothing is happening
STANDS_OUT = 0.5  # the share of its fitted size by which the level must differ from its surroundings
WIDEST_SHOULDERS = 0.6  # of the fitted size
NEW_NORMAL_DAYS = 1.5
ESCALATION = 3.0  # a change that many times the one under way is news of its own
LASTING_SIZE = 2.0  # times the least size; over hours, traffic drifts by more than it jumps


@dataclass(frozen=True, eq=False)
class Episode:
    """`profile` is the owner's distance from its usual level from sample `first` on. `lead` is its main change."""

    owner: int
    first: int
    profile: Floats
    lead: Change

    @property
    def last(self) -> int:
        return self.first + len(self.profile) - 1

    @property
    def peak(self) -> float:
        return float(self.profile[np.abs(self.profile).argmax()])


@dataclass(frozen=True, eq=False)
class Scene:
    """`levels` are the loads from sample `first` on, with no gaps, faults or reroutes. `steady` weighs them."""

    levels: Floats
    first: int
    changes: Sequence[Change]
    causes: Causes
    steady: Block
    reach: int
    day: int

    @property
    def stop(self) -> int:
        return self.first + len(self.levels)

    def episodes(self, changes: Sequence[Change], least_size: float, rows: range, since: int = 0) -> Iterator[Episode]:
        """The episodes that these changes make, of those that begin in `rows` and have not ended before `since`."""
        for owner, own in by_owner(changes, self.causes).items():
            brief = _brief(owner, [change for change in own if not change.lasting], since)
            large = [episode for episode in brief if abs(episode.peak) >= least_size and episode.first in rows]
            lasting = self._lasting(owner, [change for change in own if change.lasting], least_size)
            found = [*filter(None, map(self._confirmed, large)), *(each for each in lasting if each.first in rows)]
            yield from (episode for episode in found if episode.last >= since)

    @cached_property
    def _edges(self) -> tuple[Ints, Ints, Ints, Floats, sparse.csr_array]:
        """The owner, start, stop and slope of every edge in the scene, and what each does to the counters."""
        edges = [(each.column, *edge) for each in self.changes if each.stop > self.first for edge in each.edges()]
        table = np.array(edges).reshape(-1, 4)
        columns, starts, widths = table[:, :3].T.astype(np.int64)
        effects = self.steady.signatures.matrix[:, columns].T
        return self.causes.owner[columns], starts, starts + widths, table[:, 3] / widths, effects

    def steepest_beside(self, change: Change, time: int) -> float:
        """The steepest slope of another owner's edge on this change's counters, within a sample of this time."""
        owners, starts, stops, slopes, effects = self._edges
        near = np.flatnonzero((starts <= time + 1) & (time <= stops) & (owners != self.causes.owner[change.column]))
        counters = set(self.steady.signatures.column(change.column)[0].tolist())
        moved = (effects.indices[effects.indptr[edge] : effects.indptr[edge + 1]].tolist() for edge in near)
        return float(np.abs(slopes[near[[not counters.isdisjoint(each) for each in moved]]]).max(initial=0))

    def _level(self, lead: Change, first: int, stop: int) -> Floats:
        """The best linear measure of a cause, up to a constant, with the other owners' changes taken out."""
        gauge, (owners, starts, stops, slopes, effects) = self.steady.gauge(lead.column), self._edges
        pulls = (effects @ gauge) * slopes * (owners != self.causes.owner[lead.column])
        bends = np.bincount(
            np.concatenate([starts, stops]).clip(first, stop) - first, np.concatenate([pulls, -pulls]), stop - first + 1
        )
        return self.levels[first - self.first : stop - self.first] @ gauge - bends.cumsum().cumsum()[:-1]

    def _confirmed(self, episode: Episode) -> Episode | None:
        """The part of the episode that the level bears out.

        Edges alone would take the lull between two bursts for a loss, and a daily rise for a slow surge.
        """
        first, stop = max(self.first, episode.first - self.reach), min(self.stop, episode.last + 1 + self.reach)
        level, inside = self._level(episode.lead, first, stop), slice(episode.first - first, episode.last + 1 - first)
        around, profile = np.delete(level, inside), episode.profile
        support = (level[inside] - (np.median(around) if around.size else level.min()) - STANDS_OUT * profile) * profile
        # The run of samples with the greatest total support.
        total = np.concatenate([[0], support.cumsum()])
        end = int((total - np.minimum.accumulate(total)).argmax())
        begin = int(total[: end + 1].argmin())
        if end == 0:
            return None
        if total[-1] > 0.9 * (total[end] - total[begin]):
            return _with_shoulders(episode, level, first)
        kept = Episode(episode.owner, episode.first + begin, profile[begin:end], episode.lead)
        whole = abs(kept.peak) > 0.9 * abs(episode.peak) and total[-1] > 0
        return kept if whole else None

    def _lasting(self, owner: int, changes: list[Change], least_size: float) -> Iterator[Episode]:
        """A change with no partner holds until the level returns, or until it has become the new normal."""
        busy_until, held = -1, 0.0
        for change in sorted(changes, key=lambda change: change.first):
            absorbed = change.first <= busy_until and change.size / held < ESCALATION
            if abs(change.size) < LASTING_SIZE * least_size or change.first <= self.first or absorbed:
                continue
            first, stop = self.around(change.first)
            level = self._level(change, first, stop) / change.size
            if length := held_for(level, change.first - first, change.rise):
                busy_until, held = max(busy_until, change.first + length + PAUSE), change.size
                yield Episode(owner, change.first, change.profile(change.first, change.first + length), change)

    def around(self, time: int) -> tuple[int, int]:
        """The samples by which a lasting change is judged."""
        return max(self.first, time - self.day), min(self.stop, time + round(NEW_NORMAL_DAYS * self.day))


def _with_shoulders(episode: Episode, level: Floats, origin: int) -> Episode:
    """Polls blur a sharp edge over its neighbours, which the fit leaves out where they are faint. Add them to its size.

    `level` measures the owner from sample `origin` on.
    """
    lead, rest = episode.lead, level.copy()
    if lead.back - lead.first - lead.rise < 2 or lead.first < origin + 2 or lead.stop >= origin + len(level):
        return episode
    rest[episode.first - origin : episode.last + 1 - origin] -= episode.profile
    spans = [rest[first + width - origin] - rest[first - 2 - origin] for first, width, _ in lead.edges()]
    missed, noise = (spans[0] - spans[1]) / 2 / episode.peak, np.median(np.abs(rest[3:] - rest[:-3])) / episode.peak
    growth = np.clip(missed, 0, WIDEST_SHOULDERS) * missed**2 / (missed**2 + noise**2 + 1e-12)
    return replace(episode, profile=episode.profile * (1 + growth))


def held_for(level: Floats, start: int, rise: int) -> int:
    """For how many samples a level that rose by one stayed up; zero if it never was."""
    # Measured from the usual level and from the last one, whichever is nearer.
    before = max(np.median(level[:start]), np.median(level[:start][-3:]))
    held = np.cumsum(level[start + rise - 1 :] - before - STANDS_OUT)
    return rise + int(held.argmax()) if held.max() > 0 else 0


def _brief(owner: int, changes: list[Change], since: int) -> Iterator[Episode]:
    clusters: list[list[Change]] = []
    for change in sorted(changes, key=lambda change: change.first):
        if not clusters or change.first > max(other.stop for other in clusters[-1]) + PAUSE:
            clusters.append([])
        clusters[-1].append(change)
    for cluster in clusters:
        first, stop = cluster[0].first, max(change.stop for change in cluster)
        if stop < since:
            continue
        parts = np.array([change.profile(first, stop) for change in cluster])
        total = parts.sum(axis=0)
        total[np.abs(total) < CANCELLED * np.abs(parts).sum(axis=0) + 1e-12] = 0
        for sign in (1, -1):
            active = np.flatnonzero(sign * total > 0)
            for run in np.split(active, np.flatnonzero(np.diff(active) > PAUSE + 1) + 1) if active.size else ():
                profile = sign * np.maximum(sign * total[run[0] : run[-1] + 1], 0)
                lead = cluster[int((sign * parts[:, run[0] + np.abs(profile).argmax()]).argmax())]
                yield Episode(owner, first + int(run[0]), profile, lead)
