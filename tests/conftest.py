import os
import shutil

import pytest
from hypothesis import settings

from benchmarks.data import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; set NETCARTO_DATA")
    return DATA


@pytest.fixture(scope="session")
def program():
    """Find a program on the PATH. Its absence skips the test, except in CI, where it is a failure."""

    def find(name):
        if path := shutil.which(name):
            return path
        return (pytest.fail if os.environ.get("NETCARTO_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")

    return find
