"""A real window, whose scene logs what it is on every frame while the test saves its files."""

import os
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont, ImageGrab

from engine.base import watched
from engine.live import watcher
from sentis import DataType, FunctionalGraph, ModelLoader, ModelWriter, TensorShape

SCRIPT = """
    from engine import *
    from sentis import *
    import sibling

    class Probe(MonoBehaviour):
        word: str

        def Start(self):
            self.look = Material.Load("look.glsl")
            self.worker = Worker(ModelLoader.Load("model.onnx"), BackendType.CPU)

        def OnRenderImage(self, source, destination):
            Graphics.Blit(source, destination, self.look)
            with Tensor([1.0]) as one:
                factor = self.worker.Execute(one).PeekOutput()[0]
            Debug.Log(f"{self.word} {sibling.WORD} %s {factor:g} {destination.GetPixelData()[0, 0, 1]}")
"""
SCENE = "window: {width: 160, height: 120}\nobjects: [components: [Camera, Probe: {word: %s}]]"
SHADER = "// Green.\nvoid main() { fragColor = vec4(0, %s, 0, 1); }"


def save_model(factor):
    graph = FunctionalGraph()
    ModelWriter.Save("model.onnx", graph.Compile(graph.AddInput(DataType.Float, TensorShape(1)) * factor))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Live:
    def __init__(self, process, display):
        self.process, self.display = process, display

    def wait_for(self, log):
        eventually(lambda: any(self.process.stdout.readline() == f"{log}\n" for _ in range(5)))

    def error_with(self, text):
        eventually(lambda: text in self.process.stderr.readline())

    def is_plain(self):
        """Whether the X screen shows the scene's one colour, and nothing over it."""
        return len(ImageGrab.grab(xdisplay=self.display).getcolors(2**16)) == 1

    def press(self, key):
        subprocess.run(["xdotool", "mousemove", "80", "60", "key", key], env=os.environ | {"DISPLAY": self.display})


@pytest.fixture
def live(write, launch, display):
    write("probe.py", SCRIPT % "script")
    write("sibling.py", "WORD = 'sibling'")
    write("look.glsl", SHADER % 0.2)
    save_model(2)
    running = Live(launch(write("scene.yaml", SCENE % "scene"), "--fps", 30, DISPLAY=display), display)
    watchdog = threading.Timer(120, running.process.kill)  # Or a read could wait for ever.
    watchdog.daemon = True
    watchdog.start()
    running.wait_for("scene sibling script 2 51")
    yield running
    watchdog.cancel()


def test_saving_any_kind_of_file_reloads_it(live, write):
    write("scene.yaml", SCENE % "new")
    live.wait_for("new sibling script 2 51")
    write("sibling.py", "WORD = 'other'")
    live.wait_for("new other script 2 51")
    write("probe.py", SCRIPT % "edited")
    live.wait_for("new other edited 2 51")
    save_model(3)
    live.wait_for("new other edited 3 51")
    write("look.glsl", SHADER % 0.4)
    live.wait_for("new other edited 3 102")


def test_a_broken_save_shows_its_error_while_the_last_good_version_runs_on(x_display, live, write):
    eventually(live.is_plain)
    for name, broken, message in [
        ("model.onnx", "nonsense", "model.onnx is not a whole ONNX model"),
        ("probe.py", "class Probe(MonoBehaviour:", "probe.py:1"),
        ("probe.py", SCRIPT % "script" + "    raise SystemExit", "a script called sys.exit"),
        ("scene.yaml", "objects: [components: [Missing]]", "there is no component 'Missing'"),
    ]:
        write(name, broken)
        live.error_with(message)
        eventually(lambda: not live.is_plain())
        live.wait_for("scene sibling script 2 51")
    write("look.glsl", SHADER % "nothing")
    save_model(2)
    write("missing.py", "from engine import *\nclass Missing(MonoBehaviour):\n    def Start(self): Debug.Log('found')")
    live.error_with("look.glsl:2")
    write("look.glsl", SHADER % 1)
    live.wait_for("found")
    assert live.process.poll() is None


def test_a_mended_value_is_applied_with_no_restart_and_the_folder_is_no_longer_watched(live, write):
    write("scene.yaml", SCENE % "[broken]")
    live.error_with("scene.yaml:2")
    write("scene.yaml", SCENE % "mended")
    assert live.process.stderr.readline() == "Applied scene.yaml: New Game Object/Probe.word\n"
    write("notes.txt", "")
    write("scene.yaml", SCENE % "again")
    assert live.process.stderr.readline().startswith("Applied")


def test_keys_show_times_and_save_a_screenshot_without_them(x_display, live):
    eventually(live.is_plain)
    live.press("F3")
    eventually(lambda: not live.is_plain())
    live.press("F12")
    live.error_with("Saved")
    assert (np.asarray(Image.open("scene-screenshot.png")) == (0, 51, 0, 255)).all()
    live.press("F5")
    live.error_with("Reloaded scene.yaml")


LOADING_SCRIPT = """
    from engine import *

    class Probe(MonoBehaviour):
        word: str
        look = Material.Load("look.glsl")

        def Start(self):
            self.picture = Texture2D.Load("picture.png")

        def OnGUI(self):
            GUI.Label((0, 0, 0, 0), "a", fontSize=10 + Time.frameCount % 5, font="font.otf")
            Debug.Log(f"{self.word} {self.picture.width} {Screen.width}")
"""


def test_what_a_script_loads_itself_is_watched_and_checked_in_every_run(live, write):
    font = ImageFont.load_default(10).font_bytes
    Path("font.otf").write_bytes(font)
    Image.new("RGB", (2, 2)).save("picture.png")
    write("probe.py", LOADING_SCRIPT)
    live.wait_for("scene 2 160")
    write("look.glsl", SHADER % 1)
    live.error_with("Reloaded look.glsl")
    write("font.otf", "nonsense")
    live.error_with("font.otf could not be read")
    write("picture.png", "nonsense")
    Path("font.otf").write_bytes(font)
    live.error_with("picture.png could not be read")
    Image.new("RGB", (3, 3)).save("picture.png")
    live.wait_for("scene 3 160")
    write("scene.yaml", SCENE.replace("160", "140") % "narrow")
    live.wait_for("narrow 3 140")


def test_f5_gets_past_a_broken_file_that_is_no_longer_used(x_display, live, write):
    write("look.glsl", SHADER % "nothing")
    live.error_with("look.glsl:2")
    write("other.glsl", SHADER % 1)
    write("probe.py", SCRIPT.replace("look.glsl", "other.glsl") % "script")
    live.press("F5")
    live.wait_for("scene sibling script 2 255")


@pytest.fixture
def saved_files(write, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0)
    monkeypatch.setattr(watched, "stamps", {})
    return watcher.Watcher().saved_files


def test_a_file_is_taken_only_once_it_has_stopped_growing(write, saved_files):
    watched.note_file(write("big.bin", "1"))
    for content in ("12", "123"):
        write("big.bin", content)
        assert saved_files() == []
    assert [saved_files(), saved_files()] == [[Path("big.bin").absolute()], []]


def test_a_scene_that_saves_its_own_model_is_not_restarted(saved_files):
    save_model(2)
    ModelLoader.Load("model.onnx")
    save_model(2.5)
    assert [saved_files(), saved_files()] == [[], []]


def test_a_file_that_comes_during_a_failing_check_is_noticed(write, saved_files):
    watched.note_file(write("scene.yaml", ""))
    os.utime(".", (0, 0))
    with pytest.raises(ImportError), watched.reading_afresh(check_again=[]):
        write("late.py", "")
        raise ImportError
    assert [saved_files(), saved_files()] == [[], [Path.cwd()]]
