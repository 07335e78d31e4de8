"""The delay map of a network whose routes are known, from the whole history."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from netcartography.methods.delays.kernels import Rows
from netcartography.methods.delays.learning import learn
from netcartography.methods.delays.link_space import Belief, LinkSystem, as_rows, smooth_links
from netcartography.methods.delays.offsets import spread_offsets
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.methods.delays.ranges import combined
from netcartography.methods.delays.reroutes import find_failures
from netcartography.methods.delays.routes import ALL_UP, Down, Routes
from netcartography.numerics.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class LinkMap:
    """What lies behind the paths' delays: each link's `delay` at each step, and the links that were `down` then.

    For each probe: whether it was set aside as `wild`, and the `offset` of its path that no link explains.
    """

    delay: Floats
    down: Sequence[Down]
    wild: Bools
    offset: Floats


def smooth_delays(
    log: ProbeLog, routes: Routes, known: Sequence[Down] | None = None, *, published: bool = False
) -> tuple[Estimate, LinkMap]:
    """`known` holds the links that are known to be down at each step. A path that they cut has no delay."""
    down = [ALL_UP] * log.steps if published else find_failures(log, routes)
    down = [given or found for given, found in zip(known or down, down, strict=True)]
    fit = learn(log, routes.crossed(log.path, log.step, down), routes, published=published)
    model = fit.model

    @cache
    def rows(state: Down) -> tuple[Rows, Floats]:
        matrix = routes.without(state)
        return as_rows(matrix), np.where(np.diff(matrix.indptr) > 0, matrix @ model.centre, np.nan)

    def opinion(system: LinkSystem) -> tuple[tuple[Floats, Floats], Floats]:
        delay, variance = np.empty((2, log.steps, log.paths))

        def record(step: int, links: Belief) -> None:
            paths, usual = rows(down[step])
            delay[step], variance[step] = links.along(paths)
            delay[step] += usual

        return (delay, variance), smooth_links(system, record).delay + model.centre

    opinions, links = zip(*map(opinion, fit.systems), strict=True)
    delay, variance = combined(opinions)
    shifted, offsets = spread_offsets(log, fit.offsets)
    delay[:, shifted] += offsets
    variance += model.noise + model.misfit * (np.bincount(log.path, minlength=log.paths) == 0)
    return fit.ranges.around(delay, variance), LinkMap(links[0], down, fit.wild, fit.offsets)
