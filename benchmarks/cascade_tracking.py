"""The paper's experiment on a Kronecker graph of 64 nodes.

The same 80 cascades recur in each period, and follow the structural equations with unit noise. Edge weights either
follow smooth curves, or are drawn afresh every 100 periods. Redraws docs/images/cascade-tracking.png.
"""

import time
import warnings

import numpy as np
from matplotlib.figure import Figure

from benchmarks.cascade_scenes import kronecker, sem_times
from benchmarks.settings import picture, sized
from benchmarks.tables import fixed, seconds, show
from netcartography.errors import ConvergenceWarning
from netcartography.methods.cascades import SemTracker, choose_forgetting
from netcartography.methods.cascades.abrupt import changes_in_errors

SEED_GRAPH = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1], [1, 0, 1, 0]]
PERIODS, CASCADES, STEPS = sized(400, 30), 80, 20  # ISTA and FISTA take at most STEPS steps a period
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
    forgetting, errors, rows = choose_forgetting(periods), {}, []
    trackers = {solver: SemTracker(forgetting, solver=solver, max_iterations=STEPS) for solver in SOLVERS}
    for name, tracker in {**trackers, "static": SemTracker(1.0)}.items():
        started, predictions, errors[name] = time.process_time(), [], []
        for truth, period in zip(truths, periods, strict=True):
            errors[name].append(np.sum((tracker.update(*period).influence - truth) ** 2) / usual)
            predictions.append(tracker.prediction_error)
        spent, changes = time.process_time() - started, changes_in_errors(np.array(predictions))
        rows.append(
            {
                "solver": f"`{name}`",
                "mean error": fixed(np.mean(errors[name])),
                "time a period": seconds(spent / PERIODS),
                "abrupt changes at": ", ".join(map(str, changes)) or "none",
            }
        )
    show(rows, f"{kind.capitalize()} changes. The forgetting factor that was chosen is {forgetting:g}.")
    return errors


def main():
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("smooth", "abrupt"), strict=True):
        for name, errors in run(kind).items():
            axes.plot(errors, label=name, linewidth=3 if name == "active-set" else 1)
        axes.set(title=f"{kind.capitalize()} changes", xlabel="period", ylim=(0, 2.2))
    figure.axes[0].set_ylabel("squared error over the mean ‖A‖²")
    figure.axes[0].legend(ncols=3, frameon=False)
    figure.savefig(picture("cascade-tracking.png"), dpi=90)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        main()
