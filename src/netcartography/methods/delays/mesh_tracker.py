"""The delay map of a mesh with no known routes, one step at a time."""

from collections.abc import Mapping

import numpy as np

from netcartography.methods.delays.mesh import Blend, Examples, hiding, in_logs
from netcartography.methods.delays.mesh_features import Guides, Mesh, Pattern
from netcartography.methods.delays.probe_log import Estimate, ProbeLog
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.state import part_of, with_prefixes

KEPT = 16  # probes on each path
LONGEST = 2_016  # steps; an older probe counts as being that old
MOST_EXAMPLES, FOLDS = 60_000, 5
REFIT = 288  # steps, at most


class MeshTracker:
    """Some of each step's probes are first hidden and predicted, and the blend is refitted on those examples."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.log = mesh, ProbeLog.empty(len(mesh.source))
        self.seen = self.due = 0
        self.taught: list[Examples] = []  # first those that the blend was fitted on, then one for each step since
        self.blend: Blend | None = None
        self.pattern: Pattern | None = None

    def update(self, time: float, path: Ints, delay: Floats) -> Estimate:
        """Take one step's probes, one at most on each path. Before the first probe, every delay is unknown."""
        fresh = in_logs(ProbeLog(np.zeros(1), self.log.paths, 0 * path, path, delay))
        self.log, self.seen = _recent(self.log.extended(time, path, fresh.delay)), self.seen + 1
        log, last = self.log, self.log.steps - 1
        if not len(log):
            return Estimate(*np.full((3, log.paths), np.nan))
        refit = self.seen >= self.due
        hidden = hiding(log, self.seen, FOLDS)
        # Earlier probes stay, except on the paths that are hidden as a whole.
        whole = np.bincount(log.path, ~hidden, log.paths) == 0
        hidden &= (log.step == last) | whole[log.path]
        if not hidden.all():
            # A pattern that has seen a hidden path would give its delay away.
            anew = refit or (hidden & (log.step < last)).any()
            guides = Guides(log.only(~hidden), self.mesh, None if anew else self.pattern, latest=True)
            self.taught.append(Examples.hidden_from(guides, log.only(hidden & (log.step == last))))
        guides = Guides(log, self.mesh, None if refit else self.pattern, latest=True)
        features = guides.features(np.full(log.paths, last), np.arange(log.paths))
        if refit or self.blend is None:
            none = Examples(features[:0], delay[:0], path[:0])
            self.taught = [Examples.joined([none, *self.taught]).only(slice(-MOST_EXAMPLES, None))]
            self.blend, self.pattern = Blend(self.taught[0]), guides.pattern
            self.due = self.seen + min(max(self.seen // 2, 1), REFIT)
        estimate = self.blend.predict(features)
        estimate[:, path] = delay
        return Estimate(*estimate)

    def state(self) -> dict[str, np.ndarray]:
        own = {"seen": self.seen, "due": self.due, "fitted": len(self.taught[0].truth) if self.taught else 0}
        taught, pattern = (
            vars(Examples.joined(self.taught)) if self.taught else {},
            vars(self.pattern) if self.pattern else {},
        )
        return with_prefixes(own=own, log=self.log.state(), taught=taught, pattern=pattern)

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """The trees are not saved; they are grown again from the same examples."""
        own = part_of(state, "own")
        self.seen, self.due, self.log = int(own["seen"]), int(own["due"]), ProbeLog.from_state(part_of(state, "log"))
        if saved := part_of(state, "taught"):
            examples, fitted = Examples(**saved), int(own["fitted"])
            self.taught = [examples.only(slice(fitted)), examples.only(slice(fitted, None))]
            self.blend, self.pattern = Blend(self.taught[0]), Pattern(**part_of(state, "pattern"))


def _recent(log: ProbeLog) -> ProbeLog:
    order = np.argsort(log.path, kind="stable")
    later = np.empty(len(log), np.int64)
    later[order] = np.cumsum(np.bincount(log.path))[log.path[order]] - np.arange(len(log))
    log, first = log.only(later <= KEPT), max(log.steps - LONGEST, 0)
    return ProbeLog(log.clock[first:], log.paths, np.maximum(log.step - first, 0), log.path, log.delay)
