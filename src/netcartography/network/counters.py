"""From cumulative octet counts to rates: false readings, wraps, resets, cached agents and uneven polls."""

import math
from dataclasses import dataclass, field

import numpy as np

from netcartography.network.dropped import Dropped, dropped_runs
from netcartography.network.grid import Grid, poll_step
from netcartography.network.series import BAD_READING, SECOND, Series, runs
from netcartography.numerics.arrays import Bools, Floats, Ints

NARROW = 2**32
MODULI = (NARROW, 2**53, 2**64)  # snmp_exporter wraps 64-bit counters at 2^53, to fit them in a float
FASTEST = 1e13 / 8  # octets a second; no port is faster
LONGEST_BRIDGE = 3.5  # polls; the mean over a longer wait is no measurement of any one interval
LONGEST_CACHE = 5  # polls
LONGEST_BEAT = 8  # polls from one repeated reading to the next


@dataclass(frozen=True)
class Rates:
    """Bit/s for each row of a grid. `bridged` rows hold the mean over several polls."""

    values: Floats
    bridged: Bools
    dropped: list[Dropped]


@dataclass
class _Intervals:
    """The octets between each reading and the next; NaN where they are unknown."""

    label: str
    time: Ints
    seconds: Floats
    octets: Floats
    dropped: list[Dropped] = field(default_factory=list)

    @property
    def speed(self) -> Floats:
        return self.octets / self.seconds

    def drop(self, which: Ints | Bools | slice, reason: str) -> None:
        flags = np.zeros(len(self.octets), bool)
        flags[which] = True
        self.dropped += dropped_runs(self.label, self.time, flags, reason)
        self.octets[flags] = np.nan


def counter_rates(series: Series, grid: Grid, capacity_bps: float = math.nan, seams: Ints | None = None) -> Rates:
    """`seams` are the times at which the series goes on under another name, where the count may leap."""
    dropped = dropped_runs(series.label, series.time, series.values == BAD_READING, "bad_reading")
    series = series.only(series.values < BAD_READING)
    if len(series.time) < 2:
        return Rates(np.full(grid.size, np.nan), np.zeros(grid.size, bool), dropped)
    poll = max(poll_step(series.time), grid.step) / SECOND
    if (false := _false_readings(series.time, series.values)).any():
        for reason, flags in (("false_zero", series.values == 0), ("false_reading", series.values > 0)):
            dropped += dropped_runs(series.label, series.time, false & flags, reason)
    series = series.only(~false)
    counts = series.values
    octets = np.diff(counts).view(np.int64).astype(float)
    octets[(counts[1:] < counts[:-1]) | (octets < 0)] = np.nan
    intervals = _Intervals(series.label, series.time, np.diff(series.time) / SECOND, octets, dropped)
    _unwrap(intervals, counts, capacity_bps / 8)
    intervals.drop((intervals.seconds > LONGEST_BRIDGE * poll) & ~np.isnan(intervals.octets), "long_gap")
    restarted = (counts[:-1] == 0) | (seams is not None and np.isin(series.time[1:], seams))
    if len(restarts := np.flatnonzero(restarted)):
        nearby = _fastest_nearby(intervals.speed, restarts)
        intervals.drop(restarts[(intervals.speed[restarts] > 10 * nearby) & (nearby > 0)], "jump")
    _drop_leaps(intervals, capacity_bps / 8)
    _spread_stalls(intervals, poll)
    return _resample(intervals, grid, poll)


def _fastest_nearby(speed: Floats, at: Ints, offsets: tuple[int, ...] = (-3, -2, -1, 1, 2, 3)) -> Floats:
    """NaN where no neighbour is known."""
    around = at[:, None] + np.array(offsets)
    inside = (around >= 0) & (around < len(speed))
    return np.fmax.reduce(np.where(inside, speed[np.where(inside, around, 0)], np.nan), axis=1)


def _false_readings(time: Ints, counts: np.ndarray) -> Bools:
    """Readings after which the counter goes on from where it was, by a leap that no traffic nearby explains."""
    false = np.zeros(len(counts), bool)
    fell = counts[1:] < counts[:-1]
    if not fell.any():
        return false
    speed = np.where(fell, np.nan, counts[1:] - counts[:-1]) / np.diff(time)
    before = np.flatnonzero(fell)
    # A fast 32-bit counter often falls and then passes its old value, so there only a zero is suspect.
    wide = counts.max() >= NARROW
    nonzero = np.append(np.flatnonzero(counts), len(counts))
    after = np.maximum(nonzero[np.searchsorted(nonzero, before + 1)], before + 2)
    last = np.minimum(after, len(counts) - 1)
    # The intervals around another fall are in doubt themselves.
    calm = np.where((counts[:-1] == 0) | np.append(False, fell[:-1]) | np.append(fell[1:], False), np.nan, speed)
    usual = np.fmax(_fastest_nearby(calm, before, (-4, -3, -2)), _fastest_nearby(calm, after, (0, 1, 2)))
    low = (after == last) & (counts[last] >= counts[before]) & ~(speed[last - 1] <= 2 * usual)
    low &= wide | (counts[before + 1] == 0)
    for start, stop in zip(before[low] + 1, after[low], strict=True):
        false[start:stop] = True
    high = (before > 0) & (counts[before + 1] >= counts[before - 1]) & (speed[before - 1] > 2 * usual)
    false[before[high & ~low & wide & (counts[before - 1] > 0)]] = True
    return false


def _unwrap(intervals: _Intervals, counts: np.ndarray, capacity: float) -> None:
    """Take each fall for a wrap where that gives a rate like those nearby, and otherwise for a reset."""
    falls = np.flatnonzero(np.isnan(intervals.octets))
    if not len(falls):
        return
    top, seconds = int(counts.max()), intervals.seconds
    modulus = next(modulus for modulus in MODULI if top < modulus)
    restless = len(falls) >= max(4, len(seconds) / 4)
    if restless and not NARROW / 2 < top < NARROW:
        intervals.drop(slice(None), "not_cumulative")
        return
    wrapped = ((counts[falls + 1] - counts[falls]) & np.uint64(modulus - 1)).astype(float)
    bound = 2 * _fastest_nearby(intervals.speed, falls) * seconds[falls]
    unaided = np.minimum(np.fmin(capacity, FASTEST) * seconds[falls], modulus / (2 if math.isnan(capacity) else 1))
    wraps = wrapped <= np.where(np.isnan(bound), unaided, bound)
    intervals.octets[falls[wraps]] = wrapped[wraps]
    if modulus == NARROW and (restless or wraps.any()):
        # With no capacity to go by, allow for twice the traffic that was seen.
        seen = np.nan_to_num(intervals.speed)
        seen[falls] = wrapped / seconds[falls] * (wraps | restless)
        doubtful = seconds * (2 * np.quantile(seen, 0.95) if math.isnan(capacity) else capacity) >= NARROW
        if 2 * doubtful.sum() > len(doubtful):
            doubtful[:] = True
        intervals.drop(doubtful, "wrap_ambiguous")
        wraps |= doubtful[falls]
    intervals.drop(falls[~wraps], "reset")


def _drop_leaps(intervals: _Intervals, capacity: float) -> None:
    """A count can leap ahead for good, as when a card is swapped. A stated capacity may be wrong, so is not enough."""
    if np.fmax.reduce(intervals.octets) > (most := np.fmin(2 * capacity, FASTEST)) * intervals.seconds.min():
        speed = intervals.speed
        fast = np.flatnonzero(speed > most)
        nearby = _fastest_nearby(speed, fast)
        # After a standstill, the leap is the counter catching up.
        alone = (speed[fast] > 10 * nearby) & (nearby <= capacity) & ((fast == 0) | (speed[fast - 1] != 0))
        intervals.drop(fast[alone | (speed[fast] > FASTEST)], "jump")


def _spread_stalls(intervals: _Intervals, poll: float) -> None:
    """Tell a stale reading from an idle link: it is a habit of the agent, or the next reading makes up for it."""
    starts, stops = runs(intervals.octets == 0)
    if not len(starts):
        return
    time, speed, size = intervals.time, intervals.speed, len(intervals.octets)
    short = stops - starts <= LONGEST_CACHE
    resumed = np.append(speed, np.nan)[stops] > 0
    follows = np.append(False, (np.diff(stops) <= LONGEST_BEAT) & (short & resumed)[:-1]) & short
    habit = (follows | np.append(follows[1:], False)) & (short.sum() >= 0.1 * np.count_nonzero(speed > 0))
    ends = np.minimum(stops, size - 1)
    waited = (time[ends + 1] - time[starts]) / SECOND
    usual = np.fmax(_fastest_nearby(speed, starts, (-3, -2, -1)), _fastest_nearby(speed, ends, (1, 2, 3)))
    spread = intervals.octets[ends] / waited
    caught_up = resumed & (speed[ends] > 1.5 * usual) & (spread > 0.4 * usual) & (spread < 2 * usual)
    stale = np.zeros(size + 1, bool)
    for run in np.flatnonzero(habit | caught_up):
        if not resumed[run]:
            intervals.drop(slice(starts[run], stops[run]), "cached")
        elif habit[run]:
            # A cache that is out of step with the polls is only right over its whole beat.
            stale[(stops[run - 1] + 1 if follows[run] else starts[run]) + 1 : stops[run] + 1] = True
        elif waited[run] <= LONGEST_BRIDGE * poll:
            stale[starts[run] + 1 : stops[run] + 1] = True
        else:
            intervals.drop(slice(starts[run], stops[run] + 1), "stalled")
    intervals.dropped += dropped_runs(intervals.label, time, stale, "cached")
    fresh = np.flatnonzero(~stale)
    intervals.time, intervals.octets = time[fresh], np.add.reduceat(intervals.octets, fresh[:-1])
    intervals.seconds = np.diff(intervals.time) / SECOND


def _resample(intervals: _Intervals, grid: Grid, poll: float) -> Rates:
    """Share each interval's octets among the rows that it overlaps. A row needs half of its time measured."""
    known, seconds, step = ~np.isnan(intervals.octets), intervals.seconds, grid.step / SECOND
    if np.array_equal(intervals.time, grid.edges):
        return Rates(np.divide(intervals.octets, step / 8, out=intervals.octets), ~known, intervals.dropped)
    # Each edge of the grid as a number of readings and a fraction of the next interval.
    position = np.interp(grid.edges - grid.start, intervals.time - grid.start, np.arange(len(known) + 1.0))
    before = np.minimum(position.astype(np.int64), len(known) - 1)
    fraction = position - before

    def by_row(amounts: Floats) -> Floats:
        return np.diff(np.append(0, np.cumsum(amounts))[before] + fraction * amounts[before])

    covered, fine = by_row(seconds * known), known & (seconds < 1.5 * poll)
    values = 8 * by_row(np.where(known, intervals.octets, 0)) / np.where(covered >= 0.499 * step, covered, np.nan)
    bridged = (covered if (fine == known).all() else by_row(seconds * fine)) < 0.9 * step
    return Rates(np.maximum(values, 0), bridged, intervals.dropped)
