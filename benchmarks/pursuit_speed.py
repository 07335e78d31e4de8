"""Principal component pursuit against `pyrpca` and `rpca`.

Every side is charged for a whole call. `pyrpca` is not told the rank, and then neither are we; `rpca` is told it, and
then so are we.

A square has a planted rank of 5% of its side, and gross errors in 5% of its entries, uniform within five times an
entry's size. Our tolerance is the default, or the first power of ten below it at which our low-rank part is as close to
the truth as the peer's.

The video has no truth. We are stopped at the first iteration whose rank, residual and objective are each no higher than
the peer's.
"""

import contextlib
import io
import warnings
from functools import partial

import numpy as np
import pandas as pd
from pyrpca import rpca_pcp_ialm
from rpca import RobustPCA

from benchmarks.data import public
from benchmarks.planted import plant, relative_error
from benchmarks.settings import sized
from benchmarks.tables import gain, seconds, show
from benchmarks.timing import best_seconds, race, timed
from netcartography.errors import ConvergenceWarning
from netcartography.methods import principal_component_pursuit
from netcartography.methods.low_rank.admm import admm
from netcartography.methods.low_rank.batch import TOLERANCE, scaled_problem

TARGETS = {"pyrpca": 10, "rpca": 2}
GROSS, VIDEO_RANK = 5, 3
SIDES, FRAMES = sized(((500, 1000), np.s_[:]), ((100,), np.s_[::3, ::4, ::4]))


def with_pyrpca(data):
    """It is given the transpose, as its SVD is quicker on a tall matrix."""
    low_rank, sparse = rpca_pcp_ialm(data.T, max(data.shape) ** -0.5, verbose=False)
    return low_rank.T, sparse.T


def with_rpca(data, components, tolerance):
    with contextlib.redirect_stdout(io.StringIO()):
        model = RobustPCA(components, tol=tolerance, verbose=False).fit(data)
    return model.low_rank_ + model.mean_, model.sparse_


def speed(peer, theirs, ours):
    return {"peer's time": seconds(theirs), "our time": seconds(ours), **gain(theirs, ours, TARGETS[peer])}


def square(side):
    rank, repeats = side // 20, 7 if side <= 500 else 1
    random = np.random.default_rng(0)
    truth = random.standard_normal((side, rank)) @ random.standard_normal((rank, side)) / np.sqrt(rank)
    data = truth + (random.random(truth.shape) < 0.05) * random.uniform(-GROSS, GROSS, truth.shape)
    # rpca subtracts the plain mean, which the errors have moved, so it needs a further component.
    peers = {"pyrpca": (with_pyrpca, None), "rpca": (partial(with_rpca, components=rank + 1, tolerance=1e-8), rank)}
    for peer, (solve, given_rank) in peers.items():
        (low_rank, _), peer_seconds = timed(partial(solve, data), repeats)
        peer_error = relative_error(low_rank, truth)
        for tolerance in TOLERANCE / 10.0 ** np.arange(6):
            ours = partial(principal_component_pursuit, data, rank=given_rank, tolerance=tolerance)
            if (error := relative_error(ours().low_rank, truth)) <= peer_error:
                break
        row = {
            "side": f"{side:,}",
            "peer": f"`{peer}`",
            "peer's error": f"{peer_error:.0e}",
            "our error": f"{error:.0e}",
        }
        yield row | speed(peer, peer_seconds, best_seconds(ours, repeats))


def quality(data, low_rank, sparse):
    """The objective is that of X with A = Y − X, so that no side gains by leaving a residual."""
    values = np.linalg.svd(np.linalg.qr(low_rank.T, mode="r"), compute_uv=False)
    objective = values.sum() + np.abs(data - low_rank).sum() / np.sqrt(max(data.shape))
    rank = np.count_nonzero(values > 1e-9 * values[0])
    return pd.Series({"rank": rank, "residual": relative_error(low_rank + sparse, data), "objective": objective})


def iterations_to_match(data, rank, goal):
    problem, unit = scaled_problem(data, None, 1, max(data.shape) ** -0.5, noisy=False, max_rank=rank)

    def arrived(point):
        point = problem.judge(point, 0, 0, last=True)[0]
        close = problem.misfit(point) <= goal["residual"] * np.linalg.norm(problem.data)
        return close and problem.objective(point) * unit <= goal["objective"]

    return race(admm(problem, TOLERANCE), arrived, limit=60)[0]


def video(frames):
    data = frames.reshape(len(frames), -1).astype(float)
    peers = {
        "pyrpca": (with_pyrpca, None),
        "rpca": (partial(with_rpca, components=VIDEO_RANK - 1, tolerance=1e-5), VIDEO_RANK),  # the mean adds one
    }
    for peer, (solve, rank) in peers.items():
        parts, peer_seconds = timed(partial(solve, data), 3 if rank else 1)
        goal = quality(data, *parts)
        iterations = iterations_to_match(data, rank, goal)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit, spent = timed(partial(principal_component_pursuit, data, rank=rank, max_iterations=iterations))
        reached = quality(data, fit.low_rank, fit.sparse)
        assert (reached <= goal).all(), (reached, goal)
        default = best_seconds(partial(principal_component_pursuit, data, rank=rank), 1)
        ranks = {"peer": f"`{peer}`", "peer's rank": int(goal["rank"]), "our rank": int(reached["rank"])}
        yield ranks | speed(peer, peer_seconds, spent) | {"with the defaults": seconds(default)}


def main() -> None:
    frames = np.load(public("tables/shop-video.npz"))["frames"][FRAMES]
    principal_component_pursuit(plant(np.eye(100), 100, 3, 0.02).data, rank=3)  # compiles, off the clock
    show((row for side in SIDES for row in square(side)), "The squares.")
    show(video(frames), "The video: {} frames of {} × {}.".format(*frames.shape))


if __name__ == "__main__":
    main()
