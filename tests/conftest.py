import os
from pathlib import Path

import pytest
from runs import small_model


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    if "SPANMIX_DATA" not in os.environ:
        pytest.skip("SPANMIX_DATA is not set")
    return Path(os.environ["SPANMIX_DATA"]).resolve()


@pytest.fixture(scope="session")
def small_bert(tmp_path_factory):
    """A model folder that trains in milliseconds a step."""
    return small_model(tmp_path_factory.mktemp("small-bert"))
