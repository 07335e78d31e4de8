"""The delay map of a network whose routes are known, one step at a time.

The model is learned anew from the recent probes: often at first, then every `RELEARN` steps, and whenever a circuit
fails or returns. Where that would hold a step up, the variances follow a `Tally` of the steps instead. In between, the
filter meets each surprise as a wild probe, a link's jump or a path's own offset.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from netcartography.methods.delays import kernels
from netcartography.methods.delays.learning import TAIL, WORK, first_guess, learn, work_of_a_pass
from netcartography.methods.delays.link_model import LinkModel
from netcartography.methods.delays.link_space import Belief, Step, as_rows, filter_step, kriged, take_probes
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.methods.delays.ranges import Ranges, range_factors
from netcartography.methods.delays.reroutes import failures_given, find_failures
from netcartography.methods.delays.resting import resting_delays, robust_spread
from netcartography.methods.delays.routes import ALL_UP, Down, Routes
from netcartography.methods.delays.strays import Strays
from netcartography.methods.delays.tally import Tally
from netcartography.methods.delays.wild import SET_ASIDE, SURPRISING, agreed_jumps, wild_chances
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.state import part_of, with_prefixes

WINDOW, MOST_PROBES = 576, 200_000  # the steps and probes that are kept
RELEARN = 144
WORK_IN_A_STEP, FEWEST_PASSES = 5e10, 6  # what learning anew may take, and what it must then manage
CENTRING_PROBES = 30_000
FEW_ASTRAY, FEW_IN_DOUBT = 0.02, 0.2  # shares of the probes; beyond, no failure is sought and nothing is learned
WATCHED = 24  # steps in which a failure is looked for
FADING = 0.6  # of the evidence for a restless spell, per step
SCORES = 3_000  # the latest errors, which calibrate the ranges
COUNTS = ("seen", "due", "settled", "tallying")
ARRAYS = ("spell", "doubts", "calm", "scores", "probed_ever")


class LinkTracker:
    """After an update, `delay` holds the links' delays, `down` those that are down, and `wild` marks its probes."""

    def __init__(self, routes: Routes, *, published: bool = False) -> None:
        self.published, paths = published, routes.matrix.shape[0]
        self.log, self.seen = ProbeLog.empty(paths), 0
        self.probed = sparse.csr_array((0, routes.links))
        self.scores = np.zeros(0)
        self.probed_ever, self.wild = np.zeros(paths, bool), np.zeros(0, bool)
        self._take_routes(routes)
        self._forget_links()

    def _take_routes(self, routes: Routes) -> None:
        self.routes, self.settled, self.strays = routes, self.seen, Strays.none(self.log.paths)
        self._take_down(ALL_UP)

    def _take_down(self, down: Down) -> None:
        self.down, self._rows = down, as_rows(self.routes.without(down))

    def _forget_links(self) -> None:
        links = self.routes.links
        self.model: LinkModel | None = None
        self.level, self.due = Belief(np.zeros(links), np.zeros((links, links))), 0
        self.tally, self.tallying = Tally.empty(links), False
        self.calm = np.zeros(links)  # the level, less its sudden moves
        self.spell, self.doubts, self.delay = np.zeros((2, links)), np.zeros(links), np.full(links, np.nan)

    def reroute(self, routes: Routes, former: Ints) -> None:
        """Use other routes for the same paths. `former` is each link's number until now, or -1 for a new one."""
        same = np.array_equal(former, np.arange(self.probed.shape[1]))
        gone = np.setdiff1d(np.arange(self.probed.shape[1]), former)
        self._take_routes(routes)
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
        due = self.seen >= self.due and len(path) and self.strays.in_doubt[self.log.path].mean() < FEW_IN_DOUBT
        if self._rerouted(probed, delay) or self.model is None or due:
            wait = self._relearn(wait)
        self._watch_routes(path, delay)
        links = self._filter(wait, self.routes.without(self.down)[path], path, delay)
        assert self.model is not None
        self.delay = links.mean + self.model.centre
        mean, variance = Belief(self.delay, links.covariance).along(self._rows)
        mean = np.where(np.diff(self._rows[0]) > 0, mean + self.strays.offset, np.nan)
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
        if self.strays.untrusted(self.log.path[late:]).sum() > FEW_ASTRAY * (len(self.log) - late):
            return False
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
        self.strays = replace(Strays.none(self.log.paths), last_probe=self.strays.last_probe, wins=self.strays.wins)
        return True

    def _watch_routes(self, path: Ints, delay: Floats) -> None:
        """When the routes prove wrong, undo what the links were made to explain, a supposed failure included."""
        model, probed = self.model, self.probed[self.log.at(self.log.steps - 1)]
        assert model is not None
        self.calm += np.clip(self.level.mean - self.calm, -np.sqrt(model.drift), np.sqrt(model.drift))
        errors = delay - probed @ (model.centre + self.level.mean) - self.strays.offset[path]
        deviations = np.sqrt(probed.power(2) @ (model.drift + model.jitter) + model.noise)
        if not self.published and self.strays.routes_changed(path, delay, errors, deviations):
            self.level.mean[:], self.spell[:], self.doubts[:] = self.calm, 0, 0
            self.level.covariance[np.diag_indices(len(self.calm))] += model.drift
            self._take_down(ALL_UP)

    def _relearn(self, wait: float) -> float:
        """Learn from the kept probes, and bring the level up to the step before the latest. Returns the wait left."""
        untrusted = self.strays.untrusted(self.log.path)
        kept = np.flatnonzero(~untrusted | untrusted.all())
        log, probed = self.log.only(kept), self.probed[kept]
        work = work_of_a_pass(log, self.routes.links)
        costly = bool(FEWEST_PASSES * work[-1] > WORK_IN_A_STEP)
        self.tallying = costly and not self.published
        if self.tallying and (self.model or log.steps == 1):
            self._recentre(log, probed)
        else:
            fit = learn(log, probed, self.routes, published=self.published, budget=WORK if costly else WORK_IN_A_STEP)
            self.strays.offset[log.path] = fit.offsets
            if fit.whole or self.model is None:
                self.model, self.level = fit.model, fit.systems[0].start.copy()
                for step in range(log.steps - int(np.searchsorted(work, 2 * WORK)), log.steps - 1):
                    filter_step(self.level, fit.systems[0].step(step))
                self.calm, self.spell[:], self.doubts[:] = self.level.mean.copy(), 0, 0
            else:
                self._take_model(fit.model)
        self.due = self.seen + min(4 * self.seen if costly else max(self.seen // 2, 1), RELEARN)
        return wait or log.interval

    def _recentre(self, log: ProbeLog, probed: sparse.csr_array) -> None:
        """Learn the links' usual delays, and leave their variances to the tally."""
        resting = resting_delays(probed[-CENTRING_PROBES:], log.delay[-CENTRING_PROBES:], self.routes)
        guess, start = first_guess(log, probed, resting)
        if (model := self.model) is None:
            self.model, self.level = guess, start
            return
        shift = model.centre - guess.centre
        ceiling = guess.ceiling + 4 * (self.level.mean + shift) ** 2
        self._take_model(replace(model, centre=guess.centre, floor=model.floor + shift, ceiling=ceiling))

    def _take_model(self, model: LinkModel) -> None:
        """The links' delays stay, though they are measured from another centre."""
        assert self.model is not None
        for level in (self.level.mean, self.calm):
            level += self.model.centre - model.centre
        self.model = model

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
        step = self._step(wait, probed, delay - probed @ self.model.centre - self.strays.offset[path])
        kernels.advance(*self.level, step.decay, step.drift, step.loadings)
        step = self._weigh(step, probed, path)
        update = take_probes(self.level, step)
        if not self.published:
            score, information = kernels.link_evidence(update.rows, update.inverse, update.score, len(step.jitter))
            variance = step.drift + step.jitter
            plain = (TAIL + self.spell[0]) / (TAIL + self.spell[1])
            self.spell = FADING * self.spell + variance * [np.minimum(plain * score**2, 100 / variance), information]
            self.tally.add(self.model, step, update, (score, information), step.noise == self.model.noise)
        if self.tallying:
            self.model = replace(self.tally.applied_to(self.model), interval=self.log.interval)
        return kriged(self.level, step.jitter, update)[0]

    def _weigh(self, step: Step, probed: sparse.csr_array, path: Ints) -> Step:
        """Score the probes against the prediction, and set aside those that say nothing of the links."""
        model, (mean, variance) = self.model, self.level.along(step.rows)
        assert model is not None
        errors, deviations = step.delays - mean, np.sqrt(variance + probed.power(2) @ step.jitter + step.noise)
        scores, self.wild, apart = errors / deviations, *np.zeros((2, len(path)), bool)
        if not self.published:
            self.wild = wild_chances(scores, model.wild_rate) > 0.5
            apart = self.strays.follow(path, errors, deviations, self.wild)
            if (np.abs(scores[~apart]) > SURPRISING).any():
                self.wild[~apart] = self._loosen(
                    step, probed[~apart], errors[~apart], scores[~apart], self.wild[~apart]
                )
            self.doubts[probed.indices] = np.repeat(errors * (self.wild & ~apart), np.diff(probed.indptr)) / probed.data
        if len(self.log) > len(path):  # the first probes are no test of a model that was fitted to them alone
            self.scores = np.append(self.scores, scores[~apart])[-SCORES:]
        return step._replace(noise=step.noise + SET_ASIDE * (self.wild | apart) * (errors**2 + deviations**2))

    def _loosen(self, step: Step, probed: sparse.csr_array, errors: Floats, scores: Floats, wild: Bools) -> Bools:
        """Loosen the links that explain the surprising probes. Returns the probes that are wild all the same."""
        model, surprising = self.model, np.abs(scores) > SURPRISING
        assert model is not None
        jumps, shared = agreed_jumps(probed, errors, surprising, self.doubts)
        believed, moving = surprising & ~shared & ~wild, step.drift + step.jitter
        jumps += probed[believed].T @ (errors**2 / (probed @ moving + model.noise))[believed] * moving / 2
        self.level.covariance[np.diag_indices(len(jumps))] += jumps
        # A link that has jumped stays loose for a while, in case it jumps back.
        self.spell[0] += jumps / (model.drift + model.jitter) / self._unrest() / TAIL
        return wild & ~shared

    def state(self) -> dict[str, np.ndarray]:
        own = {name: getattr(self, name) for name in (*COUNTS, *ARRAYS)} | {"down": np.array(sorted(self.down), int)}
        probed = dict(zip(("begins", "links", "shares"), as_rows(self.probed), strict=True))
        parts = {
            "model": vars(self.model) if self.model else {},
            "strays": vars(self.strays),
            "tally": vars(self.tally),
        }
        return with_prefixes(own=own, log=self.log.state(), probed=probed, level=self.level._asdict(), **parts)

    def restore(self, state: Mapping[str, np.ndarray], former: Ints | None = None) -> None:
        """Take up a tracker's `state`. If its routes were other than these, `former` is as for `reroute`."""
        own, probed = part_of(state, "own"), part_of(state, "probed")
        vars(self).update({name: int(own[name]) for name in COUNTS} | {name: own[name] for name in ARRAYS})
        self.log, self.level = ProbeLog.from_state(part_of(state, "log")), Belief(**part_of(state, "level"))
        entries = probed["shares"], probed["links"], probed["begins"]
        self.probed = sparse.csr_array(entries, (len(self.log), len(self.doubts)))

        def values(part: str) -> dict[str, Any]:
            return {name: value[()] for name, value in part_of(state, part).items()}

        self.model = LinkModel(**values("model")) if values("model") else None
        self.strays, self.tally = Strays(**values("strays")), Tally(**values("tally"))
        if former is None:
            self._take_down(frozenset(own["down"].tolist()))
        else:
            self.reroute(self.routes, former)
