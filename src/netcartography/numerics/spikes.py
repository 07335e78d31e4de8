"""Values so wild that a tolerance relative to the data would hide everything else, such as a wrapped counter's."""

import numpy as np

from netcartography.numerics.arrays import Floats

WILD = 1e3  # typical values
SAMPLED = 4000


def typical_size(data: Floats) -> float:
    """About the median size of the values that are neither zero nor missing; 1 if there are none."""
    sizes = np.abs(data.flat[np.random.default_rng(0).integers(data.size, size=SAMPLED)])
    sizes = sizes[sizes > 0]
    return float(np.median(sizes) if len(sizes) else np.nanmax(np.abs(data)) or 1.0)


def without_spikes(data: Floats) -> Floats:
    """The data with each value cut to a thousand times what is typical of its row, its column or the whole table.

    Data that has no such value is returned itself.
    """
    least = WILD * typical_size(data)
    if max(np.nanmax(data), -np.nanmin(data)) <= least:
        return data
    sizes = np.abs(np.nan_to_num(data))
    limit = np.maximum(WILD * np.maximum.outer(np.median(sizes, axis=1), np.median(sizes, axis=0)), least)
    return np.clip(data, -limit, limit) if (sizes > limit).any() else data
