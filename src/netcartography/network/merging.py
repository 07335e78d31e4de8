"""One load per counter, from the ports that watch it: both ends of a link, a router's edge ports, bundles."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from netcartography.findings import Finding
from netcartography.network.bundles import find_bundles
from netcartography.network.counters import Rates
from netcartography.network.likeness import AGREE, LEAST_SHARED, coarsened, mismatch, pair_ports
from netcartography.network.names import Names, Place
from netcartography.network.series import Port
from netcartography.network.topology import arrow
from netcartography.numerics.arrays import Floats
from netcartography.units import counted, some_names


@dataclass(frozen=True)
class Polled:
    """A series on the grid. It has no `place` if it is a port that the topology does not list."""

    label: str
    port: Port | None
    place: Place | None
    rates: Rates


def merge_ports(polled: Sequence[Polled], names: Names, findings: list[Finding]) -> dict[str, Floats]:
    watchers: dict[str, list[tuple[Place, Polled]]] = defaultdict(list)
    for item in polled:
        if item.place:
            watchers[item.place.counter].append((item.place, item))
    ports = {item.port: item.rates.values for item in polled if item.port}
    loads = {}
    for counter, group in watchers.items():
        ends = {place.end: item for place, item in group}
        if "edge" in ends and "sender" not in ends:
            at_edge = {place.edge_port: item.rates.values for place, item in group}
            if (total := _edge_total(counter, at_edge, names, findings)) is not None:
                loads[counter] = total
        elif "sender" in ends and "receiver" in ends:
            loads[counter] = _both_ends(counter, ends["sender"], ends["receiver"], ports, findings)
        else:
            loads[counter] = (ends.get("sender") or ends["receiver"]).rates.values
    if ports:
        _fold_bundled_links(loads, names, findings)
        findings += _silent_ports(watchers.keys(), names)
        findings += _unlisted_ports([item for item in polled if not item.place], names)
    return loads


def _both_ends(
    counter: str, sender: Polled, receiver: Polled, ports: Mapping[Port, Floats], findings: list[Finding]
) -> Floats:
    """The sender's count, with its gaps filled from the receiver's unless the two disagree."""
    sent, received = sender.rates, receiver.rates
    apart = mismatch(sent.values, received.values, LEAST_SHARED) > 3 * AGREE
    if apart and not mismatch(coarsened(sent.values), coarsened(received.values)) <= 3 * AGREE:
        finding, trust_receiver = _disagreement(counter, sender, receiver, ports)
        findings.append(finding)
        return received.values if trust_receiver else sent.values
    finer = sent.bridged & ~received.bridged & ~np.isnan(received.values)
    return np.where(np.isnan(sent.values) | finer, received.values, sent.values)


def _disagreement(counter: str, sender: Polled, receiver: Polled, ports: Mapping[Port, Floats]) -> tuple[Finding, bool]:
    """Why the two ends differ, and whether the receiver is the one to believe."""
    sent, received = sender.rates.values, receiver.rates.values
    opening = f"The two ends of {counter} disagree:"
    for blamed, sound in ((sender, receiver), (receiver, sender)):
        if (blamed.rates.values[sound.rates.values > 0] == 0).mean() > 0.5 if (sound.rates.values > 0).any() else False:
            message = f"{opening} {blamed.label} stands still while {sound.label} counts traffic, so that is used."
            return Finding("error", "stuck", counter, f"{message} Check the port's name."), blamed is sender
    if min(mismatch(sent, 8 * received), mismatch(8 * sent, received)) < AGREE:
        message = f"{opening} {sender.label} and {receiver.label} differ by a factor of 8, so one is in bytes."
        return Finding("error", "factor_of_8", counter, f"{message} The sender's is used. Mend its unit."), False
    for blamed, sound in ((receiver, sender), (sender, receiver)):
        for port, rates in ports.items():
            if not blamed.port or port.device != blamed.port.device:
                continue
            if port.name == blamed.port.name and mismatch(rates, sound.rates.values) < AGREE:
                message = (
                    f"{opening} {sound.label} matches {port.label}, so in and out are swapped on one of the ports."
                )
                return Finding("error", "swapped", counter, f"{message} The sender's count is used."), False
            if port.direction == blamed.port.direction and mismatch(rates, sound.rates.values) < AGREE:
                message = f"{opening} {sound.label} matches {port.label}, not {blamed.label}, and is used alone."
                mend = f"In the topology, change {port.device}'s port {blamed.port.name} to {port.name}."
                return Finding("error", "wrong_port", counter, f"{message} {mend}"), blamed is sender
    message = f"{opening} {sender.label} and {receiver.label} differ by {mismatch(sent, received):.0%}."
    mend = "The sender's count is used. Check that the topology names the right ports."
    return Finding("error", "wrong_port", counter, f"{message} {mend}"), False


def _edge_total(counter: str, at_edge: dict[str, Floats], names: Names, findings: list[Finding]) -> Floats | None:
    router = counter.rpartition(":")[0]
    listed = [edge.port for edge in names.topology.edge_ports if edge.node == router]
    if absent := [port for port in listed if port not in at_edge]:
        message = f"{counter} is left out, as its edge port {some_names(absent)} has no data."
        findings.append(
            Finding("warning", "no_data", counter, f"{message} Poll the port, or take it off the topology.")
        )
        return None
    for bundle, members in find_bundles(at_edge).items():
        if bundle in at_edge:
            at_edge = {port: rates for port, rates in at_edge.items() if port not in members}
            message = f"On {router}, {bundle} holds the traffic of {some_names(members)}. It is counted once."
            findings.append(Finding("note", "bundle", router, message))
    return np.sum(list(at_edge.values()), axis=0)


def _fold_bundled_links(loads: dict[str, Floats], names: Names, findings: list[Finding]) -> None:
    """Where a bundle and its members are all listed as parallel links, keep one counter for their whole traffic."""
    topology = names.topology
    for ends, numbers in topology.parallel.items():
        labels = {topology.links[n].source_port or topology.links[n].target_port: topology.labels[n] for n in numbers}
        if len(numbers) < 2 or len(labels) < len(numbers) or not all(label in loads for label in labels.values()):
            continue
        if bundles := find_bundles({port: loads[label] for port, label in labels.items()}):
            members = [member for group in bundles.values() for member in group]
            rates = {port: loads.pop(label) for port, label in labels.items()}
            loads[arrow(*ends)] = np.sum([rates[port] for port in rates if port not in members], axis=0)
            message = (
                f"From {ends[0]} to {ends[1]}, {some_names(bundles)} holds the traffic of {some_names(members)}. "
                "It is counted once. List only the bundle in the topology, as routing splits traffic by link."
            )
            findings.append(Finding("warning", "bundle", arrow(*ends), message))


def _silent_ports(watched: Collection[str], names: Names) -> list[Finding]:
    """The topology's ports whose counters nothing measures, as when a name is misspelt."""
    silent = [
        f"{router} {port}"
        for router, ports in names.ports.items()
        for port, sides in ports.items()
        if not any(place.counter in watched for place in sides.values())
    ]
    message = (
        f"The topology lists {some_names(silent)}, but the data has no such port. Check the names, and the poller."
    )
    return [Finding("warning", "no_data", silent[0] if len(silent) == 1 else "", message)] if silent else []


def _unlisted_ports(unlisted: Sequence[Polled], names: Names) -> list[Finding]:
    rates = {item.port: item.rates.values for item in unlisted if item.port}
    if not rates:
        return []
    left_out = list(dict.fromkeys(f"{port.device} {port.name}".strip() for port in rates))
    message = f"Left out {counted(len(left_out), 'port')} that the topology does not list: {some_names(left_out)}."
    findings = [Finding("note", "unlisted_ports", "", message)]
    for pair in pair_ports(rates):
        one, other = names.router(pair.one[0]), names.router(pair.other[0])
        # Between neighbours, such a pair is most likely a member of a bundle that is listed.
        if one and other and (one, other) not in names.topology.parallel:
            message = (
                f"{' '.join(pair.one)} and {' '.join(pair.other)} each receive what the other sends, "
                f"but the topology has no link between {one} and {other}. Add it."
            )
            findings.append(Finding("error", "missing_link", arrow(one, other), message))
    return findings
