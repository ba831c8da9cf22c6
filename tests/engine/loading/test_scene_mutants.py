"""A damaged scene or prefab runs a frame or gets one of our messages. SCENE_MUTANTS=50 tries fifty times as many."""

import os
import re
import shutil
import warnings
from pathlib import Path
from random import Random

import pytest
from PIL import Image

from engine.app.player import Player, Settings
from engine.base.errors import UserError
from engine.base.stock import STOCK_BEHAVIOURS, stock_scenes
from engine.loading.scene_file import SceneFile
from tests.engine.loading.mutants import mutate

TIMES = int(os.environ.get("SCENE_MUTANTS", "1"))
SCRIPT = """
from pathlib import Path
from engine import *
class Everything(MonoBehaviour):
    count: int = 0
    weights: list[float] = []
    pair: tuple[int, str] = (0, "")
    table: dict[str, Vector3 | None] = {}
    target: Transform
    lamps: list[Light] = []
    spawns: Prefab | None = None
    output: Path | None = None
    def Start(self):
        if self.spawns and "(Clone)" not in self.transform.root.name:
            Destroy(Instantiate(self.spawns))
"""
FILES = {
    "scene.yaml": """
version: 1
window: {width: 32, height: 24}
scripts: [everything.py]
objects:
  - name: Main Camera
    position: [0, 1, -5]
    components:
      - Camera: {backgroundTexture: sky.png, backgroundFit: Crop, fieldOfView: 50, rect: [0, 0, 1, 1], depth: 1}
  - name: Map
    components: [Camera: {orthographic: true, orthographicSize: 3, targetTexture: {width: 8, height: 8, name: map}}]
  - name: Sun
    rotation: [50, -30, 0]
    components:
      - Light: &lamp {color: "#ffe0c0", intensity: 0.8}
      - Light: {<<: *lamp, type: Spot, range: 9, spotAngle: 40}
      - Atmosphere: {fogDensity: 0.1, mistDensity: 0.1, mistHeight: 2}
      - Everything: {count: 3, weights: [0.5, 1], pair: [1, a], table: {a: [1, 2, 3]}, target: Map, lamps: [Sun]}
  - prefab: prefab.yaml
    name: Flagship
    components: [Spin: {degreesPerSecond: [0, 9, 0]}]
    children:
      - {name: Sail, components: [SpriteRenderer: {texture: {name: map}, pixelsPerUnit: 8, sortingOrder: 1}]}
""",
    "prefab.yaml": """
name: Boat
tag: Vessel
scale: [2, 1, 1]
components:
  - MeshRenderer: {mesh: Cube, color: [1, 0.5, 0], texture: sky.png, tiling: [2, 2], transparent: true}
  - Everything: {target: Boat/Sail, spawns: prefab.yaml, output: out/log.txt}
  - Sway: {period: 4}
children:
  - {name: Sail, active: true, position: [0, 1, 0], components: [TextMesh: {text: Ahoy, size: 1, anchor: MiddleCenter}]}
""",
}


def outcome(scene):
    """One of "ran", "refused" and "failed", which is for a behaviour that objected to a value. Anything else raises."""
    try:
        with warnings.catch_warnings(action="ignore"), Player(SceneFile(scene), Settings(size=(32, 24))) as player:
            player.step()
    except UserError as error:
        assert not re.search(r"[\0-\x08\x0b-\x1f]", str(error))
        assert len(str(error)) < 3000
        return "refused"
    for message in player.frames.failures.messages:
        assert str(Path(__file__).parents[3] / "engine") not in message
    return "failed" if player.failed else "ran"


def try_mutants(scene, file, count):
    text, outcomes = file.read_text("utf-8"), set()
    assert outcome(scene) == "ran"
    for seed in range(count * TIMES):
        file.write_bytes(mutant := mutate(text, Random(seed)))
        try:
            outcomes.add(outcome(scene))
        except Exception as error:
            error.add_note(f"Mutant {seed} of {file.name}:\n{mutant.decode(errors='replace')}")
            raise
    return outcomes


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("damaged", FILES)
def test_mutants_of_a_scene_and_its_prefab(write, damaged):
    paths = {name: write(f"game/{name}", text) for name, text in FILES.items()}
    write("game/everything.py", SCRIPT)
    Image.new("RGB", (2, 2)).save("game/sky.png")
    assert try_mutants(paths["scene.yaml"], paths[damaged], 40) >= {"ran", "refused"}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["agents.yaml", "prefabs/koi.yaml", "simulation.yaml"])
def test_mutants_of_stock_scenes(tmp_path, name):
    scenes = shutil.copytree(stock_scenes()["agents"].parent, tmp_path / "scenes")
    shutil.copytree(STOCK_BEHAVIOURS, tmp_path / "behaviours")
    assert "refused" in try_mutants(scenes / ("agents.yaml" if "/" in name else name), scenes / name, 10)
