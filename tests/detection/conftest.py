import pytest

import netcartography as nc
from tests.detection.scenes import RING


@pytest.fixture(params=["batch", "online"])
def detect(request):
    """Both forms of the default detector answer to the same tests."""
    return lambda loads, topology=RING, **options: nc.detect(
        loads, topology, online=request.param == "online", **options
    )
