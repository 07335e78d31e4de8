"""How well each detector ranks the labelled outliers, as AUC.

The first tables are from ODDS and UCI, through ADBench. The others are scikit-learn's, with one class made rare, and
planted ones. Every detector runs with its defaults, on standardised columns where it does not scale them itself.
"""

import warnings
from collections import Counter
from functools import partial
from itertools import islice

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from benchmarks.data import public
from benchmarks.robust_peers import robpca
from benchmarks.robust_planted import planted_table
from benchmarks.settings import sized
from benchmarks.tables import fixed, seconds, show
from benchmarks.timing import timed
from netcartography import RobustPCA

RARE, EVERY = 0.05, sized(1, 7)
OURS, PUBLIC = "`RobustPCA`", "from ODDS and UCI, through ADBench"

auc = partial(fixed, decimals=3)


def tables():
    for file in sorted(public("outliers").glob("*.npz")):
        saved = np.load(file)
        yield PUBLIC, file.stem, saved["X"], saved["y"] == 1
    random = np.random.default_rng(0)
    for name in ("iris", "wine", "breast_cancer", "digits"):
        data, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        for rare in np.unique(classes):
            usual = data[classes != rare]
            chosen = random.permutation(data[classes == rare])[: int(RARE * len(usual))]
            yield (
                "of scikit-learn's, with one class made rare",
                f"{name} {rare}",
                np.vstack([usual, chosen]),
                np.arange(len(usual) + len(chosen)) >= len(usual),
            )
    for errors, size in ("rows", 0.3), ("cluster", 0.5), ("cells", 0.3):
        table = planted_table(
            1000, 30, 4, noise=0.5, errors=errors, size=size, share=0.005 if errors == "cells" else 0.15
        )
        yield "planted, with errors close to the noise", errors, table.data, table.outlying


def plain_pca(data):
    """The distance from the components that hold 80% of the variance."""
    model = PCA(0.8).fit(data)
    return np.linalg.norm(data - model.inverse_transform(model.transform(data)), axis=1)


def robpy(data):
    """The larger of ROBPCA's two distances, each over its cutoff, as in ours."""
    within, off, within_cutoff, off_cutoff = robpca(data).plot_outlier_map(data, return_distances=True)
    plt.close()
    return np.maximum(within / within_cutoff, off / off_cutoff)


DETECTORS = {
    OURS: lambda data: -RobustPCA().fit(data).score_samples(data),
    "robpy": robpy,
    "`MinCovDet`": lambda data: MinCovDet(random_state=0).fit(data).mahalanobis(data),
    "isolation forest": lambda data: -IsolationForest(random_state=0).fit(data).score_samples(data),
    "PCA": plain_pca,
}


def main() -> None:
    results, failures = [], Counter()
    for group, name, data, outlying in islice(tables(), 0, None, EVERY):
        varied = scale(data[:, data.std(axis=0) > 0])
        for detector, run in DETECTORS.items():
            try:
                scores, spent = timed(partial(run, data if detector == OURS else varied), repeats=1)
                results.append((group, name, detector, roc_auc_score(outlying, scores), spent))
            except (ValueError, np.linalg.LinAlgError):
                if detector == OURS:
                    raise
                failures[detector] += 1
    frame = pd.DataFrame(results, columns=["group", "table", "detector", "auc", "seconds"])
    rows = [
        {
            "tables": f"{found['table'].nunique()} {group}",
            **found.groupby("detector", sort=False)["auc"].mean().map(auc),
        }
        for group, found in frame.groupby("group", sort=False)
    ]
    show([*rows, {"tables": "Time for all", **frame.groupby("detector")["seconds"].sum().map(seconds)}])
    worst = frame[(frame["detector"] == OURS) & (frame["group"] == PUBLIC)].sort_values("auc").iloc[0]
    print(f"Our worst in the first row is {worst['table']}, at {auc(worst['auc'])}.")
    for detector, count in failures.items():
        print(f"{detector} failed on {count} of the tables, which its figures leave out.")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
