import json
import signal
import sys
from pathlib import Path

import av
import jsonschema
import numpy as np
import pytest
import yaml
from PIL import Image

from engine.cli import main

FADE = """
def Update(self):
    Debug.Log(Time.frameCount)
    self.GetComponent(Camera).backgroundColor = Color(Time.frameCount % 5 / 5, 0, 0)
"""


def reds_of(clip):
    with av.open(str(clip)) as video:
        return [int(frame.to_ndarray(format="rgb24")[2, 2, 0]) for frame in video.decode(video=0)]


@pytest.fixture
def shades(write):
    """A folder of three pictures."""
    Path("shades").mkdir()
    for number, red in enumerate((40, 120, 200)):
        Image.new("RGB", (8, 8), (red, 0, 0)).save(f"shades/{number}.png")


def test_set_overrides_fields_in_order(probe, run):
    scene = probe("speed: float = 1\nword: str = ''\ndef Start(self): Debug.Log(f'{self.speed} {self.word}')")
    changes = ["Thing/Probe.speed=2", "Thing/Probe.word=a=b", "Thing/Probe.speed=3"]
    assert run(scene, *(f"--set={change}" for change in changes)) == (0, "3.0 a=b\n", "")
    code, _, errors = run(scene, "--set", "Thing/Probe.sped=2")
    assert code == 1
    assert "Did you mean 'speed'" in errors


def test_check_runs_no_callback_and_finds_mistakes_in_scenes_and_shaders(probe, write, run):
    scene = probe("look: Material\ndef Awake(self): Debug.Log('ran')", "{look: look.glsl}")
    write("look.glsl", "// Plain.\nvoid main() { fragColor = vec4(1); }")
    assert run(scene, "--check") == (0, "", "scene.yaml: no mistakes found\n")
    write("look.glsl", "// Plain.\nvoid main() { fragColor = nothing; }")
    code, output, errors = run(scene, "--check")
    assert (code, output) == (1, "")
    assert "look.glsl:2" in errors
    assert run(scene, "--check", "--set", "Thing/Probe.look=none.glsl")[0] == 1


def test_the_schema_knows_a_scenes_own_behaviours(probe, run):
    scene = probe("speed: float = 1", "{speed: [fast]}")
    document = yaml.safe_load(scene.read_text())
    jsonschema.validate(document, json.loads(run("--schema")[1]))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, json.loads(run(scene, "--schema")[1]))


def test_a_recording_has_every_frame_and_reports_its_progress_on_standard_error(probe, run):
    code, output, errors = run(probe(FADE, beside="Camera"), "--frames", 4, "--size", "33x21", "--record", "[b].mp4")
    assert (code, output) == (0, "1\n2\n3\n4\n")
    assert "Recording [b].mp4" in errors
    assert "4/4" in errors
    np.testing.assert_allclose(reds_of("[b].mp4"), [51, 102, 153, 204], atol=4)


def test_a_recording_with_no_length_ends_with_its_video(write, shades):
    scene = write("scene.yaml", "objects: [components: [Camera: {backgroundTexture: {path: shades, loop: false}}]]")
    assert main([str(scene), "--headless", "--size", "8x8", "--fps", "30", "--record", "out"]) == 0
    assert [Image.open(path).getpixel((0, 0))[0] for path in sorted(Path("out").iterdir())] == [40, 120, 200]


def test_a_file_stands_in_for_the_webcam(write, run, shades):
    scene = write("scene.yaml", "objects: [components: [Camera: {backgroundTexture: webcam}]]")
    assert run(scene, "--webcam", "shades", "--fps", 30, "--screenshot", "shot.png") == (0, "", "")
    assert Image.open("shot.png").getpixel((0, 0))[0] == 120


def test_a_recording_that_cannot_be_saved_is_refused_before_the_run(probe, run):
    code, output, errors = run(probe(FADE, beside="Camera"), "--record", "clip.avi")
    assert (code, output) == (1, "")
    assert ".mp4" in errors


def test_a_failing_script_leaves_the_frames_before_it(probe, run):
    assert (
        run(probe(f"{FADE}    1 / (3 - Time.frameCount)", beside="Camera"), "--frames", 9, "--record", "a.mp4")[0] == 1
    )
    assert len(reds_of("a.mp4")) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize(("name", "times", "frames"), [("SIGINT", 1, 3), ("SIGINT", 2, 2), ("SIGTERM", 2, 2)])
def test_an_interrupted_recording_plays(probe, run, name, times, frames):
    interrupt = f"import signal; [signal.raise_signal(signal.{name}) for _ in range({times})]"
    scene = probe(f"{FADE}    if Time.frameCount == 3: {interrupt}", beside="Camera")
    code, _, _ = run(scene, "--frames", 9, "--record", "clip.mp4")
    assert code == 128 + signal.Signals[name]
    assert len(reds_of("clip.mp4")) == frames


def test_a_template_runs_by_name_on_a_model_that_is_set(run, shades, pytestconfig):
    model = f"Main Camera/NeuralEffect.modelAsset={pytestconfig.rootpath / 'scenes/models/ink-wash.onnx'}"
    assert run("your_model/effect", "--set", model, "--webcam", "shades", "--size", "32x24") == (0, "", "")
    assert "needs 'modelAsset'" in run("your_model/effect", "--webcam", "shades")[2]


def test_check_finds_a_broken_font(write, run):
    write("font.ttf", "nonsense")
    code, _, errors = run(write("scene.yaml", "objects: [components: [TextMesh: {font: font.ttf}]]"), "--check")
    assert code == 1 and "font.ttf could not be read" in errors


def test_check_does_not_pass_a_script_that_exits_on_import(probe, run):
    code, _, errors = run(probe("raise SystemExit"), "--check")
    assert code == 1
    assert "sys.exit" in errors


def test_a_log_survives_an_output_that_lacks_its_letters(probe, launch):
    process = launch(probe("def Start(self): Debug.Log('山')"), "--headless", "--frames", 1, PYTHONIOENCODING="cp1252")
    assert process.communicate(timeout=60) == ("\\u5c71\n", "")
