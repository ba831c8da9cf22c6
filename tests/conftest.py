import os
from pathlib import Path

import pytest

from engine import run_state
from engine.graphics.device import device_if_open


@pytest.fixture(scope="session")
def test_data():
    """The folder of third-party models, photos and contract scenes."""
    if "SENTIS_TEST_DATA" not in os.environ:
        pytest.skip("SENTIS_TEST_DATA is not set")
    return Path(os.environ["SENTIS_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def clean_run():
    yield
    run_state.reset()
    if device := device_if_open():
        device.check("finish this test")
