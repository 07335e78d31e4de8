"""The robust estimators and their peers, on planted tables.

A tenth of the rows are outliers, so the angle to the true subspace shows what each side's time buys.
"""

import tracemalloc
from functools import partial

from sklearn.decomposition import PCA, IncrementalPCA, KernelPCA

from benchmarks.robust_peers import robpca
from benchmarks.robust_planted import planted_table
from benchmarks.settings import sized
from benchmarks.tables import figure, memory, seconds, show
from benchmarks.timing import best_seconds, timed
from netcartography import KernelRobustPCA, OnlineRobustPCA, RobustPCA

RANK, GAMMA = 5, 0.005
TABLES = sized([(200, 20), (5000, 50), (200, 2000)], [(200, 20)])
STREAMS = sized([(1200, 20, 1), (100_000, 20, 1000), (20_000, 500, 1000)], [(2200, 20, 1000)])
KERNEL_ROWS, LONG = sized(((300, 2000, 5000), 1_000_000), ((300,), 3000))


def race(table, runs):
    cells = {}
    for name, run in runs.items():
        model, spent = timed(partial(run, table.data), repeats=1 if name == "robpy" else 3)
        axes = model.components_.T if name == "robpy" else model.components_
        cells[name] = f"{seconds(spent)} ({figure(table.angle(axes))}°)"
    return cells


def batch(rows, columns):
    runs = {
        "`RobustPCA`": RobustPCA(RANK).fit,
        "with no rank given": RobustPCA().fit,
        "robpy": partial(robpca, rank=RANK),
        "`PCA`": PCA(RANK).fit,
    }
    return {"table": f"{rows:,} × {columns:,}"} | race(planted_table(rows, columns, RANK), runs)


def in_pieces(make, size, data):
    model = make().partial_fit(data[:200])
    for first in range(200, len(data), size):
        model.partial_fit(data[first : first + size])
    return model


def online(rows, columns, size):
    makers = {
        "`OnlineRobustPCA`": partial(OnlineRobustPCA, RANK),
        "of first order": partial(OnlineRobustPCA, RANK, order="first"),
        "`IncrementalPCA`": partial(IncrementalPCA, RANK),
    }
    runs = {name: partial(in_pieces, make, size) for name, make in makers.items()}
    stream = {"stream": f"{rows:,} × {columns:,}", "rows a call": f"{size:,}"}
    return stream | race(planted_table(rows, columns, RANK, errors="cluster"), runs)


def kernel(rows):
    data = planted_table(rows, 20, RANK, errors="cluster").data
    peers = (KernelPCA(RANK, kernel="rbf", gamma=GAMMA, eigen_solver=solver) for solver in ("auto", "randomized"))
    ours, *theirs = (
        best_seconds(partial(model.fit_transform, data)) for model in (KernelRobustPCA(RANK, gamma=GAMMA), *peers)
    )
    return {
        "rows of 20 columns, RBF kernel": f"{rows:,}",
        "`KernelRobustPCA`": seconds(ours),
        "`KernelPCA`, its faster solver": seconds(min(theirs)),
    }


def long_tables():
    cases = {
        "`RobustPCA`": (RobustPCA(), {}),
        "With a tenth missing": (RobustPCA(), {"missing": 0.1}),
        "With outlying cells": (RobustPCA(outliers="cells"), {"errors": "cells", "share": 0.02}),
        "`OnlineRobustPCA`": (OnlineRobustPCA(), {}),
        f"`KernelRobustPCA` of rank {RANK}, fitted on 1,000 rows": (KernelRobustPCA(RANK, max_samples=1000), {}),
    }
    for name, (model, settings) in cases.items():
        data = planted_table(LONG, 20, RANK, **settings).data
        model.fit(data[:300])  # compiles, off the clock
        tracemalloc.start()
        spent, peak = best_seconds(partial(model.fit, data), 1), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        table = f"{LONG:,} × 20 ({memory(data.nbytes)}), automatic rank"
        yield {table: name, "time": seconds(spent), "further memory": memory(peak)}


if __name__ == "__main__":
    show(batch(*shape) for shape in TABLES)
    show(online(*shape) for shape in STREAMS)
    show(map(kernel, KERNEL_ROWS))
    show(long_tables())
