from contextlib import ExitStack

import numpy as np
import pytest

from tests.detection.scenes import GB, calm
from tests.service.rig import Inbox, Rig, listening


@pytest.fixture
def surging():
    """A surge from A to D in samples 80 to 84."""
    return calm(140).add("A->D", 80, np.full(5, 2 * GB)).polled().round()


@pytest.fixture
def inbox():
    with listening(box := Inbox()) as address:
        box.address = address
        box.config = f'[alerts.webhook]\nurl = "http://{address}/hook/s3cret"\n'
        yield box


@pytest.fixture
def rig(tmp_path):
    with ExitStack() as stack:
        yield lambda *args, folder="one", **more: stack.enter_context(Rig(tmp_path / folder, *args, **more))
