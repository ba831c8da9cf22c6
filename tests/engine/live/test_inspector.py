"""The inspector, worked by its controls' names with no window, and then in a real one."""

import gc
import os
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageGrab

from engine import Color, GameObject, Input, MeshRenderer, Time, Vector2, Vector3
from engine.graphics import seam
from engine.input import devices
from engine.input.devices import Devices
from engine.input.keys import KeyCode, Modifiers
from engine.live.inspector.inspector import Inspector
from engine.live.inspector.sight import frame_of, object_at
from engine.live.overlay import Overlay
from engine.loading.editing.tuning import Tuning
from sentis import BackendType, DataType, Functional, FunctionalGraph, Random, Tensor, TensorShape, Worker

SCRIPT = """
    from typing import Annotated, Literal
    from engine import *

    class Probe(MonoBehaviour):
        on: bool = False
        count: int = 1
        share: Annotated[float, Range(0, 2)] = 0
        word: str = "old"
        mode: Literal["slow", "fast"] = "slow"
        steps: list[float] = []
        friend: GameObject | None = None
        frames = 0

        def Update(self):
            self.frames += 1
            if Input.anyKeyDown and not Input.GetKeyDown("f1"):
                Debug.Log(f"key {Input.inputString} {self.word} {self.transform.position.x:g} {self.count}")
"""
SCENE = """\
window: {width: 160, height: 120}
objects:
  - {name: Eye, position: [0, 0, -3], components: [Camera: {backgroundColor: black}]}
  - name: Cube  # The hero.
    components: [Probe, MeshRenderer: {color: red, unlit: true}]
"""


class Desk:
    """Does for the inspector what a window and its session do."""

    def __init__(self, player, size=(600, 720), density=1):
        self.player, self.size, self.density = player, size, density
        self.tuning = Tuning(print)
        self.inspector = Inspector(self.tuning, Overlay())
        self.frame()

    def frame(self, *events):
        with Devices.set_aside(self.inspector.devices):
            for event, *arguments in events:
                event(*arguments)
        self.inspector.listen()
        self.tuning.keep_up()
        if self.inspector.playback.lets_a_frame_pass():
            self.player.step()
        self.picture = self.inspector.around(self.player.screen, self.size, self.density)

    def place(self, name):
        controls = self.inspector.interface.visible_controls()
        return next(rects[0] for label, rects in controls.items() if name in (label, label.partition(".")[2])).center

    def click(self, name):
        x, y = self.place(name)
        self.frame((devices.move, x, self.size[1] - 1 - y), (devices.press, "mouse 0"), (devices.release, "mouse 0"))
        self.frame()

    def enter(self, name, text, key="Return"):
        self.click(name)
        self.frame((devices.type_text, text))
        self.frame((devices.press, key), (devices.release, key))


@pytest.fixture
def player(write, play):
    write("probe.py", SCRIPT)
    return play(SCENE)


def test_each_type_of_field_is_edited_and_saved_while_the_game_hears_nothing(player, capsys):
    desk, probe = Desk(player), GameObject.Find("Cube").GetComponent("Probe")
    for name in ("Picture", "on", "share:slider", "mode", "mode:fast"):
        desk.click(name)
    for name, text in [("count", "3"), ("word", "a, b"), ("steps", "[1, 2.5]"), ("color", "#00ff00"), ("scale:y", "2")]:
        desk.enter(name, text)
    desk.enter("count", "many")
    assert desk.inspector._desk.refusal[1] == "count: expected a number, not 'many'."
    desk.enter("count", "9", "Escape")
    assert (probe.on, probe.count, probe.share, probe.word, probe.mode) == (True, 3, 1, "a, b", "fast")
    assert (probe.steps, probe.GetComponent(MeshRenderer).color) == ([1, 2.5], Color.green)
    desk.click("Save")
    assert Path("scene.yaml").read_text() == SCENE.replace("red", '"#00ff00"').replace(
        "[Probe,", '[Probe: {on: true, share: 1, mode: fast, count: 3, word: "a, b", steps: [1, 2.5]},'
    ).replace("true}]\n", "true}]\n    scale: [1, 2, 1]\n")
    assert "key" not in capsys.readouterr().out


def test_a_colour_that_is_written_as_numbers_stays_so(write, play):
    write("probe.py", SCRIPT)
    desk = Desk(play(SCENE.replace("red", "[0.3, 0, 0.10]")))
    for name in ("Picture", "color:swatch", "color:green", "Save"):
        desk.click(name)
    assert Path("scene.yaml").read_text() == SCENE.replace("red", "[0.3, 0.5, 0.10]")


def test_a_number_that_the_game_moves_can_be_typed_over_and_dragged(player):
    desk, transform = Desk(player), GameObject.Find("Cube").transform
    desk.click("Object Cube")
    desk.click("position:x")
    transform.position = (0.125, 7, 0)
    desk.frame((devices.type_text, "2"))
    x, y = desk.place("scale:z:drag")
    desk.frame((devices.move, x, 719 - y), (devices.press, "mouse 0"))
    desk.frame((devices.move, x + 50, 719 - y), (devices.release, "mouse 0"))
    assert transform.position == Vector3(2, 7, 0)
    assert desk.tuning.unsaved == ["Cube.position = [2, 0, 0]", "Cube.scale = [1, 1, 1.5]"]


def test_what_is_typed_in_the_same_frame_as_ctrl_s_is_saved(player):
    desk = Desk(player)
    desk.click("Object Cube")
    desk.click("count")
    shortcut = devices.Keystroke("", KeyCode.S, Modifiers.CONTROL)
    desk.frame((devices.type_text, "7"), (devices.press, "s", shortcut))
    assert "Probe: {count: 7}" in Path("scene.yaml").read_text()


def test_the_game_gets_the_keys_and_with_pick_off_the_clicks_at_its_own_pixels(player):
    desk = Desk(player, (1200, 720), density=2)
    desk.frame((devices.press, "w"))
    assert Input.GetKeyDown("w") and Input.inputString == "w"
    x, y = desk.place("Picture")
    desk.click("Pick")
    desk.frame((devices.move, x + 1, 720 - y), (devices.press, "mouse 0"), (devices.release, "w"))
    assert Input.GetMouseButtonDown(0) and Input.GetKeyUp("w") and Input.mousePosition == Vector3(80, 60, 0)
    desk.frame((devices.move, 1100, 10), (devices.release, "mouse 0"))
    assert Input.GetMouseButtonUp(0) and desk.inspector.hierarchy.selected is None


def test_a_pause_shows_edits_with_no_update_and_a_step_is_one_frame(player):
    desk = Desk(player)
    desk.click("Pause")
    frames = Time.frameCount
    desk.click("Object Cube")
    desk.enter("color", "blue")
    desk.frame()
    assert tuple(player.screenshot()[60, 80]) == (0, 0, 255, 255)
    assert GameObject.Find("Cube").GetComponent("Probe").frames == frames
    desk.click("Step")
    desk.frame()
    assert Time.frameCount == frames + 1
    Time.timeScale = 0
    desk.click("Time scale")
    assert Time.timeScale == 1


def test_of_thousands_of_objects_only_those_in_view_are_drawn_and_any_is_found(player):
    crowd = [GameObject(f"Ant {number}") for number in range(2000)]
    desk = Desk(player)
    desk.inspector.hierarchy.select(crowd[1500])
    desk.frame()
    assert len(controls := desk.inspector.interface.visible_controls()) < 80 and "Object Ant 1500" in controls
    desk.enter("Search", "ant 777")
    desk.click("Object Ant 777")
    assert desk.inspector.hierarchy.selected is crowd[777]


def test_a_click_takes_the_object_of_the_scene_and_the_next_one_the_part_that_a_script_made(player):
    cube, part = GameObject.Find("Cube"), GameObject("Part")
    part.AddComponent(MeshRenderer)
    part.transform.SetParent(cube.transform)
    part.transform.position = (0, 0, -1)
    desk = Desk(player)
    for meant in (cube, part):
        desk.click("Picture")
        assert desk.inspector.hierarchy.selected is meant
    corner = GameObject.Find("Eye").GetComponent("Camera").WorldToScreenPoint((-0.5, -0.5, -1.5))
    assert tuple(frame_of(cube).position) == pytest.approx((corner.x, corner.y), abs=0.01)


def test_a_click_takes_what_is_drawn_there(write, play):
    pixels = np.full((100, 100, 4), 255, np.uint8)
    pixels[:, 50:, 3] = 0
    Image.fromarray(pixels).save("half.png")
    player = play(
        """
        window: {width: 40, height: 40}
        objects:
          - {name: Eye, position: [0, 0, -5], components: [Camera: {backgroundColor: black, fieldOfView: 40}]}
          - {name: Sky, scale: [30, 30, 30], components: [MeshRenderer: {mesh: Sphere}]}
          - {name: Ball, scale: [-2, 2, 2], components: [MeshRenderer: {mesh: Sphere, color: red, unlit: true}]}
          - {name: Ghost, position: [0, 0, -2], components: [MeshRenderer: {shadowCastingMode: ShadowsOnly}]}
          - {name: Sprite, position: [0, 0, -3], components: [SpriteRenderer: {texture: half.png, color: blue}]}
          - {name: Line, components: [LineRenderer: {positions: [[-2, 1.5, 0], [2, 1.5, 0]], widthMultiplier: 0.3}]}
        """
    )
    names = {(0, 0, 0): "Eye", (255, 0, 0): "Ball", (0, 0, 255): "Sprite", (255, 255, 255): "Line"}
    picture, spots = player.screenshot()[::-1, :, :3], [(x, y) for x in range(2, 40, 5) for y in range(1, 40, 5)]
    drawn = [names[tuple(picture[y, x])] for x, y in spots]
    assert [object_at(Vector2(*spot)).name for spot in spots] == drawn and len(set(drawn)) == 4


@pytest.mark.parametrize("backend", [BackendType.CPU, BackendType.GPUPixel])
def test_looking_at_a_worker_changes_nothing_and_does_not_keep_it(player, backend):
    graph = FunctionalGraph()
    picture = graph.AddInput(DataType.Float, TensorShape(1, 3, 8, 12))
    model, desk = graph.Compile(picture + Functional.RandLike(picture)), Desk(player)
    desk.click("Workers")

    def result(looks):
        Random.SetSeed(1)
        with Worker(model, backend) as worker, Tensor(np.ones((1, 3, 8, 12), np.float32)) as given:
            worker.Schedule(given)
            steps = worker.ScheduleIterable(given)
            steps.MoveNext()
            if looks:
                desk.frame()
                assert worker.layer_seconds()
            list(steps)
            return worker.PeekOutput().DownloadToArray(), weakref.ref(worker)

    (plain, _), (seen, worker) = result(looks=False), result(looks=True)
    np.testing.assert_array_equal(seen, plain)
    gc.collect()
    assert worker() is None

    with Worker(model, backend) as worker, desk.inspector._overlay.statistics.timing_frame(for_others=True):
        with Tensor(np.ones((1, 3, 8, 12), np.float32)) as given:
            worker.Schedule(given)
        sighting = worker.take_sighting()
    assert (sighting.backend, sighting.runs) == (backend.name, 1) and sighting.memory_bytes >= 2 * 4 * 288
    assert [port.planes.shape for port in sighting.ports] == [(8, 12, 3)] * 2
    assert worker not in seam.workers


def test_a_window_imports_no_inspector_until_it_is_asked_for():
    code = "import sys, engine.live.developer_session; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=Path(__file__).parents[3])
    assert "live.overlay" in modules and "live.inspector" not in modules and "loading.editing" not in modules


@pytest.mark.exhaustive
def test_in_a_real_window_an_object_is_picked_edited_and_saved_with_no_restart(player, launch, x_display):
    desk = Desk(player, (160, 120))
    desk.click("Picture")
    at = {name: "mousemove {:.0f} {:.0f} click 1".format(*desk.place(name)) for name in ("Picture", "position:x")}
    process = launch("scene.yaml", "--fps", 20, DISPLAY=x_display)
    watchdog = threading.Timer(90, process.kill)  # Or a read could wait for ever.
    watchdog.daemon = True
    watchdog.start()

    def do(actions):
        words = f"search --sync --onlyvisible --class run_scene.py windowfocus --sync {actions}".split()
        subprocess.run(["xdotool", *words], env=os.environ | {"DISPLAY": x_display}, check=True, timeout=60)

    def see(condition):
        while not condition(np.asarray(ImageGrab.grab(xdisplay=x_display)).astype(int)):
            assert process.poll() is None
            time.sleep(0.05)

    def hear(stream, text):
        assert any(text in line for line in stream)

    see(lambda screen: screen[60, 80, 0] == 255)
    do("key --window 0 F1")
    see(lambda screen: screen[60, 150].any())
    do(at["Picture"])
    see(lambda screen: screen[35:60, 100:].max() > 100)
    do(f"{at['position:x']} key --window 0 0 period 5 ctrl+s")
    hear(process.stderr, "Saved Cube.position in scene.yaml")
    saved = Path("scene.yaml").read_text()
    assert saved == f"{SCENE}    position: [0.5, 0, 0]\n"
    do("key --window 0 F12")
    hear(process.stderr, "screenshot.png")
    assert {color for _, color in Image.open("scene-screenshot.png").getcolors()} == {(0, 0, 0, 255), (255, 0, 0, 255)}
    do("key --window 0 F1")
    see(lambda screen: not screen[60, 150].any())
    Path("scene.yaml").write_text(saved.replace("[Probe,", "[Probe: {word: new},"))
    assert process.stderr.readline() == "Applied scene.yaml: Cube/Probe.word\n"
    do("key --window 0 k")
    hear(process.stdout, "key k new 0.5 1")
    watchdog.cancel()
