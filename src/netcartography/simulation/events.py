"""What is planted in the traffic: link failures, and surges and losses of single flows."""

from dataclasses import dataclass

import numpy as np

from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats
from netcartography.simulation.background import Flows
from netcartography.simulation.capacity import capacities, typical_link_load

SURGE_SHARE = 0.75
SURGE_SIZE = 0.5  # the median peak, as a share of a typical link's load
INCIDENT_SECONDS = 2700
FAILURE_SECONDS = 4500
# Over a phase that runs from 0 to 1: a step, a ramp, a sudden start that fades, a swell, and a plateau with slopes.
SHAPES = (
    np.ones_like,
    lambda phase: 0.2 + phase,
    lambda phase: np.exp(-1.8 * phase),
    lambda phase: 0.2 + np.sin(np.pi * phase),
    lambda phase: np.minimum(1, 0.2 + 5 * np.minimum(phase, 1 - phase)),
)


@dataclass(frozen=True, eq=False)
class Failure:
    span: slice
    circuit: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class FlowChange:
    """`share` is the change over the span, as a share of what the flow then offers."""

    span: slice
    flow: int
    share: Floats


def random_span(within: range, median_samples: float, random: np.random.Generator) -> slice:
    """A run of samples of log-normal length. It leaves two thirds of a long range undisturbed."""
    length = int(np.clip(round(random.lognormal(np.log(median_samples), 0.9)), 1, max(len(within) // 3, 1)))
    first = within.start + int(random.integers(len(within) - length + 1))
    return slice(first, first + length)


def draw_failures(
    routing: Routing, means: Floats, samples: int, step_s: float, count: int, random: np.random.Generator
) -> list[Failure]:
    """One circuit at a time, in order of time, among those that carry traffic."""
    loads = routing.matrix @ means
    circuits = [circuit for circuit in routing.topology.circuits if loads[list(circuit)].any()]
    turns = [range(samples * turn // count, samples * (turn + 1) // count) for turn in range(count)]
    return [
        Failure(random_span(turn, FAILURE_SECONDS / step_s, random), circuits[random.integers(len(circuits))])
        for turn in turns
    ]


def plant_flow_changes(
    flows: Flows, routing: Routing, loads: Floats, step_s: float, count: int, random: np.random.Generator
) -> list[FlowChange]:
    """Alter `flows` in place. Any flow may surge, into the room left on its path; losses strike the large ones.

    Two changes never touch the same flow at once, so a crowded network gets fewer than `count`.
    """
    means = flows.mean(axis=1, dtype=float)
    typical = typical_link_load(routing, means)
    large = np.minimum(means / typical, SURGE_SIZE) ** 3
    room = capacities(routing)[:, None] - loads
    changes: list[FlowChange] = []
    for _ in range(20 * count):
        if len(changes) == count:
            break
        surge = random.random() < SURGE_SHARE
        flow = int(random.choice(len(flows), p=None if surge else large / large.sum()))
        span = random_span(range(flows.shape[1]), INCIDENT_SECONDS / step_s, random)
        if any(old.flow == flow and old.span.start <= span.stop and span.start <= old.span.stop for old in changes):
            continue
        length = span.stop - span.start
        shape = SHAPES[random.integers(len(SHAPES))]((np.arange(length) + 0.5) / length)
        if surge:
            shape = shape * random.lognormal(0, 0.06, length)
            path = routing.matrix[:, [flow]]
            fits = (room[path.indices, span] / path.data[:, None]).min()
            if fits <= 0:
                continue
            change = shape / shape.max() * min(typical * random.lognormal(np.log(SURGE_SIZE), 0.6), 0.95 * fits)
        else:
            change = -shape / shape.max() * random.uniform(0.6, 0.99) * flows[flow, span]
        flows[flow, span] += change
        share = np.divide(change, flows[flow, span], out=np.zeros(length), where=flows[flow, span] > 0)
        changes.append(FlowChange(span, flow, share))
    return changes
