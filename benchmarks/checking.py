"""How often `check` names a planted fault, how often it complains of healthy data, and how long it takes."""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np

import netcartography as nc
from benchmarks.data import NETWORKS, measured_backbone, rocketfuel
from benchmarks.settings import sized
from benchmarks.tables import seconds, show
from benchmarks.timing import timed

TRIALS = sized(10, 1)
OUTCOMES = NAMED, NOTICED, BLAMED, UNSEEN = "named rightly", "only a warning", "something else blamed", "not seen"
FAULTS = ("factor_of_8", "swapped", "stuck", "wrong_port", "missing_link")


def polled(loads, noise, rng):
    noisy = loads * (1 + noise * rng.normal(size=loads.shape))
    return noisy.mask(rng.random(loads.shape) < 0.03)


def plant(kind, loads, topology, rng):
    """One lasting fault on a link drawn at random. Gives the loads, the topology, and the counters concerned."""
    loads, links = loads.copy(), topology.links
    circuits = [each for each in topology.circuits if loads.iloc[:, list(each)].min(axis=None) > 0]
    circuit, other = (circuits[number] for number in rng.choice(len(circuits), 2, replace=False))
    names, others = ([topology.labels[link] for link in rng.permutation(each)] for each in (circuit, other))
    if kind == "factor_of_8":
        loads[names[0]] *= rng.choice([8, 1 / 8])
    elif kind == "swapped":
        loads[names] = loads[names[::-1]].to_numpy()
    elif kind == "stuck":
        loads.loc[loads.index[len(loads) // 2] :, names[0]] = rng.choice([0, loads[names[0]].median()])
    elif kind == "wrong_port":
        loads[names + others] = loads[others + names].to_numpy()
        names += others
    else:
        loads = loads.drop(columns=names)
        kept = [link for number, link in enumerate(links) if number not in circuit]
        topology = nc.Topology.from_links(kept, topology.nodes)
    return loads, topology, names


def complaints(loads, topology):
    return [item for item in nc.check(loads, topology).findings if item.severity != "note"]


def networks():
    for name in NETWORKS:
        backbone = measured_backbone(name).first_days(7)
        yield backbone.topology, backbone.loads()
    topology = nc.Topology.from_links(rocketfuel(79).links)
    yield topology, nc.simulate(topology, days=2).true_loads[list(topology.labels)]


def outcome(kind, loads, topology, names):
    found = [item for item in complaints(loads, topology) if item.kind not in ("off_path", "disconnected")]
    right = [item for item in found if item.kind == kind and item.subject in names]
    if any(item.severity == "error" and item not in right for item in found):
        return BLAMED
    return NAMED if right else NOTICED if found else UNSEEN


def main():
    outcomes, false, times = {kind: Counter() for kind in FAULTS}, [], []
    for (topology, loads), noise in product(networks(), (0.005, 0.02)):
        rng = np.random.default_rng(0)
        healthy = polled(loads, noise, rng)
        found, spent = timed(partial(complaints, healthy, topology), 1)
        false += [len(found), len(complaints(healthy.iloc[:, : len(topology.links)], topology))]
        times.append(spent)
        for kind in FAULTS:
            outcomes[kind].update(outcome(kind, *plant(kind, healthy, topology, rng)) for _ in range(TRIALS))
    show(
        {"fault": f"`{kind}`", "trials": counts.total()} | {name: counts[name] for name in OUTCOMES}
        for kind, counts in outcomes.items()
    )
    print(
        f"With no fault planted, {len(false)} checks gave {sum(false)} warnings or errors. "
        f"The slowest check took {seconds(max(times))}."
    )


if __name__ == "__main__":
    main()
