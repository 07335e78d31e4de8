"""What repeats exactly: the daily cycle, hourly jobs, a backup every night."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netcartography.numerics.arrays import Floats

NEIGHBOURS = 10  # frequencies on either side that set a line's background
PROMINENCE = 2.2


def repeating_part(steps: Floats, samples_per_day: float) -> Floats:
    """Keep the spectral lines that stand out over all columns together, each shrunk by its Wiener gain.

    The transform spans whole days, so that the harmonics of a day fall on its frequencies. Nothing slower than a day
    counts as a rhythm, nor does anything that the history does not hold twice.
    """
    days = int(np.ceil(len(steps) / samples_per_day))
    length = max(round(days * samples_per_day), len(steps))
    spectrum = np.fft.rfft(steps, length, axis=0)
    energy = spectrum.real**2 + spectrum.imag**2
    power = energy.sum(axis=1)
    if len(power) <= 2 * NEIGHBOURS or not power.any():
        return np.zeros_like(steps)
    background = np.median(sliding_window_view(np.pad(power, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1), axis=1)
    # With few columns, chance alone makes taller lines.
    columns = energy.sum() ** 2 / (energy.sum(axis=0) ** 2).sum()
    is_line = power > max(PROMINENCE, 1 + 3 / np.sqrt(columns) + 3 / columns) * background
    is_line[: max(days, int(np.ceil(2 * length / len(steps))))] = False
    spectrum[~is_line] = 0
    spectrum[is_line] *= (1 - background[is_line] / power[is_line])[:, None]
    return np.fft.irfft(spectrum, length, axis=0)[: len(steps)]
