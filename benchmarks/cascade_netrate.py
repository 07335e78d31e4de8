"""NetRate (Gomez-Rodriguez, Balduzzi and Schölkopf), the peer: a convex survival likelihood with a stated delay law."""

import numpy as np
import pandas as pd

# The hazard of a unit rate, and its integral. `least` is the shortest delay of the power law.
SHAPES = {
    "exponential": (lambda delay, least: np.ones_like(delay), lambda delay, least: delay),
    "rayleigh": (lambda delay, least: delay, lambda delay, least: delay**2 / 2),
    "power law": (
        lambda delay, least: (delay >= least) / np.maximum(delay, least),
        lambda delay, least: np.log(np.maximum(delay, least) / least),
    ),
}


def netrate(events: pd.DataFrame, nodes: int, window: float, shape: str, least: float = 0.2) -> np.ndarray:
    """Rates as [source, target], by EM until each node's duality gap is below 1e-4 for each of its adoptions."""
    ages = events.assign(age=events["time"] - events.groupby("cascade")["time"].transform("min"))
    times = ages.pivot(index="cascade", columns="node", values="age").reindex(columns=range(nodes)).fillna(np.inf)
    times, (hazard, integral) = times.to_numpy(), SHAPES[shape]
    rates = np.zeros((nodes, nodes))
    for node in range(nodes):
        delays = np.maximum(np.minimum(times[:, [node]], window) - times, 0)
        exposures = integral(delays, least).sum(axis=0)
        pulls = (hazard(delays, least) * (delays > 0))[np.isfinite(times[:, node])]
        sources = np.flatnonzero(pulls.any(axis=0) & (exposures > 0))
        pulls = pulls[:, sources][pulls[:, sources].any(axis=1)] / exposures[sources]
        counts = np.ones(len(sources))
        for _ in range(5000 if len(sources) else 0):
            growth = (1 / (pulls @ counts)) @ pulls
            counts = np.maximum(counts * growth, 1e-100)
            if growth.max() < 1 + 1e-4:
                break
        rates[sources, node] = counts * (counts > 0.01) / exposures[sources]
    return rates
