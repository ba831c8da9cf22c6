import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest

from engine.app.player import Player, Settings
from engine.cli import main
from engine.loading.scene_file import SceneFile
from engine.objects.world import World

RUN_SCENE = Path(__file__).parents[2] / "run_scene.py"


@pytest.fixture(autouse=True)
def world():
    return World.current()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into the working folder, which is a fresh one."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def probe(write):
    """Writes scene.yaml with one Probe, whose class has the given body. The body begins on line 3 of probe.py."""

    def probe(body, fields="{}", beside=""):
        lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
        imports = "import os, pathlib, random, typing, numpy; from engine import *"
        write("probe.py", f"{imports}\nclass Probe(MonoBehaviour):\n{lines}")
        objects = f"objects:\n  - name: Thing\n    components:\n      - Probe: {fields}\n"
        return write("scene.yaml", f"{objects}{beside and f'      - {beside}'}\nwindow: {{width: 32, height: 24}}\n")

    return probe


@pytest.fixture
def play(write):
    """Loads a scene, from its path or its text, and steps it."""
    with ExitStack() as players:

        def play(scene, frames=1, **settings):
            path = scene if isinstance(scene, Path) else write("scene.yaml", scene)
            player = players.enter_context(Player(SceneFile(path), Settings(**settings)))
            for _ in range(frames):
                player.step()
            return player

        yield play


@pytest.fixture
def run(capsys):
    """Runs the command line headless in this process, and returns its exit code, output and errors."""

    def run(*arguments):
        try:
            code = main(["--headless", "--frames", "2", *map(str, arguments)])
        except SystemExit as refusal:
            code = refusal.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def launch():
    """Starts run_scene.py in a process of its own, with no display unless one is given."""
    processes = []

    def launch(*arguments, stdin=None, **environment):
        inherited = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
        command = [sys.executable, RUN_SCENE, *map(str, arguments)]
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=inherited | environment, **pipes))
        return processes[-1]

    yield launch
    for process in processes:
        with process:
            process.kill()
