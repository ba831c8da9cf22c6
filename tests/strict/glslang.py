"""Khronos's own reading of shaders."""

import re
import subprocess
import tempfile
from pathlib import Path

FILES_PER_RUN = 500
"""Starting it takes far longer than a shader does."""


def complaints(shaders):
    """`shaders` maps pairs of a stage, such as "frag", and a source to where each came from."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        files = {f"{number}.{stage}": (stage, source) for number, (stage, source) in enumerate(shaders)}
        for name, (_, source) in files.items():
            Path(folder, name).write_text(source, encoding="utf-8")
        for start in range(0, len(files), FILES_PER_RUN):
            names = list(files)[start : start + FILES_PER_RUN]
            run = subprocess.run(["glslangValidator", *names], cwd=folder, capture_output=True, text=True)
            reports = re.findall(r"^(\d+\.\w+)\n((?:(?:ERROR|WARNING).*\n)+)", run.stdout, re.MULTILINE)
            errors = [f"{shaders[files[name]]}:\n{log}{files[name][1]}" for name, log in reports if "ERROR" in log]
            found += errors or [run.stdout + run.stderr] * bool(run.returncode)
    return found
