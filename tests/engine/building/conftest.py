import json
import os
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

import onnx
import pytest
from onnx import helper
from oracle import make_model, noise
from PIL import Image

from engine.building import build
from engine.building.manifest import GAME_FOLDER
from engine.cli import game, main
from engine.graphics import seam
from engine.loading import paths
from engine.loading.importing import forget_scripts

installed_modules = cache(metadata.packages_distributions)


@pytest.fixture
def picture(write):
    def picture(name, colour="red"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), colour).save(name)

    return picture


@pytest.fixture
def model(write):
    """Saves one whose weights are in `weights.data`."""

    def model(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        nodes, weights = [helper.make_node("MatMul", ["x", "w"], ["y"])], {"w": noise(32, 32)}
        proto = make_model(nodes, {"x": noise(1, 32)}, weights=weights)
        onnx.save(proto, Path(path), save_as_external_data=True, location="weights.data")

    return model


@pytest.fixture
def frozen(monkeypatch):
    """Stands in for PyInstaller, and keeps what it was asked for."""
    calls = []

    def freeze(name, modules, left_out, foreign, icon, work, to):
        calls.append({"modules": modules, "left_out": left_out, "foreign": foreign})
        (to / "_internal").mkdir(parents=True)
        (to / name).write_text(f"program {len(calls)}")
        return []

    monkeypatch.setattr(build, "freeze", freeze)
    monkeypatch.setattr(build, "copy_licences", lambda *arguments: None)
    monkeypatch.setattr(build, "try_program", lambda *arguments: None)
    monkeypatch.setattr(metadata, "packages_distributions", installed_modules)
    return calls


@pytest.fixture
def build_it(write, frozen, capsys):
    """Returns the exit code and the messages."""

    def build_it(scene="scene.yaml", *flags, to="dist"):
        return main([str(scene), "--build", to, *flags]), capsys.readouterr().err

    return build_it


@pytest.fixture
def built(build_it):
    """Returns the game's own files in the build."""

    def built(*arguments):
        code, errors = build_it(*arguments)
        assert code == 0, errors
        files = json.loads(Path("dist/_internal/build.json").read_text())["files"]
        return {name.removeprefix(f"{GAME_FOLDER}/") for name in files if name.startswith(GAME_FOLDER)}

    return built


@pytest.fixture
def play_built(monkeypatch, capsys):
    """Runs what the program would, in this process. It returns the output, or the errors if it is to fail."""

    def play_built(folder, flags=("--headless", "--frames", "4"), fails=False):
        here, folder = Path.cwd(), Path(folder).absolute()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["game", *flags])
            patch.setattr(paths, "moved", {})
            patch.setattr(seam, "hub_copy", None)
            forget_scripts()
            code = game.main(folder)
        os.chdir(here)
        output, errors = capsys.readouterr()
        assert code == fails, errors
        return errors if fails else output

    return play_built
