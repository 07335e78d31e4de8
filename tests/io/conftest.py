import pytest

import netcartography as nc


@pytest.fixture
def save(tmp_path):
    def write(text, name="loads.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def topology_of(save):
    return lambda text: nc.read_topology(save(text, "topology.csv"))
