"""What the four Neural behaviours have in common."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml
from PIL import Image

from engine.cli import main
from engine.graphics.device import device
from sentis import Tensor, Worker

ROOT = Path(__file__).parents[2]
NETWORKS = {
    "NeuralEffect": lambda image: 1 - image[:, 0],
    "NeuralMask": lambda image: image[:, :1],
    "NeuralClassifier": lambda image: image.ReduceMean([2, 3]),
    "NeuralDetector": lambda image: image.ReduceMax([1, 2, 3]) * np.array([[1, 1, 7, 7, 0.9, 0]]),
}


def tiny_model(stage, kind):
    stage.picture = stage.picture.repeat(4, 0).repeat(4, 1)
    return stage.model((1, 3, 8, 8), NETWORKS[kind])


def live_objects():
    gc.collect()
    device().collect()
    return +device().live_objects


@pytest.mark.parametrize(
    "backend", ["GPUCompute", *(pytest.param(each, marks=pytest.mark.exhaustive) for each in ("GPUPixel", "CPU"))]
)
@pytest.mark.parametrize("kind", NETWORKS)
def test_it_can_be_disabled_and_enabled_again_and_leaks_nothing(stage, kind, backend, capsys, recwarn):
    fields = {"blur": 5} if kind == "NeuralMask" else {}
    behaviour = stage.play(kind, tiny_model(stage, kind), backend=backend, **fields)
    working, counts = stage.shown, []
    assert (working != stage.picture).any()
    for cycle in range(5):
        for enabled, expected in ((False, stage.picture), (True, working)):
            behaviour.enabled = enabled
            stage.player.step()
            assert (stage.shown == expected).all()
        if cycle > 2:  # The pool of textures takes a few to fill.
            counts.append(live_objects())
    assert counts[1] <= counts[0]
    assert (capsys.readouterr().err, recwarn.list) == ("", [])


@pytest.mark.parametrize("kind", ["NeuralClassifier", "NeuralDetector"])
def test_in_a_window_no_frame_waits_for_results(stage, kind, monkeypatch):
    runs, schedule, is_done = [], Worker.Schedule, Tensor.IsReadbackRequestDone
    monkeypatch.setattr(Worker, "Schedule", lambda *arguments: runs.append(schedule(*arguments)))
    monkeypatch.setattr(Tensor, "IsReadbackRequestDone", lambda tensor: False)
    behaviour = stage.play(kind, tiny_model(stage, kind), headless=False)
    results = "detections" if kind == "NeuralDetector" else "predictions"
    stage.player.step()
    assert (len(runs), getattr(behaviour, results)) == (1, ())
    monkeypatch.setattr(Tensor, "IsReadbackRequestDone", is_done)
    device().finish()
    stage.player.step()
    assert len(runs) == 2
    assert getattr(behaviour, results)
    behaviour.enabled = False
    assert getattr(behaviour, results) == ()


def test_a_class_of_the_users_wins_over_a_stock_one_of_its_name(stage):
    names = ["Agent", "AgentPolicy", "Caption", "NeuralMask"]
    classes = "".join(f"class {name}(MonoBehaviour): is_mine = True\n" for name in names)
    (stage.folder / "agent.py").write_text(f"from engine import MonoBehaviour\n{classes}")
    effect = stage.play("NeuralEffect", tiny_model(stage, "NeuralEffect"), beside=names)
    assert all(effect.GetComponent(name).is_mine for name in names)


def template_run(stage, kind, screenshot):
    scene = f"your_model/{kind.removeprefix('Neural').lower()}"
    model = f"Main Camera/{kind}.modelAsset={stage.model((1, 3, 8, 8), NETWORKS[kind])}"
    flags = {"--set": model, "--webcam": stage.file(stage.picture), "--size": "64x48", "--screenshot": screenshot}
    return [str(each) for each in (scene, "--headless", "--frames", 1, *sum(flags.items(), ()))]


def template_picture(stage, kind):
    screenshot = stage.folder / "new.png"
    assert main(template_run(stage, kind, screenshot)) == 0
    return np.array(Image.open(screenshot), int)[..., :3]


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_templates_run_unedited(stage, kind):
    stage.picture = stage.picture.repeat(4, 0).repeat(4, 1)
    assert (template_picture(stage, kind) != stage.picture).any(2).mean() > 0.1


def test_the_detectors_template_cuts_nothing_off_a_portrait(stage):
    stage.picture = np.full((48, 16, 3), 200, np.uint8)
    stage.picture[-2:] = 90
    assert (template_picture(stage, "NeuralDetector")[-1, 32] == 90).all()


@pytest.mark.exhaustive
def test_the_templates_look_the_same_on_opengl_3_3(stage):
    stage.picture = stage.picture.repeat(4, 0).repeat(4, 1)
    runs = [template_run(stage, kind, stage.folder / f"{kind}.png") for kind in NETWORKS]
    old = os.environ | {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
    code = f"from engine.cli import main; raise SystemExit(max(map(main, {runs!r})))"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=old, check=True)
    for kind in NETWORKS:
        on_old = np.array(Image.open(stage.folder / f"{kind}.png"), int)[..., :3]
        np.testing.assert_allclose(on_old, template_picture(stage, kind), atol=1)


def test_the_schema_knows_them_and_accepts_the_manuals_fields(capsys):
    assert main(["--schema"]) == 0
    schema = capsys.readouterr().out
    assert [kind for kind in NETWORKS if f'"{kind}"' not in schema] == []
    examples = (ROOT / "docs/stock-behaviours.md").read_text("utf-8").partition("```yaml")[2].partition("```")[0]
    jsonschema.validate({"objects": [{"components": yaml.safe_load(examples)}]}, json.loads(schema))
