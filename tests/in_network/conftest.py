import pytest

from benchmarks.in_network import Case
from benchmarks.planted import random_network
from netcartography.methods import low_rank_in_network
from netcartography.simulation.abilene import abilene


@pytest.fixture(scope="session")
def solved():
    """Simulated traffic with gaps on Abilene's shape and on a random network, each with its fit in one process."""
    cases = [Case.simulated(topology, 72) for topology in (abilene(), random_network(9, seed=4).topology)]
    return [(case, low_rank_in_network(*case)) for case in cases]
