"""Where the counters and the topology disagree, and what the counters cannot show."""

from collections.abc import Iterator

import numpy as np

from netcartography.analysis.counter_checks import when
from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.network.ambiguity import find_ambiguity
from netcartography.network.balance import median_seen
from netcartography.network.mistakes import Mistake
from netcartography.network.routing import build_routing
from netcartography.network.topology import Topology, arrow
from netcartography.units import counted, format_rate, some_names

MOST_ROUTED = 800  # routers; routing every pair of more would take minutes and gigabytes


def describe_mistake(mistake: Mistake, observations: Observations, topology: Topology) -> Finding:
    routers = [topology.nodes[router] for router in mistake.routers]
    names, others = ([observations.counters[column] for column in each] for each in (mistake.counters, mistake.others))
    span, size = when(observations, *mistake.rows), format_rate(abs(mistake.excess))
    proof = f"Traffic in and out of {routers[0]} differs by about {size}, and balances once that is undone."
    match mistake.kind:
        case "scaled":
            factor = round(max(mistake.factor, 1 / mistake.factor))
            way = "high" if mistake.factor > 1 else "low"
            reads = f"{some_names(names)} read{'s' * (len(names) == 1)} {factor:,} times too {way}"
            mend = "Check for bytes in place of bits." if factor == 8 else "Check the unit's prefix."
            return Finding("error", f"factor_of_{factor}", names[0], f"{reads} {span}. {proof} {mend}")
        case "swapped":
            message = f"{names[0]} and {names[1]} are swapped {span}. {proof} Exchange the two directions."
            return Finding("error", "swapped", names[0], message)
        case "exchanged":
            message = f"The data of {some_names(names)} belongs to {some_names(others)}, and the reverse, {span}."
            return Finding("error", "wrong_port", names[0], f"{message} {proof} Check which ports they name.")
        case "misreads":
            message = (
                f"{names[0]} does not show the traffic between {routers[0]} and {routers[1]} {span}: "
                f"each router is off by about {size}, and together they balance. "
                f"Check the ports of {some_names(names)}, or look for a parallel link."
            )
            return Finding("error", "wrong_port", names[0], message)
        case "missing_link":
            ends = routers if mistake.excess > 0 else routers[::-1]
            message = f"About {size} vanishes at {ends[0]} and appears at {ends[1]} {span}, but no link joins them."
            return Finding("error", "missing_link", arrow(*ends), f"{message} Add the link, and its counters.")
    more, less = ("enters", "leaves") if mistake.excess > 0 else ("leaves", "enters")
    message = f"About {size} more {more} {routers[0]} than {less} it {span}."
    return Finding(
        "warning", "conservation", routers[0], f"{message} Look for a port that is not counted, or counted twice."
    )


def routing_findings(observations: Observations, topology: Topology) -> Iterator[Finding]:
    if len(topology.nodes) > MOST_ROUTED:
        message = f"Above {MOST_ROUTED} routers, flows are not checked for links off their paths or for look-alikes."
        yield Finding("note", "flows_unchecked", "", message)
        return
    levels = np.array([median_seen(rates) for rates in observations.values.T])
    measured = ~np.isnan(levels)
    counters = [name for name, seen in zip(observations.counters, measured, strict=True) if seen]
    routing = observations.routing if measured.all() else build_routing(topology, counters)
    # Routing protocols' own chatter crosses even a link that no path uses.
    off_path = (routing.matrix.sum(axis=1) == 0) & (levels[measured] > 0.02 * median_seen(levels))
    if busy := [name for name, flagged in zip(counters, off_path, strict=True) if flagged]:
        message = (
            f"{some_names(busy)} carr{'ies' if len(busy) == 1 else 'y'} traffic, though no shortest path goes that way."
        )
        yield Finding(
            "warning", "off_path", busy[0], f"{message} Check the weights, or give explicit paths with --routes."
        )
    ambiguity = find_ambiguity(routing)
    facts = []
    if ambiguity.twins:
        example = some_names(routing.flows[flow] for flow in ambiguity.twins[0])
        facts.append(
            f"{counted(sum(map(len, ambiguity.twins)), 'flow')} cannot be told from another, such as {example}."
        )
    if ambiguity.unseen:
        example = some_names(routing.flows[flow] for flow in ambiguity.unseen)
        facts.append(f"No counter sees {counted(len(ambiguity.unseen), 'flow')}: {example}.")
    if ambiguity.best_counter:
        gain = f": it would single out {counted(ambiguity.resolved, 'flow')}" * bool(ambiguity.resolved)
        facts.append(f"A counter on {ambiguity.best_counter} would help most{gain}.")
    if facts:
        yield Finding("note", "ambiguous_flows", ambiguity.best_counter or "", " ".join(facts))
