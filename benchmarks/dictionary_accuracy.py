"""The dictionary-learning paper's experiment, on Abilene.

A model learns from 2,000 samples with 50 of the 54 counters seen in each, then estimates all counters of the next
2,000 samples from S of them. The error is the paper's: the mean of ‖x − x̂‖²/L, here with the loads' mean square as
the unit. Measured values are kept, whatever the method.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.data import measured_backbone
from benchmarks.settings import picture, sized
from benchmarks.tables import figure, show
from netcartography import build_routing
from netcartography.methods import complete_with_entropy, complete_with_wavelets, learn_dictionary
from netcartography.methods.completion import root_mean_square
from netcartography.methods.diffusion_wavelets import wavelet_dictionary
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.methods.link_graph import shared_flows

SAMPLES, SEEN_IN_TRAINING = sized(2000, 60), 50
SEEN = (10, 20, 30, 40, 50)
SIZES = (27, 54, 80, 108)
PAPERS_WEIGHTS = {"sparse_weight": 0.1, "smoothness_weight": 1e-5}


def sampled(loads, count, random):
    return np.where(random.random(loads.shape).argsort(axis=1) < count, loads, np.nan)


def completers(training, routing):
    methods = {
        f"dictionary, {size} atoms": learn_dictionary(
            training, routing.matrix, atoms=size, **PAPERS_WEIGHTS
        ).model.complete
        for size in SIZES
    }
    chosen = learn_dictionary(training, routing.matrix).model
    weights = f"λw = {chosen.sparse_weight:g} and λg = {chosen.smoothness_weight:.1g}"
    print(f"Cross-validation chose {len(chosen.atoms)} atoms, {weights}.\n")
    return methods | {
        "dictionary, cross-validated": chosen.complete,
        "wavelets": wavelet_dictionary(shared_flows(routing.matrix), root_mean_square(training)).complete,
        "wavelets, loads over their means": lambda shown: complete_with_wavelets(shown, routing.matrix),
        "entropy": lambda shown: complete_with_entropy(shown, routing.matrix, routing.pairs),
        "each link's mean": lambda shown: np.where(np.isnan(shown), np.nanmean(training, axis=0), shown),
        "interpolation": complete_with_interpolation,
    }


def draw(table, path):
    chart = Figure(figsize=(8.5, 4.6), layout="constrained")
    panel = chart.subplots()
    for name, errors in table.iterrows():
        panel.semilogy(errors, "o-" if name.startswith("dictionary") else "s--", label=name, markersize=4)
    panel.set(xlabel="counters seen, of 54", ylabel="normalised reconstruction error", xticks=SEEN)
    panel.grid(alpha=0.3)
    chart.legend(loc="outside right center", frameon=False)
    chart.savefig(path, dpi=90)


def main() -> None:
    abilene, random = measured_backbone("abilene"), np.random.default_rng(0)
    loads = abilene.loads().to_numpy()
    training, truth = sampled(loads[:SAMPLES], SEEN_IN_TRAINING, random), loads[SAMPLES : 2 * SAMPLES]
    tests = [sampled(truth, count, random) for count in SEEN]
    errors = {
        name: [np.mean((complete(shown) - truth) ** 2) / np.mean(truth**2) for shown in tests]
        for name, complete in completers(training, build_routing(abilene.topology)).items()
    }
    table = pd.DataFrame(errors, pd.Index(SEEN, name="counters seen")).T
    show(({"counters seen": name.capitalize(), **row} for name, row in table.map(figure).iterrows()))
    draw(table, picture("dictionary-error.png"))


if __name__ == "__main__":
    main()
