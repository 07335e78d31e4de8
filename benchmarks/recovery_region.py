"""Where the noise-free problem recovers a planted solution."""

import warnings

import numpy as np
from matplotlib.figure import Figure

from benchmarks.planted import orthonormal_rows, plant, random_network, relative_error
from benchmarks.settings import picture, sized
from benchmarks.tables import show
from netcartography.errors import ConvergenceWarning
from netcartography.methods import principal_component_pursuit

SAMPLES, TRIALS = 120, sized(3, 1)
RANKS = sized((1, 2, 3, 5, 7, 10, 14), (3, 14))
DENSITIES = (0.002, 0.005, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.22)
EXACT = 1e-6


def routings():
    for links in (72, 36, 18):
        yield f"orthonormal rows, {links} × 72", orthonormal_rows(links, 72)
    yield "9 routers, 54 × 72", random_network(9).matrix


def recovered(routing, rank, density, seed):
    """Whether the low-rank part came back, and whether the flow anomalies did too."""
    truth = plant(routing, SAMPLES, rank, density, size=1.0, seed=seed)
    # Far outside the region convergence is slow, and a run cut short can only count as a failure.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = principal_component_pursuit(truth.data, routing, tolerance=EXACT / 3, max_iterations=150)
    loads = relative_error(fit.low_rank, truth.low_rank) < EXACT
    return loads, loads and relative_error(fit.sparse, truth.sparse) < EXACT


def region(routing):
    """The share of trials that succeed, (density, rank, 2). It is NaN, not tried, above a density where all failed."""
    shares = np.full((len(DENSITIES), len(RANKS), 2), np.nan)
    for column, rank in enumerate(RANKS):
        for row, density in enumerate(DENSITIES):
            shares[row, column] = np.mean([recovered(routing, rank, density, seed) for seed in range(TRIALS)], axis=0)
            if not shares[row, column].any():
                break
    return shares


def draw(regions, path):
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    panels = figure.subplots(2, len(regions), sharex=True, sharey=True)
    for column, (name, shares) in zip(panels.T, regions.items(), strict=True):
        for panel, share in zip(column, np.moveaxis(shares, 2, 0), strict=True):
            image = panel.imshow(share, origin="lower", aspect="auto", cmap="Blues", vmin=0, vmax=1)
            panel.set_facecolor("0.88")
        column[0].set_title(name, fontsize=11)
        column[1].set_xticks(range(len(RANKS)), RANKS)
        column[1].set_xlabel("rank")
    for panel, part in zip(panels[:, 0], ("Low-rank part", "Both parts"), strict=True):
        panel.set_yticks(range(len(DENSITIES)), [f"{100 * density:g}%" for density in DENSITIES])
        panel.set_ylabel(f"{part}\nanomalous share of flow samples")
    figure.colorbar(
        image, ax=panels, label=f"share of {TRIALS} trials recovered to {EXACT:g}; grey was not tried", aspect=40
    )
    figure.savefig(path, dpi=90)


def densest(shares):
    """For each rank, the highest density up to which most trials recover both parts."""
    highest = (np.cumprod(shares[..., 1] > 0.5, axis=0) * np.array(DENSITIES)[:, None]).max(axis=0)
    return {f"rank {rank}": f"{100 * each:g}%" if each else "none" for rank, each in zip(RANKS, highest, strict=True)}


def main() -> None:
    regions = {name: region(routing) for name, routing in routings()}
    rows = ({"routing": name.capitalize(), **densest(shares)} for name, shares in regions.items())
    show(rows, "The highest density of anomalies up to which most trials recover both parts.")
    draw(regions, picture("recovery-region.png"))


if __name__ == "__main__":
    main()
