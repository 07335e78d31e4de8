"""Dictionary training against scikit-learn's learners.

On complete data with no Laplacian term they minimise the same objective. All start from the same atoms, and a
dictionary is scored off the clock, with exact codes. The goal is some way above our converged objective. Ours is
charged for a whole call of `learn_dictionary`; a peer only for its training steps, and it has several settings.
"""

import math
import warnings
from dataclasses import replace
from functools import partial
from itertools import count, product

import numpy as np
from sklearn.decomposition import MiniBatchDictionaryLearning, dict_learning

from benchmarks.data import NETWORKS, measured_backbone
from benchmarks.settings import sized
from benchmarks.tables import gain, percent, seconds, show
from benchmarks.timing import best_seconds, race
from netcartography.methods import learn_dictionary

WEIGHT, PATIENCE = 0.1, sized(10.0, 0.1)  # a peer is stopped after PATIENCE seconds
SIZES, SAMPLES, AIM = (("abilene", 27), ("abilene", 108), ("geant", 60)), sized(2000, 280), 2


def minibatch(data, atoms, algorithm, batch):
    learner = MiniBatchDictionaryLearning(
        len(atoms), alpha=WEIGHT / 2, fit_algorithm=algorithm, dict_init=atoms.copy(), random_state=0
    )
    random = np.random.default_rng(0)
    while True:
        for _ in range(max(1, 64 // batch)):
            learner.partial_fit(data[random.choice(len(data), batch, replace=False)])
        yield learner.components_


def full_batch(data, atoms, algorithm):
    codes = np.zeros((len(data), len(atoms)))
    while True:
        settings = {"alpha": WEIGHT / 2, "max_iter": 1, "method": algorithm, "random_state": 0}
        codes, atoms, _ = dict_learning(data, len(atoms), dict_init=atoms.copy(), code_init=codes, **settings)
        yield atoms


# The likeliest winners come first, because each peer is stopped once it is slower than the best so far.
PEERS = {
    f"mini-batches of {batch}, {algorithm}": partial(minibatch, algorithm=algorithm, batch=batch)
    for algorithm, batch in (("cd", 16), ("cd", 4), ("cd", 64), ("cd", 256), ("lars", 16))
} | {f"batch, {algorithm}": partial(full_batch, algorithm=algorithm) for algorithm in ("cd", "lars")}


def compare(loads, size, margin):
    data = loads / np.sqrt(np.mean(loads**2))
    learn = partial(learn_dictionary, data, atoms=size, sparse_weight=WEIGHT, smoothness_weight=0, scale=1)
    goal, start = learn(tolerance=1e-5).objective * (1 + margin), learn(max_iterations=1).model

    def arrived(atoms):
        model = replace(start, atoms=np.ascontiguousarray(atoms))
        return model.objective(data, model.encode(data)) <= goal

    iterations = next(n for n in count(1) if learn(max_iterations=n, tolerance=1e-9).objective <= goal)
    ours = best_seconds(lambda: learn(max_iterations=iterations, tolerance=1e-9))
    fastest, best = "none arrived", math.inf
    for name, peer in PEERS.items():
        spent = race(peer(data, start.atoms), arrived, min(best, PATIENCE))[1]
        if spent < best:
            fastest, best = name, spent
    peer = seconds(best) if best < math.inf else f"over {seconds(PATIENCE)}"
    return {"fastest setting": fastest, "its time": peer, "ours": seconds(ours), **gain(min(best, PATIENCE), ours, AIM)}


def main() -> None:
    rows = []
    for (network, size), margin in product(SIZES, (0.1, 0.03)):
        loads = measured_backbone(network).loads().to_numpy()[:SAMPLES]
        rows.append(
            {"data": NETWORKS[network], "atoms": size, "margin": percent(margin)} | compare(loads, size, margin)
        )
    show(rows)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):  # both sides are stopped early on purpose
        main()
