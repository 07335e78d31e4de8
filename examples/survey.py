"""Aberrant answers in a personality survey: `python examples/survey.py big-five.csv [picture.png]`.

The table is `bfi` from the R package psych (Revelle, from the SAPA project): 25 items, five for each of the Big Five
traits, answered from 1 to 6. Fifty people who answer at random are added, to see whether they are caught.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from netcartography import RobustPCA


def main(table: str, picture: str = "survey.png") -> None:
    real = pd.read_csv(table).filter(regex=r"^[ACENO][1-5]$")
    careless = pd.DataFrame(np.random.default_rng(0).integers(1, 7, (50, real.shape[1])), columns=real.columns)
    answers = pd.concat([real, careless], ignore_index=True)
    added = answers.index >= len(real)

    model = RobustPCA().fit(answers)
    off, within = model.distances(answers).T
    flagged = model.outlier_mask_
    print(f"{model.n_components_} components; {answers.isna().sum().sum()} answers are missing")
    print(f"flagged: {flagged[added].sum()} of {added.sum()} random, {flagged[~added].sum()} of {len(real)} real")
    print(f"AUC for the random ones: {roc_auc_score(added, -model.score_samples(answers)):.3f}")

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    left.scatter(within[~added], off[~added], s=6, alpha=0.35, label="real respondents")
    left.scatter(within[added], off[added], s=22, marker="x", color="tab:red", label="random answers")
    left.axhline(1, color="grey", linestyle="--")
    left.axvline(1, color="grey", linestyle="--")
    left.set(title="Outlier map", xlabel="distance within the subspace", ylabel="distance off the subspace")
    left.legend()
    worst = np.argsort(model.score_samples(real))[:15]
    image = right.imshow(real.iloc[worst], cmap="coolwarm", aspect="auto")
    right.set_xticks(range(real.shape[1]), real.columns, rotation=90)
    right.set_yticks(range(len(worst)), worst + 1)
    right.set(title="The most aberrant real answer sheets", ylabel="row")
    figure.colorbar(image, label="answer")
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
