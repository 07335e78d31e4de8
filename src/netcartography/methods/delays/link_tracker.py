"""The delay map of a network whose routes are known, one step at a time.

The model is learned anew from the recent probes: often at first, then every `RELEARN` steps, and whenever a circuit
fails or returns. In between, the filter meets each surprise as a wild probe, a link's jump or a path's own offset.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from netcartography.methods.delays import kernels
from netcartography.methods.delays.learning import TAIL, learn
from netcartography.methods.delays.link_model import LinkModel
from netcartography.methods.delays.link_space import Belief, Step, as_rows, filter_step, kriged, take_probes
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.methods.delays.ranges import Ranges, range_factors
from netcartography.methods.delays.reroutes import failures_given, find_failures
from netcartography.methods.delays.resting import robust_spread
from netcartography.methods.delays.routes import ALL_UP, Down, Routes
from netcartography.methods.delays.wild import CLOSE, SET_ASIDE, SURPRISING, echoed, wild_chances
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.state import part_of, with_prefixes

WINDOW, MOST_PROBES = 576, 200_000  # the steps and probes that are kept
RELEARN = 144
MANY_LINKS = 500  # beyond this, learning takes seconds and is done more seldom
WATCHED = 24  # steps in which a failure is looked for
FADING = 0.6  # of the evidence for a restless spell, per step
SCORES = 3_000  # the latest errors, which calibrate the ranges
COUNTS = ("seen", "due", "settled")
ARRAYS = ("spell", "doubts", "offsets", "strays", "scores", "probed_ever")


class LinkTracker:
    """After an update, `delay` holds the links' delays, `down` those that are down, and `wild` marks its probes."""

    def __init__(self, routes: Routes, *, published: bool = False) -> None:
        self.published, paths = published, routes.matrix.shape[0]
        self.log, self.seen = ProbeLog.empty(paths), 0
        self.probed = sparse.csr_array((0, routes.links))
        self.offsets, self.strays, self.scores = np.zeros(paths), np.zeros(paths), np.zeros(0)
        self.probed_ever, self.wild = np.zeros(paths, bool), np.zeros(0, bool)
        self._take_routes(routes)
        self._forget_links()

    def _take_routes(self, routes: Routes) -> None:
        self.routes, self.settled = routes, self.seen
        self._take_down(ALL_UP)

    def _take_down(self, down: Down) -> None:
        self.down, self._rows = down, as_rows(self.routes.without(down))

    def _forget_links(self) -> None:
        links = self.routes.links
        self.model: LinkModel | None = None
        self.level, self.due = Belief(np.zeros(links), np.zeros((links, links))), 0
        self.spell, self.doubts, self.delay = np.zeros((2, links)), np.zeros(links), np.full(links, np.nan)

    def reroute(self, routes: Routes, former: Ints) -> None:
        """Use other routes for the same paths. `former` is each link's number until now, or -1 for a new one."""
        same = np.array_equal(former, np.arange(self.probed.shape[1]))
        gone = np.setdiff1d(np.arange(self.probed.shape[1]), former)
        self._take_routes(routes)
        self.offsets[:] = self.strays[:] = 0
        if not same:
            kept = np.flatnonzero(self.probed[:, gone].sum(axis=1) == 0)
            padded = sparse.csr_array(sparse.hstack([self.probed[kept], sparse.csr_array((len(kept), 1))]))
            self.log, self.probed = self.log.only(kept), padded[:, former].sorted_indices()
            self._forget_links()

    def update(self, time: float, path: Ints, delay: Floats) -> Estimate:
        """Take one step's probes, one at most on each path. Before the first probe, every delay is unknown."""
        wait = time - self.log.clock[-1] if self.log.steps else 0.0
        probed = self.routes.without(self.down)[path]
        self._remember(time, path, delay, probed)
        if not len(self.log) and self.model is None:
            return Estimate(*np.full((3, self.log.paths), np.nan))
        if self._rerouted(probed, delay) or self.model is None or (self.seen >= self.due and len(path)):
            probed, wait = self.probed[self.log.at(self.log.steps - 1)], self._relearn(wait)
        links = self._filter(wait, probed, path, delay)
        assert self.model is not None
        self.delay = links.mean + self.model.centre
        mean, variance = Belief(self.delay, links.covariance).along(self._rows)
        mean = np.where(np.diff(self._rows[0]) > 0, mean + self.offsets, np.nan)
        variance += self.model.noise + self.model.misfit * ~self.probed_ever
        return Ranges(range_factors(self.scores)).around(mean, variance)

    def catch_up(self, log: ProbeLog) -> None:
        """Begin from a whole history, which is far quicker than taking it step by step."""
        last, down = log.steps - 1, find_failures(log, self.routes)
        past = replace(log.only(slice(log.bounds[last])), clock=log.clock[:last])
        self.log, self.probed = past, self.routes.crossed(past.path, past.step, down)
        self.seen, self.probed_ever[log.path] = last, True
        self._take_down(down[-1])
        self.update(log.clock[last], log.path[log.at(last)], log.delay[log.at(last)])

    def foresee(self, lasting: bool) -> tuple[Belief, Step]:
        """A copy of the level, and the next step with no probes in it; if `lasting`, with today's unrest left out."""
        model = self.model
        assert model is not None
        step = self._step(model.interval, self.probed[:0], np.zeros(0))
        if lasting:
            step = step._replace(drift=model.drift, loadings=model.factors, jitter=model.jitter)
        return self.level.copy(), step

    def _remember(self, time: float, path: Ints, delay: Floats, probed: sparse.csr_array) -> None:
        log = self.log.extended(time, path, delay)
        first = min(max(log.steps - WINDOW, int(np.searchsorted(log.bounds, len(log) - MOST_PROBES))), log.steps - 1)
        self.probed = sparse.vstack([self.probed[log.bounds[first] :], probed], format="csr")
        self.log, self.seen, self.probed_ever[path] = log.since(first), self.seen + 1, True

    def _rerouted(self, probed: sparse.csr_array, delay: Floats) -> bool:
        """Whether a circuit has just failed or returned. If so, the probes since then are given their true links."""
        if self.model is None or self.published or len(self.log) < 4 * self.routes.links:
            return False
        first = max(self.log.steps - min(WATCHED, self.seen - self.settled), 0)
        late = self.log.bounds[first]
        spread = max(robust_spread(self.log.delay - self.probed @ self.model.centre), np.sqrt(self.model.noise))
        errors = np.abs(delay - probed @ self.model.centre)
        if not (errors > SURPRISING * spread).any():
            return False
        recent = self.log.since(first)
        down = failures_given(recent, self.routes, self.model.centre, spread)
        latest = recent.path[recent.at(recent.steps - 1)]
        if np.abs(delay - self.routes.without(down[-1])[latest] @ self.model.centre).sum() >= errors.sum():
            return False
        self.probed = sparse.vstack([self.probed[:late], self.routes.crossed(recent.path, recent.step, down)], "csr")
        self._take_down(down[-1])
        return True

    def _relearn(self, wait: float) -> float:
        """Learn from the kept probes, and bring the level up to the step before the latest. Returns the wait left."""
        fit, last = learn(self.log, self.probed, self.routes, published=self.published), self.log.steps - 1
        if fit.whole or self.model is None:
            self.level = fit.systems[0].start.copy()
            for step in range(last):
                filter_step(self.level, fit.systems[0].step(step))
            self.spell[:] = self.doubts[:] = 0
        else:
            self.level.mean[:] += self.model.centre - fit.model.centre
        self.offsets[self.log.path] = fit.offsets
        pause = max(self.seen // 2, 1) if self.routes.links <= MANY_LINKS else 4 * self.seen
        self.model, self.due = fit.model, self.seen + min(pause, RELEARN)
        return wait or fit.model.interval

    def _unrest(self) -> Floats:
        """The model ties unrest to the level at the same step. That of the step before says less, hence the root."""
        assert self.model is not None
        return np.sqrt(self.model.unrest(self.level.mean))

    def _step(self, wait: float, probed: sparse.csr_array, excess: Floats) -> Step:
        model = self.model
        assert model is not None
        decay, elapsed = model.passing(wait, self.published)
        unrest = self._unrest()
        own = unrest * (TAIL + self.spell[0]) / (TAIL + self.spell[1])
        moves = model.drift * elapsed * own, model.factors * np.sqrt(elapsed * unrest), model.jitter * own
        return Step(decay, *moves, as_rows(probed), excess, np.full(len(excess), model.noise))

    def _filter(self, wait: float, probed: sparse.csr_array, path: Ints, delay: Floats) -> Belief:
        assert self.model is not None
        step = self._step(wait, probed, delay - probed @ self.model.centre - self.offsets[path])
        kernels.advance(*self.level, step.decay, step.drift, step.loadings)
        self.wild = np.zeros(len(path), bool)
        if len(path):
            step = self._weigh(step, probed, path)
        update = take_probes(self.level, step)
        if not self.published:
            score, information = kernels.link_evidence(update.rows, update.inverse, update.score, len(step.jitter))
            variance = step.drift + step.jitter
            plain = (TAIL + self.spell[0]) / (TAIL + self.spell[1])
            self.spell = FADING * self.spell + variance * [np.minimum(plain * score**2, 100 / variance), information]
        return kriged(self.level, step.jitter, update)[0]

    def _weigh(self, step: Step, probed: sparse.csr_array, path: Ints) -> Step:
        """Score the probes against the prediction, and loosen whatever explains the surprising ones."""
        model, (mean, variance) = self.model, self.level.along(step.rows)
        assert model is not None
        errors = step.delays - mean
        scores = errors / np.sqrt(variance + probed.power(2) @ step.jitter + step.noise)
        self.scores = np.append(self.scores, scores)[-SCORES:]
        if self.published:
            return step
        if (surprising := np.abs(scores) > SURPRISING).any():
            jumps, shared = self._jumps(probed, errors, surprising)
            self.wild = ~shared & (wild_chances(scores, model.wild_rate) > 0.5)
            believed, moving = surprising & ~shared & ~self.wild, step.drift + step.jitter
            jumps += probed[believed].T @ (errors**2 / (probed @ moving + step.noise))[believed] * moving / 2
            self.level.covariance[np.diag_indices(len(jumps))] += jumps
            # A link that has jumped stays loose for a while, in case it jumps back.
            self.spell[0] += jumps / (model.drift + model.jitter) / self._unrest() / TAIL
        self._note_strays(path, errors, self.wild)
        self.doubts[probed.indices] = np.repeat(errors * self.wild, np.diff(probed.indptr)) / probed.data
        return step._replace(noise=step.noise + self.wild * SET_ASIDE * errors**2)

    def _jumps(self, probed: sparse.csr_array, errors: Floats, surprising: Bools) -> tuple[Floats, Bools]:
        """The squared jump of each link on which surprising probes agree and none disagrees, and those probes."""
        links = len(self.doubts)
        # The last probe on each link comes first, as if it had crossed that link alone.
        probe, link = echoed(
            sparse.vstack([sparse.eye_array(links), probed]), np.append(self.doubts, errors * surprising)
        )
        agreed = (probe >= links) & (probed.T @ ~surprising < 0.5)[link]
        probe, jumps = probe[agreed] - links, np.zeros(links)
        np.maximum.at(jumps, link[agreed], errors[probe] ** 2)
        return jumps, np.isin(np.arange(len(errors)), probe)

    def _note_strays(self, path: Ints, errors: Floats, wild: Bools) -> None:
        """A path that is wild twice running, by the same amount, has an offset."""
        again = wild & (np.abs(errors - self.strays[path]) < (1 - CLOSE) * np.abs(errors))
        self.offsets[path] += again * errors
        self.strays[path] = (wild & ~again) * errors

    def state(self) -> dict[str, np.ndarray]:
        own = {name: getattr(self, name) for name in (*COUNTS, *ARRAYS)} | {"down": np.array(sorted(self.down), int)}
        probed = dict(zip(("begins", "links", "shares"), as_rows(self.probed), strict=True))
        model = vars(self.model) if self.model else {}
        return with_prefixes(own=own, log=self.log.state(), probed=probed, level=self.level._asdict(), model=model)

    def restore(self, state: Mapping[str, np.ndarray], former: Ints | None = None) -> None:
        """Take up a tracker's `state`. If its routes were other than these, `former` is as for `reroute`."""
        own, probed, model = (part_of(state, part) for part in ("own", "probed", "model"))
        vars(self).update({name: int(own[name]) for name in COUNTS} | {name: own[name] for name in ARRAYS})
        self.log, self.level = ProbeLog.from_state(part_of(state, "log")), Belief(**part_of(state, "level"))
        entries = probed["shares"], probed["links"], probed["begins"]
        self.probed = sparse.csr_array(entries, (len(self.log), len(self.doubts)))
        values: dict[str, Any] = {name: value[()] for name, value in model.items()}
        self.model = LinkModel(**values) if values else None
        if former is None:
            self._take_down(frozenset(own["down"].tolist()))
        else:
            self.reroute(self.routes, former)
