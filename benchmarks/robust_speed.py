"""The robust estimators and their peers, in CPU seconds on one thread: `python -m benchmarks.robust_speed [PART...]`.

The parts are batch, online, kernel and memory. The tables are planted, and a tenth of their rows are outliers, so the
angle to the true subspace shows what each side's time buys. Only robpy is robust among the peers.
"""

import sys
import tracemalloc
from functools import partial

import numpy as np
from sklearn.decomposition import PCA, IncrementalPCA, KernelPCA
from threadpoolctl import threadpool_limits

from benchmarks.robust_planted import planted_table
from benchmarks.timing import timed
from netcartography import KernelRobustPCA, OnlineRobustPCA, RobustPCA

RANK = 5


def show(case, name, seconds, remark):
    print(f"{case:28} {name:32} {seconds:8.3f} s  {remark}", flush=True)


def race(case, table, runs):
    for name, run in runs.items():
        model, seconds = timed(partial(run, table.data), repeats=1 if name == "robpy" else 3)
        axes = model.components_.T if name == "robpy" else model.components_
        show(case, name, seconds, f"{table.angle(axes):6.2f}°")


def batch():
    from benchmarks.robust_peers import robpca

    for rows, columns in (200, 20), (5000, 50), (200, 2000):
        runs = {
            "RobustPCA, no rank given": RobustPCA().fit,
            "RobustPCA": RobustPCA(RANK).fit,
            "robpy": partial(robpca, rank=RANK),
            "PCA": PCA(RANK).fit,
        }
        race(f"batch {rows} x {columns}", planted_table(rows, columns, RANK), runs)


def in_pieces(make, size, data):
    model = make().partial_fit(data[:200])
    for first in range(200, len(data), size):
        model.partial_fit(data[first : first + size])
    return model


def online():
    makers = {
        "OnlineRobustPCA": partial(OnlineRobustPCA, RANK),
        "OnlineRobustPCA, first order": partial(OnlineRobustPCA, RANK, order="first"),
        "IncrementalPCA": partial(IncrementalPCA, RANK),
    }
    for rows, columns, size in (1200, 20, 1), (100_000, 20, 1000), (20_000, 500, 1000):
        runs = {name: partial(in_pieces, make, size) for name, make in makers.items()}
        race(f"online {rows} x {columns} by {size}", planted_table(rows, columns, RANK, errors="cluster"), runs)


def kernel():
    """The remark is the variance of the ordinary rows that the components hold."""
    for rows in 300, 2000, 5000:
        table = planted_table(rows, 20, RANK, errors="cluster")
        models = {"KernelRobustPCA": KernelRobustPCA(RANK, gamma=0.005)}
        for solver in ("auto", "randomized"):
            models[f"KernelPCA, {solver}"] = KernelPCA(RANK, kernel="rbf", gamma=0.005, eigen_solver=solver)
        for name, model in models.items():
            scores, seconds = timed(partial(model.fit_transform, table.data))
            show(f"kernel {rows} x 20", name, seconds, f"{scores[~table.outlying].var(axis=0).sum():.4f}")


def memory():
    cases = {
        "RobustPCA": (RobustPCA(), {}),
        "RobustPCA, float32": (RobustPCA(), {}),
        "RobustPCA, a tenth missing": (RobustPCA(), {"missing": 0.1}),
        "RobustPCA, cells": (RobustPCA(outliers="cells"), {"errors": "cells", "share": 0.02}),
        "OnlineRobustPCA": (OnlineRobustPCA(), {}),
        "KernelRobustPCA, 1000 fitted": (KernelRobustPCA(RANK, max_samples=1000), {}),
    }
    for name, (model, settings) in cases.items():
        data = planted_table(1_000_000, 20, RANK, **settings).data.astype(np.float32 if "float32" in name else float)
        tracemalloc.start()
        seconds = timed(partial(model.fit, data), repeats=1)[1]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        show("memory 1000000 x 20", name, seconds, f"{peak / 1e6:.0f} MB, {peak / data.nbytes:.1f} times the table")


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in batch, online, kernel, memory:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
