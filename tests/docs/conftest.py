"""The reader's network: five routers, whose last day and a half holds one plain surge."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.io.topology_csv import topology_table
from tests.docs.surge import SURGE, SURGING
from tests.io.exports import poll_ports, with_ports

LINKS = ("ams", "fra", 2), ("fra", "mil", 3), ("mil", "mad", 7), ("mad", "par", 5), ("par", "ams", 4), ("par", "fra", 5)


@pytest.fixture(scope="session")
def topology():
    return with_ports(nc.Topology.from_links(LINKS))


@pytest.fixture(scope="session")
def loads(topology):
    calm = dict.fromkeys(("incidents_per_day", "failures_per_day", "misreads_per_day", "lost_polls"), 0)
    loads, routing = nc.simulate(topology, days=1.5, **calm).loads, nc.build_routing(topology)
    loads.iloc[SURGE] += 8e9 * routing.matrix.toarray()[:, routing.flows.index(SURGING)]
    return loads


@pytest.fixture
def recent(loads):
    """The same loads, ending now."""
    return loads.shift(freq=pd.Timestamp.now("UTC").floor("5min") - pd.Timedelta("5min") - loads.index[-1])


@pytest.fixture
def ports(recent, topology):
    return poll_ports(recent, topology, np.random.default_rng(0))


@pytest.fixture
def files(tmp_path, monkeypatch, topology, loads):
    """The working folder, with the two files that the README describes."""
    topology_table(topology)[["source", "target", "weight"]].dropna().to_csv(tmp_path / "topology.csv", index=False)
    loads.to_csv(tmp_path / "loads.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def shell(tmp_path):
    """Run an example in the working folder. Programs in its `bin` come first."""

    def run(code):
        path = os.pathsep.join(map(str, (tmp_path / "bin", Path(sys.executable).parent, os.environ["PATH"])))
        command, environment = ["bash", "-euo", "pipefail", "-c", code], os.environ | {"PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        return done.stdout

    return run
