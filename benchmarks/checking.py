"""How often `check` names a planted fault, how often it complains of healthy data, and how long it takes."""

import time
from collections import Counter

import numpy as np

import netcartography as nc
from benchmarks.data import DATA, measured_backbone

TRIALS = 20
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
    for name in ("abilene", "geant"):
        backbone = measured_backbone(name).first_days(7)
        yield name, backbone.topology, backbone.loads()
    links = nc.read_topology(DATA / "topologies" / "rocketfuel-79.csv").links
    topology = nc.Topology.from_links(links)
    yield "rocketfuel-79, simulated", topology, nc.simulate(topology, days=2).true_loads[list(topology.labels)]


def main():
    for name, topology, loads in networks():
        for noise in (0.005, 0.02):
            rng, start = np.random.default_rng(0), time.process_time()
            healthy = polled(loads, noise, rng)
            false = len(complaints(healthy, topology))
            seconds = time.process_time() - start
            false += len(complaints(healthy.iloc[:, : len(topology.links)], topology))
            print(f"{name}, noise {noise:.1%}: {false} complaints of healthy data; {seconds:.2f} s", flush=True)
            for kind in FAULTS:
                outcomes = Counter()
                for _ in range(TRIALS):
                    *faulty, names = plant(kind, healthy, topology, rng)
                    found = [item for item in complaints(*faulty) if item.kind not in ("off_path", "disconnected")]
                    right = [item for item in found if item.kind == kind and item.subject in names]
                    wrong = any(item.severity == "error" and item not in right for item in found)
                    outcomes["misnamed" if wrong else "named" if right else "noticed" if found else "missed"] += 1
                counts = ", ".join(f"{outcomes[each]} {each}" for each in ("named", "noticed", "misnamed", "missed"))
                print(f"  {kind:<13}{counts}", flush=True)


if __name__ == "__main__":
    main()
