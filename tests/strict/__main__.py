"""Runs a program under the strict driver, as in `python -m tests.strict mac run_scene.py agents`."""

import runpy
import sys
from pathlib import Path

from tests.strict.driver import StrictDriver
from tests.strict.profiles import PROFILES

_, profile, *sys.argv = sys.argv
StrictDriver(PROFILES[profile]).install()
sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))  # As Python does for a script.
runpy.run_path(sys.argv[0], run_name="__main__")
