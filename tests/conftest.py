import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    if "SPANMIX_DATA" not in os.environ:
        pytest.skip("SPANMIX_DATA is not set")
    return Path(os.environ["SPANMIX_DATA"]).resolve()
