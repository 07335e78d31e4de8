import pytest

from benchmarks.delay_scenes import queueing, random_backbone


@pytest.fixture(scope="session")
def backbone():
    """Ten routers, 30 links and 90 paths, over 160 steps."""
    return queueing(random_backbone(10, seed=3), 160, seed=3)
