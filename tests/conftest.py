import os
import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import pytest

from engine.base import disk_cache
from engine.frame import run_state
from engine.graphics.device import device_if_open
from tests import borrowed_onnxruntime

if not find_spec("onnxruntime"):
    sys.modules["onnxruntime"] = borrowed_onnxruntime

# No test may download a model, or depend on those that this machine has. The folder does not exist.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(Path(__file__).with_name("no-models")))
# Nor may one depend on what `sentis tune` found here.
os.environ["SENTIS_TUNING_FOLDER"] = str(Path(__file__).with_name("no-tuning"))

if sys.platform == "win32":
    # Wine 8 aborts in these two calls, which only tests make. The standard library can do without either.
    platform._wmi_query = Mock(side_effect=OSError)
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests' thousands of programs would push the user's own out."""
    os.environ[disk_cache.FOLDER_VARIABLE] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def test_data():
    """The folder of third-party models, photos and contract scenes."""
    if "SENTIS_TEST_DATA" not in os.environ:
        pytest.skip("SENTIS_TEST_DATA is not set")
    return Path(os.environ["SENTIS_TEST_DATA"]).resolve()


@pytest.fixture(scope="module")
def display():
    """An X screen of exactly the window's size. Other systems open windows on their own."""
    if sys.platform != "linux":
        yield ""
        return
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "160x120x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def x_display(display):
    """For a test that looks at the screen, or works the keys and the mouse."""
    if sys.platform != "linux":
        pytest.skip("it needs an X server")
    return display


@pytest.fixture(autouse=True)
def clean_run():
    yield
    run_state.reset()
    if device := device_if_open():
        device.check("finish this test")
