"""Flows that the user measured directly, with NetFlow or tunnel counters, laid on the times of the loads."""

from pathlib import Path

import numpy as np
import pandas as pd

from netcartography.analysis.observations import Observations, observe
from netcartography.errors import InputError
from netcartography.numerics.arrays import Floats, Ints


def align_flows(measured: pd.DataFrame, observations: Observations) -> tuple[Floats, Ints, tuple[Path, ...]]:
    """A column for each flow that has a value within the loads' period, the numbers of those flows, and their files.

    A sample counts towards the interval of the loads that holds its middle.
    """
    flows = observe(measured, None)
    place = flows.sources[0] if flows.sources else "The measured flows"
    numbers = {name: number for number, name in enumerate(observations.routing.flows)}
    if unknown := [name for name in flows.counters if name not in numbers]:
        example = observations.routing.flows[0]
        raise InputError(f"{place}: column {unknown[0]!r} is no flow of the topology. Name it like {example!r}.")
    middles = (flows.time - observations.time[0]).total_seconds() + flows.step_seconds / 2
    rows = np.floor(middles / observations.step_seconds).astype(int)
    table = flows.table(flows.values).groupby(rows).mean().reindex(range(len(observations.time)))
    table = table.dropna(axis="columns", how="all")
    if table.empty:
        raise InputError(
            f"{place}: no value falls between {observations.time[0]:%Y-%m-%d %H:%M} and "
            f"{observations.time[-1]:%Y-%m-%d %H:%M} UTC. Give flows for the period of the loads."
        )
    return table.to_numpy(), np.array([numbers[name] for name in table.columns]), flows.sources
