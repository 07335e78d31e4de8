"""From the traffic that is offered to the loads that it causes."""

import numpy as np

from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats
from netcartography.simulation.background import Flows
from netcartography.simulation.capacity import admitted_share, capacities
from netcartography.simulation.events import Failure

BLOCK_VALUES = 2_000_000


def offered_loads(flows: Flows, routing: Routing) -> Floats:
    """Shape (counters, samples). Blocks of time keep the double-precision copy of the flows small."""
    width = max(BLOCK_VALUES // len(flows), 1)
    return np.hstack([routing.matrix @ flows[:, first : first + width] for first in range(0, flows.shape[1], width)])


def carry(flows: Flows, routing: Routing, failures: list[Failure]) -> Floats:
    """The loads, with rerouting. What is cut off, or does not fit, is taken from `flows` in place."""
    capacity = capacities(routing)
    loads = offered_loads(flows, routing)
    in_force = [routing] * flows.shape[1]
    for failure in failures:
        rerouted = routing.without(failure.circuit)
        flows[np.diff(rerouted.matrix.indptr) == 0, failure.span] = 0
        loads[:, failure.span] = offered_loads(flows[:, failure.span], rerouted)
        in_force[failure.span] = [rerouted] * (failure.span.stop - failure.span.start)
    for sample in np.flatnonzero((loads > capacity[:, None]).any(axis=0)):
        matrix = in_force[sample].matrix
        # A margin above single precision's rounding.
        flows[:, sample] *= admitted_share(matrix, loads[:, sample], capacity * (1 - 1e-6))
        loads[:, sample] = matrix @ flows[:, sample]
    return loads
