"""Runs the whole test suite and then the benchmark, on whatever device EGL finds: `python -m benchmarks FOLDER`.

It takes the arguments of `benchmarks.models`.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks import models

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    models.parse(sys.argv[1:])  # A mistake shows now, and not after the tests.
    if subprocess.call([sys.executable, "-m", "pytest", "-q", "-m", "exhaustive or not exhaustive"], cwd=ROOT):
        sys.exit("The tests failed on this device, so its speed was not measured.")
    models.main(sys.argv[1:])
