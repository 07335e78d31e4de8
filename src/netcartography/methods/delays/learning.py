"""Learning the links' model from the probes alone.

Each pass smooths, and then sets every variance to the fixed point of its likelihood (MacKay's update): with score s and
information d, v ← v·Σv·s² / Σv·d. Local factors on the variances give the links heavy tails, so a jump stays sharp.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.ndimage import gaussian_filter1d

from netcartography.methods.delays.link_model import LinkModel
from netcartography.methods.delays.link_space import CROWDED, Belief, LinkSystem, SmoothedLinks, smooth_links
from netcartography.methods.delays.offsets import path_offsets
from netcartography.methods.delays.probe_log import ProbeLog
from netcartography.methods.delays.ranges import Ranges, calibrate, combined, held_out
from netcartography.methods.delays.resting import Resting, resting_delays
from netcartography.methods.delays.routes import Routes
from netcartography.methods.delays.wild import SET_ASIDE, SURPRISING, echoed, lonely, wild_chances, wild_rate
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.kalman import Evidence

PASSES, FEWEST_PASSES, FEWEST_STEPS = 16, 2, 3
WORK = 2e11  # floating-point operations that learning may take
OVERHEAD = 2e6  # what a step costs however small it is, in the same unit
POOLING = 2.0  # how many probes' worth of evidence the other links lend each link
TAIL = 4.0  # degrees of freedom of the local factors
SPELL = 2.0  # steps over which a restless spell is judged
POWERS = (0.0, 0.5, 1.0, 1.5, 2.0)
MOST_FACTORS = 4
IGNORED = 1e4  # the noise of a held-out probe, in squared spreads


@dataclass(frozen=True, eq=False)
class Fit:
    """`systems` are ready to smooth, about `model.centre`; the first is the most developed.

    `offsets` and `wild` have a value per probe. `whole` says that learning used every step.
    """

    model: LinkModel
    systems: list[LinkSystem]
    offsets: Floats
    wild: Bools
    ranges: Ranges
    whole: bool


def learn(
    log: ProbeLog, probed: sparse.csr_array, routes: Routes, *, published: bool = False, budget: float = WORK
) -> Fit:
    """`probed` has the links that each probe crossed. With `published`, the model is the paper's: a Gaussian random
    walk with constant variances, and one variance of jitter for all the links.
    """
    resting, work = resting_delays(probed, log.delay, routes), work_of_a_pass(log, routes.links)
    whole = _Learner(log, probed, resting, published)
    if (passes := int(min(budget / work[-1], PASSES))) >= FEWEST_PASSES or log.steps <= FEWEST_STEPS:
        return whole.run(max(passes, FEWEST_PASSES))
    steps = max(int(np.searchsorted(work, budget / PASSES)), FEWEST_STEPS)
    first = min(log.steps - steps, int(log.step[-1]))
    recent = _Learner(log.since(first), probed[log.bounds[first] :], resting, published)
    return whole.adopt(recent.run(max(int(budget / work[steps - 1]), FEWEST_PASSES)))


def work_of_a_pass(log: ProbeLog, links: int) -> Floats:
    """Over the last step, the last two, and so on."""
    probes = np.minimum(np.diff(log.bounds), CROWDED * links)
    return np.cumsum((OVERHEAD + 4.0 * probes * links * (links + 1.5 * probes))[::-1])


def first_guess(log: ProbeLog, probed: sparse.csr_array, resting: Resting) -> tuple[LinkModel, Belief]:
    """A model that shares the probes' spread evenly among the links, and the level before the first step."""
    links, spread, least = probed.shape[1], resting.spread, resting.finest**2
    each = np.full(links, spread**2 / max(probed.sum() / len(log), 1))
    model = LinkModel(
        centre=resting.delay, interval=log.interval, drift=each / 4, factors=np.zeros((0, links)), jitter=each / 4,
        noise=max(spread**2 / 20, least), floor=np.zeros(links), queue=np.sqrt(each), power=0.0,
        ceiling=resting.covariance.diagonal() + each, least=least,
    )  # fmt: skip
    return model, Belief(np.zeros(links), resting.covariance + np.diag(4 * each))


class _Learner:
    def __init__(self, log: ProbeLog, probed: sparse.csr_array, resting: Resting, published: bool) -> None:
        self.log, self.probed, self.resting, self.published = log, probed, resting, published
        self.excess = log.delay - probed @ resting.delay
        self.model, self.start = first_guess(log, probed, resting)
        self.unrest, self.jumps, self.bursts = np.ones((3, log.steps, probed.shape[1]))
        self.offsets, self.hidden = np.zeros(len(log)), np.zeros(len(log), bool)
        suspect = lonely(probed, self.excess) & (np.abs(self.excess) > SURPRISING * resting.spread) & (not published)
        self.wildness = np.where(suspect, SET_ASIDE * self.excess**2, 0)

    def system(self) -> LinkSystem:
        log, model = self.log, self.model
        waits = np.diff(log.clock, prepend=log.clock[0] - model.interval)
        decay, elapsed = model.passing(waits, self.published)
        moving = elapsed * self.unrest
        noise = model.noise + self.wildness + self.hidden * IGNORED * (self.resting.spread**2 + self.excess**2)
        drift, jitter = model.drift * moving * self.jumps, model.jitter * self.unrest * self.bursts
        probes = self.probed, log.bounds, self.excess - self.offsets, noise
        return LinkSystem(self.start, decay, drift, model.factors, np.sqrt(moving), jitter, *probes)

    def run(self, passes: int) -> Fit:
        """The local factors wait until halfway, or they would take what the links share. The model of that moment is
        kept as a second opinion. Some probes are held out, to calibrate the ranges, until the last few passes.
        """
        self.hidden, opinions, plain = held_out(len(self.log)), [], []
        halfway = passes // 2 - 1 if passes >= PASSES // 2 and not self.published else -1
        for number in range(passes):
            smoothed = smooth_links(system := self.system())
            # Each probe's error, and its variance, had that probe been left out.
            information = np.maximum(smoothed.noise.information, 1e-12 / system.noise)
            errors = smoothed.noise.score / information
            variances = np.maximum(1 / information - system.noise, 0) + self.model.noise
            if number == halfway:
                plain, opinions = [system], [(errors[self.hidden], variances[self.hidden])]
            if number == passes - 1 - passes // 4:
                ranges = calibrate(*combined([*opinions, (errors[self.hidden], variances[self.hidden])]))
                self.hidden = np.zeros_like(self.hidden)
            self._learn_variances(system, smoothed, number > 0 and not self.published, local=number >= halfway)
            if not self.published:
                self._learn_strays(errors, variances)
        final = self.system()
        systems = [final, *(replace(system, delays=final.delays, noise=final.noise) for system in plain)]
        return Fit(self.model, systems, self.offsets, self.wildness > 0, ranges, True)

    def adopt(self, recent: Fit) -> Fit:
        """Take a model learned elsewhere. With no pass to find its jumps, a link follows the probes that agree."""
        self.model = replace(recent.model, power=0.0)
        if not self.published:
            probe, link = echoed(self.probed, self.excess)
            large = np.abs(self.excess[probe]) > SURPRISING * self.resting.spread
            probe, link = probe[large], link[large]
            np.maximum.at(self.bursts, (self.log.step[probe], link), self.excess[probe] ** 2 / self.model.jitter[link])
        return Fit(self.model, [self.system()], self.offsets, self.wildness > 0, recent.ranges, False)

    def _learn_variances(self, system: LinkSystem, smoothed: SmoothedLinks, shaped: bool, local: bool) -> None:
        model, level = self.model, smoothed.level
        steps, jitter = _counts(system.drift, smoothed.drift), _counts(system.jitter, smoothed.jitter)
        tame = (self.wildness == 0) & ~self.hidden
        seen, expected = _counts(system.noise, smoothed.noise)[:, tame].sum(axis=1)
        model = replace(model, noise=max(model.noise * (seen + 0.1) / (expected + 0.1), model.least))
        if shaped:
            floor = np.quantile(level, 0.02, axis=0)
            queue = np.maximum((level - floor).mean(axis=0), np.sqrt(model.drift + model.jitter))
            ceiling = self.resting.covariance.diagonal() + 4 * level.var(axis=0)
            model = replace(model, floor=floor, queue=queue, ceiling=ceiling)
            model = replace(model, factors=_factors(model.factors, smoothed.shared))
            # From here on, `seen` is in units of each link's plain variance.
            steps[0] *= self.jumps * self.unrest
            jitter[0] *= self.bursts * self.unrest
            model = replace(model, power=_best_power(model.crowding(level), steps + jitter))
            self.unrest = model.unrest(level)
            steps[0] /= self.unrest
            jitter[0] /= self.unrest
            if local:
                self.jumps, self.bursts = _local_factors(steps), _local_factors(jitter)
            steps[0] /= self.jumps
            jitter[0] /= self.bursts
        least = model.least / 100
        drifts = pooled_variances(model.drift, *steps.sum(axis=1))
        jitters = pooled_variances(model.jitter, *jitter.sum(axis=1), alike=self.published)
        self.model = replace(model, drift=np.maximum(drifts, least), jitter=np.maximum(jitters, least))

    def _learn_strays(self, errors: Floats, variances: Floats) -> None:
        """The paths' own offsets, and the wild probes."""
        errors = errors + self.offsets
        self.offsets = path_offsets(self.log, errors, variances)
        errors -= self.offsets
        scores = errors / np.sqrt(variances)
        self.model = replace(self.model, misfit=float(np.mean(self.offsets**2)), wild_rate=wild_rate(scores))
        self.wildness = np.where(wild_chances(scores, self.model.wild_rate) > 0.5, SET_ASIDE * errors**2, 0)


def _counts(variance: Floats, evidence: Evidence) -> Floats:
    """What was seen of each disturbance, and what its variance led one to expect: both in degrees of freedom."""
    return np.array([variance * evidence.score**2, np.maximum(variance * evidence.information, 0)])


def pooled_variances(variance: Floats, seen: Floats, expected: Floats, *, alike: bool = False) -> Floats:
    """MacKay's update, with each link drawn towards the others; or with `alike`, one variance for all."""
    squares, weights = variance * seen, expected / (expected + POOLING) + 1e-9
    if alike:
        return np.full(len(variance), (squares.sum() + variance[0] / 10) / (expected.sum() + 0.1))
    usual = np.average(np.sqrt((squares + variance / 10) / (expected + 0.1)), weights=weights) ** 2
    return (squares + POOLING * usual) / (expected + POOLING)


def _local_factors(counts: Floats) -> Floats:
    """The factor on each variance: one for a restless spell, and a further one for a single large jump."""
    seen, expected = gaussian_filter1d(counts, SPELL, axis=1) * SPELL * np.sqrt(2 * np.pi)
    spell = (TAIL + seen) / (TAIL + expected)
    return spell * np.maximum((TAIL + counts[0] / spell) / (TAIL + counts[1]) / 1.5, 1)


def _best_power(crowding: Floats, counts: Floats) -> float:
    seen, expected = counts
    logs, total = np.log(crowding), expected.sum(axis=0)

    def misfit(power: float) -> float:
        scaled = seen * np.exp(-power * logs)
        scale = (scaled.sum(axis=0) + POOLING) / (total + POOLING)
        return float(total @ np.log(scale) + power * np.vdot(expected, logs) + SURPRISING**2 * (power > 0))

    return min(POWERS, key=misfit)


def _factors(factors: Floats, shared: Evidence) -> Floats:
    """The ways in which the links move together: begun where the scores exceed chance, then moved to a fixed point."""
    times, links = shared.score.shape
    if times < 2 * links:
        return factors
    seen, own = shared.score.T @ shared.score, shared.information.diagonal()
    expected = shared.information + np.diag(0.05 * own + 1e-6 * own.mean())
    if len(factors):
        return np.ascontiguousarray(np.linalg.solve(expected, seen @ factors.T).T)
    ratios, directions = eigh(seen, expected, subset_by_index=(max(links - MOST_FACTORS, 0), links - 1))
    clear = ratios > (1 + np.sqrt(links / times)) ** 2
    loadings = expected @ directions[:, clear] / expected.diagonal()[:, None] * np.sqrt(ratios[clear] - 1)
    return np.ascontiguousarray(loadings.T)
