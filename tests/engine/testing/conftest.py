from pathlib import Path
from textwrap import dedent, indent

import pytest

ROOT = Path(__file__).parents[3]
IMPORTS = "import os, random, warnings; from engine import *"


@pytest.fixture
def probe(tmp_path):
    """Writes a scene with one Probe, whose class has the given body. The body begins on line 3 of probe.py."""

    def probe(body, more="", imports=""):
        body = indent(dedent(body).strip(), "    ")
        (tmp_path / "probe.py").write_text(f"{IMPORTS}; {imports}\nclass Probe(MonoBehaviour):\n{body}\n")
        scene = "window: {width: 40, height: 30}\nobjects:\n  - name: Thing\n    components: [Probe]\n"
        (tmp_path / "scene.yaml").write_text(scene + more)
        return tmp_path / "scene.yaml"

    return probe


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    """In a process of its own, as pytester would otherwise unload the modules that hold the OpenGL context."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")  # pytester reads that, whatever the code page.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "engine.testing.plugin")
    return pytester.runpytest_subprocess
