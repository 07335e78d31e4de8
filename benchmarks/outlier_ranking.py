"""How well each detector ranks the labelled outliers, as AUC: `python -m benchmarks.outlier_ranking [--robpy]`.

The first tables are from ODDS and UCI, through ADBench. The others are scikit-learn's, with one class made rare, and
planted ones. Every detector runs with its defaults, on standardised columns where it does not scale them itself.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.data import DATA
from benchmarks.robust_planted import planted_table
from benchmarks.timing import timed
from netcartography import RobustPCA

RARE = 0.05


def tables():
    for file in sorted((DATA / "outliers").glob("*.npz")):
        saved = np.load(file)
        yield "public", file.stem, saved["X"], saved["y"] == 1
    random = np.random.default_rng(0)
    for name in ("iris", "wine", "breast_cancer", "digits"):
        data, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        for rare in np.unique(classes):
            usual = data[classes != rare]
            chosen = random.permutation(data[classes == rare])[: int(RARE * len(usual))]
            yield (
                "rare class",
                f"{name} {rare}",
                np.vstack([usual, chosen]),
                np.arange(len(usual) + len(chosen)) >= len(usual),
            )
    for errors, size in ("rows", 0.3), ("cluster", 0.5), ("cells", 0.3):
        table = planted_table(
            1000, 30, 4, noise=0.5, errors=errors, size=size, share=0.005 if errors == "cells" else 0.15
        )
        yield "planted", errors, table.data, table.outlying


def plain_pca(data):
    """The distance from the components that hold 80% of the variance."""
    model = PCA(0.8).fit(data)
    return np.linalg.norm(data - model.inverse_transform(model.transform(data)), axis=1)


def robpy(data):
    """The larger of ROBPCA's two distances, each over its cutoff, as in ours."""
    import matplotlib.pyplot as plt

    from benchmarks.robust_peers import robpca

    within, off, within_cutoff, off_cutoff = robpca(data).plot_outlier_map(data, return_distances=True)
    plt.close()
    return np.maximum(within / within_cutoff, off / off_cutoff)


DETECTORS = {
    "RobustPCA": lambda data: -RobustPCA().fit(data).score_samples(data),
    "PCA": plain_pca,
    "isolation forest": lambda data: -IsolationForest(random_state=0).fit(data).score_samples(data),
    "MinCovDet": lambda data: MinCovDet(random_state=0).fit(data).mahalanobis(data),
}


def main() -> None:
    detectors = DETECTORS | ({"robpy": robpy} if "--robpy" in sys.argv else {})
    results = []
    for group, name, data, outlying in tables():
        varied = scale(data[:, data.std(axis=0) > 0])
        for detector, run in detectors.items():
            try:
                scores, seconds = timed(partial(run, data if detector == "RobustPCA" else varied), repeats=1)
                results.append((group, name, detector, roc_auc_score(outlying, scores), seconds))
            except (ValueError, np.linalg.LinAlgError) as error:
                print(f"{detector} failed on {name}: {error}", file=sys.stderr)
    frame = pd.DataFrame(results, columns=["group", "table", "detector", "auc", "seconds"])
    auc = frame.pivot_table("auc", ["group", "table"], "detector", sort=False)
    print(auc.round(3).to_string(), "\nMean AUC, of the tables on which a detector ran", sep="\n")
    print(auc.groupby("group", sort=False).mean().round(3).to_string(), "\nCPU seconds in all", sep="\n")
    print(frame.pivot_table("seconds", "group", "detector", "sum", sort=False).round(2).to_string())


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
