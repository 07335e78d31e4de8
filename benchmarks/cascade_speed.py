"""The structural equation solvers, to the same objective: `python -m benchmarks.cascade_speed`.

All start from the same sums of the data, and must come within a millionth of the optimal objective: from nothing
(cold), and from the last period's optimum (warm). scikit-learn gets the loosest
tolerance that arrives, its input checks off, and is timed on one node in five. FISTA is stopped after 6 s.
"""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import lasso_path
from threadpoolctl import threadpool_limits

from benchmarks.cascade_scenes import sem_times
from benchmarks.timing import race, timed
from netcartography.methods.cascades import SemTracker
from netcartography.methods.cascades.sem_moments import Moments
from netcartography.methods.cascades.sem_solvers import active_set, fista

MARGIN, FORGETTING, PERIODS, CASCADES, PATIENCE = 1e-6, 0.95, 6, 500, 6.0


def problem(nodes):
    """The sums after the last period, the penalty chosen for them, and the optimum of the period before."""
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
        fit, seconds = timed(lambda times=times: tracker.update(times, susceptibility), 1)
        fits.append((fit.influence, fit.external))
    print(f"{nodes} nodes: a whole update, with its sums and its choice of penalty, takes {seconds:.3f} s")
    return moments, fit.penalty, fits[-2], fits[-1]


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
    seconds = 5 * (time.process_time() - started)
    return (influence, means - influence @ means), seconds


def compare(moments, penalty, start, optimum):
    best = moments.objective(*optimum, penalty)

    def arrived(point, share=1.0):
        return moments.objective(*point, penalty) <= best * (1 + share * MARGIN)

    (point, *_), ours = timed(lambda: active_set(moments, start, penalty, 1e-6, 100))
    assert arrived(point)
    steps, paper = race(fista(moments, start, penalty), arrived, PATIENCE)
    peer = np.inf
    for tolerance in 10.0 ** -np.arange(1, 7):
        point, seconds = scikit_learn(moments, penalty, start, optimum, tolerance)
        if arrived(point, 1 / 5):
            peer = min(seconds, *(scikit_learn(moments, penalty, start, optimum, tolerance)[1] for _ in range(2)))
            break
    return {
        "ours s": ours,
        "FISTA s": paper,
        "FISTA steps": steps,
        "times FISTA (target 20)": f"{paper / ours:.0f}" if paper < np.inf else f"over {PATIENCE / ours:.0f}",
        "scikit-learn s": peer,
        "times scikit-learn (target 2)": peer / ours,
    }


def main():
    rows = {}
    for nodes in (100, 1000):
        moments, penalty, previous, optimum = problem(nodes)
        for name, start in (("cold", tuple(map(np.zeros_like, previous))), ("warm", previous)):
            rows[f"{nodes} nodes, {name}"] = compare(moments, penalty, start, optimum)
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="%.4g"))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # the peer is stopped early on purpose
        main()
