"""The paper's experiment on a Kronecker graph of 64 nodes: `python -m benchmarks.cascade_tracking`.

The same 80 cascades recur in each period, and follow the structural equations with unit noise. Edge weights either
follow smooth curves, or are drawn afresh every 100 periods. Redraws docs/images/cascade-tracking.png.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cascade_scenes import kronecker, sem_times
from netcartography.errors import ConvergenceWarning
from netcartography.methods.cascades import SemTracker, choose_forgetting
from netcartography.methods.cascades.abrupt import changes_in_errors

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "cascade-tracking.png"
SEED_GRAPH = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1], [1, 0, 1, 0]]
PERIODS, CASCADES, STEPS = 400, 80, 20  # ISTA and FISTA take at most STEPS steps a period
SOLVERS = ("active-set", "fista", "ista", "real-time", "sgd")


def weights(kind, random):
    """Each node has 8 sources, so weights below 1/8 keep the equations stable."""
    graph = kronecker(SEED_GRAPH, 3, random)
    curve = random.integers(3, size=graph.shape)
    for period in range(PERIODS):
        angle = 2 * np.pi * period / PERIODS
        if kind == "smooth":
            level = np.choose(curve, [0.5 + 0.5 * np.sin(angle), 0.5 + 0.5 * np.cos(angle), np.exp(-angle / 2)])
        elif period % 100 == 0:
            level = random.random(graph.shape) < 0.5
        yield 0.12 * graph * level


def run(kind):
    random = np.random.default_rng(0)
    truths, susceptibility = list(weights(kind, random)), random.uniform(0, 3, (CASCADES, 64))
    usual = np.sum(np.square(truths)) / PERIODS
    external = random.normal(0, 1, 64)
    periods = [(sem_times(truth, external, susceptibility, random), susceptibility) for truth in truths]
    forgetting, errors, rows = choose_forgetting(periods), {}, {}
    trackers = {solver: SemTracker(forgetting, solver=solver, max_iterations=STEPS) for solver in SOLVERS}
    for name, tracker in {**trackers, "static": SemTracker(1.0)}.items():
        started, predictions, errors[name] = time.process_time(), [], []
        for truth, period in zip(truths, periods, strict=True):
            errors[name].append(np.sum((tracker.update(*period).influence - truth) ** 2) / usual)
            predictions.append(tracker.prediction_error)
        rows[name] = {
            "mean error": np.mean(errors[name]),
            "ms a period": 1000 * (time.process_time() - started) / PERIODS,
            "abrupt changes": changes_in_errors(np.array(predictions)).tolist(),
        }
    print(
        f"{kind}: forgetting {forgetting} was chosen", pd.DataFrame.from_dict(rows, orient="index").round(3), sep="\n"
    )
    return pd.DataFrame(errors)


def main():
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("smooth", "abrupt"), strict=True):
        for name, errors in run(kind).items():
            axes.plot(errors, label=name, linewidth=3 if name == "active-set" else 1)
        axes.set(title=f"{kind.capitalize()} changes", xlabel="period", ylim=(0, 2.2))
    figure.axes[0].set_ylabel("squared error over the mean ‖A‖²")
    figure.axes[0].legend(ncols=3, frameon=False)
    figure.savefig(PICTURE, dpi=90)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        main()
