"""Readings so far out that they would spoil the estimates around them, whatever their cause."""

import numpy as np
from scipy import ndimage

from netcartography.numerics.arrays import Bools, Floats

NEIGHBOURS = 5  # readings, of which two in a row may be wild
LEAP = 4.0  # times the most that the counter otherwise carries
ECHO = 0.1  # the share of a leap that another counter must show for it to be traffic
ABSURD = 20.0  # times the most that any counter otherwise carries


def find_glitches(loads: Floats, *, routed: bool) -> Bools:
    """Brief leaps that no other counter shows. With no routing to check them against, absurd ones in company too."""
    excess, highest = np.zeros_like(loads), np.zeros(loads.shape[1])
    for counter, column in enumerate(loads.T):
        rows = np.flatnonzero(~np.isnan(column))
        if len(rows) >= NEIGHBOURS:
            steady = ndimage.median_filter(column[rows], NEIGHBOURS, mode="mirror")
            excess[rows, counter], highest[counter] = column[rows] - steady, np.abs(steady).max()
    glitches = excess > LEAP * highest
    for row, counter in np.argwhere(glitches):
        echoed = np.count_nonzero(excess[row] > ECHO * excess[row, counter]) > 1
        glitches[row, counter] = not echoed or (not routed and excess[row, counter] > ABSURD * highest.max())
    return glitches
