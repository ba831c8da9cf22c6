import os
import shutil
import subprocess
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


@pytest.fixture(scope="module")
def display():
    """An X screen of exactly the window's size."""
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "160x120x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture(autouse=True)
def clean_run():
    yield
    run_state.reset()
    if device := device_if_open():
        device.check("finish this test")
