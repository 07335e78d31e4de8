"""What an earlier release saved must open in this one."""

import numpy as np
import pytest

from tests.python.stored import FROZEN, STORED

DRIFT = 0.05  # room for a method to improve after its sample was frozen


@pytest.mark.parametrize("name", STORED)
def test_a_frozen_sample_goes_on_as_one_that_was_never_saved(name):
    stored, samples = STORED[name], sorted(FROZEN.glob(f"{name}.*.npz"))

    def continued(tracker):
        return np.concatenate([np.ravel(stored.take(tracker, sample)) for sample in stored.after])

    expected = continued(stored.fed())
    assert samples
    for sample in samples:
        assert np.linalg.norm(continued(stored.load(sample)) - expected) < DRIFT * np.linalg.norm(expected)
