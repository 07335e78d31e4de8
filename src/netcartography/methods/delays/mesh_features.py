"""What the probes of a mesh with no known routes suggest about a path at a time.

No one guide serves every mesh. Where delays jump, the path's own nearest probes are best; where they are steady, its
median and what the hosts' other paths do at that time; for a path with no probe, the low-rank pattern of the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from netcartography.methods.delays.probe_log import ProbeLog, group_quantiles
from netcartography.numerics.arrays import Floats, Ints

RANK, SWEEPS, RIDGE = 10, 12, 0.1
NEIGHBOURS = 6  # hosts that count as being near one
SPANS = (0.3, 2.0)  # steps over which other paths' probes are pooled
CLOCK_ROUNDS = 25
# The first columns of the features: the usual level, the nearest probe in time, and the nearest by the source's clock.
ANCHORS, COUNT = 3, 3
LINEAR = slice(4, 28)  # the guides that are log ratios to the usual level


@dataclass(frozen=True, eq=False)
class Mesh:
    """Each path's `source` and `target`, numbered apart, and the number of its `reverse` or -1."""

    source: Ints
    target: Ints
    reverse: Ints

    @classmethod
    def of(cls, pairs: Ints, reverse: Ints) -> "Mesh":
        source, target = (np.unique(end, return_inverse=True)[1] for end in pairs.T)
        return cls(source, target, reverse)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.source.max()) + 1, int(self.target.max()) + 1

    def opposite(self, values: Floats) -> Floats:
        return np.append(values, np.nan)[self.reverse]


@dataclass(frozen=True, eq=False)
class Pattern:
    """The low-rank fit of the paths' usual log delays, and how alike each two sources, and each two targets, are."""

    level: Floats
    sources: Floats
    targets: Floats

    @classmethod
    def fit(cls, mesh: Mesh, usual: Floats) -> "Pattern":
        """Alternating ridge regressions. `usual` is NaN on a path with no probe."""
        usual = np.where(np.isnan(usual), mesh.opposite(usual), usual)
        centre, table = np.nanmean(usual), np.full(mesh.shape, np.nan)
        table[mesh.source, mesh.target] = usual - centre
        weights, table = (~np.isnan(table)).astype(float), np.nan_to_num(table)
        rng = np.random.default_rng(0)
        right, right_bias = rng.normal(0, 0.1, (mesh.shape[1], RANK)), np.zeros(mesh.shape[1])
        for ridge in RIDGE * np.geomspace(20, 1, SWEEPS):
            left, left_bias = _regress(table - right_bias, weights, right, ridge)
            right, right_bias = _regress(table.T - left_bias, weights.T, left, ridge)
        shape = left @ right.T
        level = centre + shape + left_bias[:, None] + right_bias
        return cls(level[mesh.source, mesh.target], _likeness(shape), _likeness(shape.T))


def _regress(table: Floats, weights: Floats, others: Floats, ridge: float) -> tuple[Floats, Floats]:
    design = np.column_stack([others, np.ones(len(others))])
    grams = (weights @ (design[:, :, None] * design[:, None]).reshape(len(design), -1)).reshape(-1, RANK + 1, RANK + 1)
    solved = np.linalg.solve(grams + ridge * np.eye(RANK + 1), ((weights * table) @ design)[..., None])[..., 0]
    return solved[:, :-1], solved[:, -1]


def _likeness(profiles: Floats) -> Floats:
    apart = cdist(profiles, profiles, "sqeuclidean")
    reach = np.sort(apart, axis=1)[:, min(NEIGHBOURS, len(apart) - 1), None]
    likeness = np.exp(-apart / (2 * reach + 1e-12))
    return np.where(likeness > 1e-4, likeness, 0).astype(np.float32)


class Guides:
    """`log` holds log delays. With `latest`, only the last step can be asked about, which is far quicker."""

    def __init__(self, log: ProbeLog, mesh: Mesh, pattern: Pattern | None = None, *, latest: bool = False) -> None:
        self.log, self.mesh = log, mesh
        self.ordered = log.only(np.argsort(log.path, kind="stable"))
        self.keys = self.ordered.path * log.steps + self.ordered.step
        self.counts = np.bincount(log.path, minlength=log.paths)
        self.quantiles = group_quantiles(log.path, log.delay, log.paths, 0.5, 0, 0.25, 0.75, 1)
        self.pattern = pattern or Pattern.fit(mesh, self.quantiles[0])
        self.level = self.quantiles[0]
        for fallback in (mesh.opposite(self.quantiles[0]), self.pattern.level):
            self.level = np.where(np.isnan(self.level), fallback, self.level)
        self.first = max(log.steps - int(3 * SPANS[-1]), 0) if latest else 0
        self.effects = self._effects(log.since(self.first))
        ends = (mesh.source, mesh.target)
        self.clocks = [np.zeros((end.max() + 1, log.steps)) if latest else self._clock(end) for end in ends]

    def _effects(self, log: ProbeLog) -> list[tuple[Floats, ...]]:
        """For each span: the mean excess in ms at each source and target, and the mean log ratio between regions."""
        mesh, pattern, level = self.mesh, self.pattern, self.level[log.path]
        ratio, informed = log.delay - level, self.counts[log.path] > 1
        limit = 2 * np.quantile(np.abs(ratio), 0.9) if len(log) else 0
        grid = np.zeros((3, log.steps, *mesh.shape), np.float32)
        ratio = np.clip(ratio, -limit, limit)
        # A long path's excess in ms says less about its ends than a short one's.
        grid[:, log.step, mesh.source[log.path], mesh.target[log.path]] = informed * [
            np.ones(len(log)), ratio, np.exp(-level),
        ]  # fmt: skip
        hosts = [grid.sum(axis=axis) for axis in (3, 2)]
        regions = pattern.sources @ grid[:2] @ pattern.targets.T
        effects = []
        for span in SPANS:
            source, target, region = (
                gaussian_filter1d(part, span, axis=1, mode="constant") * span * 2.5 for part in (*hosts, regions)
            )
            means = [part[1] / (part[0] + 1) for part in (source, target, region)]
            excess = [part[1] / (part[2] + np.exp(-np.median(self.level))) for part in (source, target)]
            effects.append((*means, *excess))
        return effects

    def _clock(self, end: Ints) -> Floats:
        """Each host's own clock, which runs fast while its paths change. A path changes with chance 1 − exp(−time)."""
        probes, steps, hosts = self.ordered, self.log.steps, end.max() + 1
        same = np.flatnonzero(np.diff(probes.path) == 0)
        change, gap = np.abs(np.diff(probes.delay))[same], np.diff(probes.step)[same]
        if not len(same):
            return np.zeros((hosts, steps))
        changed = change > np.median(change[gap <= np.quantile(gap, 0.2)])
        opens = end[probes.path[same]] * steps + probes.step[same]
        closes = opens + gap

        def covering(chosen: Ints, weights: Floats | None) -> Floats:
            edges = np.bincount(opens[chosen], weights, hosts * steps) - np.bincount(
                closes[chosen], weights, hosts * steps
            )
            return np.maximum(edges.reshape(hosts, steps).cumsum(axis=1), 0)

        moved, watched = np.flatnonzero(changed), covering(np.arange(len(same)), None)
        rate = np.full((hosts, steps), usual := 1 / gap.mean())
        for _ in range(CLOCK_ROUNDS):
            clock = (rate.cumsum(axis=1) - rate).ravel()
            chance = -np.expm1(clock[opens[moved]] - clock[closes[moved]])
            rate = (rate * covering(moved, 1 / np.maximum(chance, 1e-9)) + 0.1 * usual) / (watched + 0.1)
        return rate.cumsum(axis=1) - rate

    def _around(self, step: Ints, path: Ints, shifts: tuple[int, ...]) -> tuple[Floats, Ints]:
        """The values and steps of a path's probes: shift 0 is the first after this step, and -1 the one before it."""
        probes = self.ordered
        place = np.searchsorted(self.keys, path * self.log.steps + step, "right") + np.array(shifts)[:, None]
        inside = np.clip(place, 0, len(probes) - 1)
        return np.where((inside == place) & (probes.path[inside] == path), probes.delay[inside], np.nan), probes.step[
            inside
        ]

    def features(self, step: Ints, path: Ints) -> np.ndarray:
        """A row for each cell, which must hold no probe of the log. NaN is a guide that is lacking."""
        mesh, level, time = self.mesh, self.level[path], self.log.clock / self.log.interval
        source, target, reverse = mesh.source[path], mesh.target[path], mesh.reverse[path]
        own, own_steps = self._around(step, path, (-1, 0, -2, 1))
        back, back_steps = self._around(step, reverse, (-1, 0))
        waits, back_waits = (
            np.abs(time[at[:2]] - time[step]) + 0 * seen[:2] for seen, at in ((own, own_steps), (back, back_steps))
        )
        ticks = [
            np.abs(clock[end, own_steps[:2]] - clock[end, step]) + 1e-6 * waits
            for clock, end in zip(self.clocks, (source, target), strict=True)
        ]
        nearest, by_clock = (_nearer(own, apart, level) for apart in (waits, ticks[0]))
        back_level = mesh.opposite(self.quantiles[0])[path]
        row, scale = step - self.first, np.exp(-level)
        shared = [
            part
            for of_source, of_target, region, from_source, to_target in self.effects
            for part in (
                of_source[row, source], of_target[row, target], region[row, source, target],
                np.clip(from_source[row, source] * scale, -1, 3), np.clip(to_target[row, target] * scale, -1, 3),
            )
        ]  # fmt: skip
        guides = [*own, *self.quantiles[1:, path], nearest, by_clock, back_level, self.pattern.level[path]]
        guides += [_nearer(back, back_waits, np.nan), _nearer(own[1::-1], ticks[0], np.nan)]
        return np.array(
            [
                level, nearest, by_clock, self.counts[path], *(guide - level for guide in guides), *shared,
                np.fmin(*waits), np.fmax(*waits), np.fmin(*back_waits), np.fmin(*ticks[0]), np.fmax(*ticks[0]),
                np.fmin(*ticks[1]), np.abs(own[0] - own[1]), guides[-1] - by_clock, self.quantiles[2, path] - by_clock,
                _nearer(back, back_waits, np.nan) - back_level,
            ],
            np.float32,
        ).T  # fmt: skip


def _nearer(values: Floats, apart: Floats, neither: Floats | float) -> Floats:
    chosen = np.where(np.isnan(apart[0]) | (apart[1] < apart[0]), values[1], values[0])
    return np.where(np.isnan(chosen), neither, chosen)
