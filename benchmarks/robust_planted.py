"""Tables with a known subspace and known outliers, for the tests and the benchmarks of robust PCA."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import subspace_angles


@dataclass(frozen=True)
class PlantedTable:
    """`data` is `clean`, plus noise, plus an error in each `wrong` cell, with some cells missing."""

    data: np.ndarray
    clean: np.ndarray
    basis: np.ndarray
    wrong: np.ndarray

    @property
    def outlying(self) -> np.ndarray:
        return (self.wrong & ~np.isnan(self.data)).any(axis=1)

    def angle(self, components: np.ndarray) -> float:
        """The largest angle between the true subspace and theirs, in degrees."""
        return float(np.degrees(subspace_angles(components.T.astype(float), self.basis.T).max()))


def planted_table(
    rows=400, columns=20, rank=3, *, noise=0.1, share=0.1, errors="rows", size=3.0, missing=0.0, seed=0
) -> PlantedTable:
    """`errors` is "rows", "cluster" (rows that share one error) or "cells"."""
    random = np.random.default_rng(seed)
    basis = random.standard_normal((rank, columns))
    clean = random.standard_normal((rows, rank)) @ basis + 5 * random.standard_normal(columns)
    data = clean + noise * random.standard_normal(clean.shape)
    wrong = np.broadcast_to(random.random((rows, columns if errors == "cells" else 1)) < share, clean.shape)
    if errors == "cells":
        data[wrong] += size * random.choice([-1, 1], wrong.sum()) * random.uniform(3, 10, wrong.sum())
    else:
        data[wrong[:, 0]] += size * random.standard_normal((1 if errors == "cluster" else wrong[:, 0].sum(), columns))
    if missing:
        data[random.random(data.shape) < missing] = np.nan
    return PlantedTable(data, clean, basis, wrong)
