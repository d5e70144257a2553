import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. Tests that need it skip unless QRSAPP_DATA names it."""
    if "QRSAPP_DATA" not in os.environ:
        pytest.skip("QRSAPP_DATA does not name a folder of real recordings")
    return Path(os.environ["QRSAPP_DATA"]).resolve()
