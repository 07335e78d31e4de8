"""The structural equation solvers, to the same objective.

All start from the same sums of the data, and must come within a millionth of the optimal objective: from nothing
(cold), and from the last period's optimum (warm). scikit-learn gets the loosest
tolerance that arrives, its input checks off, and is timed on one node in five.
"""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import lasso_path

from benchmarks.cascade_scenes import sem_times
from benchmarks.settings import sized
from benchmarks.tables import gain, seconds, show, target
from benchmarks.timing import race, timed
from netcartography.methods.cascades import SemTracker
from netcartography.methods.cascades.sem_moments import Moments
from netcartography.methods.cascades.sem_solvers import active_set, fista

MARGIN, FORGETTING, PERIODS, CASCADES, PATIENCE = 1e-6, 0.95, 6, 500, sized(6.0, 0.2)
SIZES, OVER_FISTA, OVER_LASSO = sized((100, 1000), (100,)), 20, 2


def problem(nodes):
    """The sums after the last period, the penalty chosen for them, the last two optima, and the last update's time."""
    random = np.random.default_rng(0)
    truth = (
        random.uniform(0.05, 0.2, (nodes, nodes)) * (random.random((nodes, nodes)) < 5 / nodes) * (1 - np.eye(nodes))
    )
    susceptibility, external = np.ones((CASCADES, nodes)), random.normal(0, 1, nodes)
    tracker, moments, fits = SemTracker(FORGETTING), None, []
    for _ in range(PERIODS):
        times = sem_times(truth, external, susceptibility, random)
        period = Moments.of(times, susceptibility)
        moments = moments.followed_by(period, FORGETTING) if moments else period
        fit, spent = timed(lambda times=times: tracker.update(times, susceptibility), 1)
        fits.append((fit.influence, fit.external))
    return moments, fit.penalty, fits[-2], fits[-1], spent


def scikit_learn(moments, penalty, start, optimum, tolerance):
    """With susceptibilities of 1, b is an intercept, and one centred Gram matrix serves every node.

    The node's own row and column are blanked in turn. The untimed nodes get their optimum.
    """
    nodes, means, influence = len(moments.gram), moments.cross[0] / moments.weight, optimum[0].copy()
    gram = moments.gram - moments.weight * np.outer(means, means)
    # Lasso.fit would recompute the correlations from the data; the path function that it calls takes them ready-made.
    unused, target, started = np.zeros((nodes, nodes), order="F"), np.zeros(nodes), time.process_time()
    for node in range(0, nodes, 5):
        own = gram[node].copy()
        gram[node] = gram[:, node] = 0
        target[0], correlation = np.sqrt(own[node]), np.where(np.arange(nodes) == node, 0, own)
        settings = {"precompute": gram, "Xy": correlation, "coef_init": start[0][node].copy(), "tol": tolerance}
        influence[node] = lasso_path(unused, target, alphas=[penalty / nodes], check_input=False, **settings)[1][:, 0]
        gram[node] = gram[:, node] = own
    spent = 5 * (time.process_time() - started)
    return (influence, means - influence @ means), spent


def compare(moments, penalty, start, optimum):
    best = moments.objective(*optimum, penalty)

    def arrived(point, share=1.0):
        return moments.objective(*point, penalty) <= best * (1 + share * MARGIN)

    (point, *_), ours = timed(lambda: active_set(moments, start, penalty, 1e-6, 100))
    assert arrived(point)
    _, paper = race(fista(moments, start, penalty), arrived, PATIENCE)
    attempts = (partial(scikit_learn, moments, penalty, start, optimum, 10.0**-power) for power in range(1, 12))
    loosest = next(attempt for attempt in attempts if arrived(attempt()[0], 1 / 5))
    peer = min(loosest()[1] for _ in range(3))
    return {
        "`active-set`": seconds(ours),
        "FISTA": seconds(paper) if paper < np.inf else f"over {seconds(PATIENCE)}",
        "target against FISTA": target(f"{OVER_FISTA}×", min(paper, PATIENCE) / ours >= OVER_FISTA),
        "scikit-learn's lasso": seconds(peer),
        **gain(peer, ours, OVER_LASSO),
    }


def main():
    rows = []
    for nodes in SIZES:
        moments, penalty, previous, optimum, update = problem(nodes)
        for name, start in (("From zero", tuple(map(np.zeros_like, previous))), ("From the last period", previous)):
            rows.append({"nodes": f"{nodes:,}", "start": name} | compare(moments, penalty, start, optimum))
    show(rows)
    print(
        f"A whole update of {CASCADES} cascades on {nodes:,} nodes, with its sums and its choice of penalty, "
        f"takes {seconds(update)}."
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):  # the peer is stopped early on purpose
        main()
