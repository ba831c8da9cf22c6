import inspect
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import Camera, CameraClearFlags, Color, KeyCode, Quaternion, Time, Vector3
from engine.base.errors import UserError
from engine.graphics.device import device
from sentis import BackendType, Tensor
from sentis.ops.registry import USER_OPERATORS

FAMILY = "objects: [{name: Boat, children: [{name: Sail, active: false, components: [Spin]}]}]"
CAMERA = "objects: [{name: Eye, components: [Camera]}]"
WITH_TENSORS = "from sentis import *"


def test_the_clock_is_fixed_and_the_log_is_kept(load_scene, probe):
    script = """
        def Start(self): Debug.LogWarning("look"); Debug.LogError("out")
        def Update(self): Debug.Log(Time.time)
        def OnDestroy(self): Debug.Log("bye")
    """
    scene = load_scene(probe(script), fps=4, size=(8, 6))
    scene.Step(3)
    assert scene.Screenshot().shape == (6, 8, 4)
    scene.Dispose()
    assert scene.log == ["warning: look", "error: out", "0.0", "0.25", "0.5", "bye"]


def test_keys_wheel_and_text(load_scene, probe):
    seen = 'Input.GetKeyDown("a"), Input.GetKey("a"), Input.GetKeyUp("a"), Input.mouseScrollDelta.y, Input.inputString'
    scene = load_scene(probe(f"def Update(self): self.seen = {seen}"))
    thing = scene.FindComponent("Thing", "Probe")
    scene.Press("a")
    scene.Scroll(2)
    scene.Type("é")
    scene.Step()
    assert thing.seen == (True, True, False, 2, "é")
    scene.Release(KeyCode.A)
    scene.Step()
    assert thing.seen == (False, False, True, 0, "")


def test_a_click_reaches_the_button_at_that_place_in_the_picture(load_scene, probe):
    scene = load_scene(probe('def OnGUI(self): GUI.Button(Rect(0, 0, 20, 10), "x") and Debug.Log("hit")'))
    scene.Click(5, 25)
    assert scene.log == []
    scene.Click(5, 5)
    assert scene.log == ["hit"]


def test_a_drag_moves_in_a_line(load_scene, probe):
    seen = "*map(int, tuple(Input.mousePosition)[:2]), Input.GetMouseButton(1)"
    scene = load_scene(probe(f"def Update(self): Debug.Log(({seen}))"))
    scene.Drag((0, 0), (10, 20), frames=2, button=1)
    assert scene.log == ["(0, 29, True)", "(5, 19, True)", "(10, 9, True)", "(10, 9, False)"]


def test_finding(load_scene):
    scene = load_scene(FAMILY)
    assert scene.FindComponent("Boat/Sail", "Spin").gameObject is scene.Find("Sail")
    with pytest.raises(AssertionError, match=r"no object 'Boat/Sial'\. Did you mean 'Boat/Sail'"):
        scene.Find("Boat/Sial")
    with pytest.raises(AssertionError, match=r"no component 'Spn'\. Did you mean 'Spin'"):
        scene.FindComponent("Sail", "Spn")


def test_overrides_take_python_values(load_scene):
    overrides = {
        "Eye.position": Vector3(1, 2, 3),
        "Eye.rotation": Quaternion.Euler(0, 90, 0),
        "Eye.scale": np.full(3, 2.0),
        "Eye.tag": 'no: "#fff" é',
        "Eye/Camera.backgroundColor": Color(1, 0, 0),
        "Eye/Camera.clearFlags": CameraClearFlags.Nothing,
        "Eye/Camera.enabled": False,
    }
    camera = load_scene(CAMERA, overrides=overrides).FindComponent("Eye", Camera)
    assert (*camera.transform.position, *camera.transform.localScale) == (1, 2, 3, 2, 2, 2)
    assert camera.transform.eulerAngles.y == pytest.approx(90)
    assert (camera.gameObject.tag, camera.enabled) == ('no: "#fff" é', False)
    assert (camera.backgroundColor, camera.clearFlags) == (Color(1, 0, 0), CameraClearFlags.Nothing)


def test_paths_start_from_the_test_file(load_scene, probe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = load_scene(
        probe("file: Path = None", imports="from pathlib import Path"), overrides={"Thing/Probe.file": "a"}
    )
    assert scene.FindComponent("Thing", "Probe").file == Path(__file__).parent / "a"
    assert load_scene("../../../scenes/simulation.yaml").Find("Main Camera")
    with pytest.raises(AssertionError, match=r"Did you mean '\.\./\.\./\.\./scenes/simulation\.yaml'"):
        load_scene("../../../scenes/simulatoin.yaml")


def test_a_mistake_in_inline_yaml_has_the_line_of_the_test_file(load_scene):
    line = inspect.currentframe().f_lineno + 4
    with pytest.raises(UserError, match=f"test_scene_fixture.py:{line}: .*'Camra'"):
        load_scene("""
            objects:
              - components: [Camra]
        """)
    with pytest.raises(UserError, match="inline scene:2: "):
        load_scene("objects:\n\t- {}")


def test_the_webcam_has_a_stand_in(load_scene, tmp_path):
    Image.new("RGB", (4, 4), (9, 90, 200)).save(tmp_path / "face.png")
    scene = load_scene(CAMERA, overrides={"Eye/Camera.backgroundTexture": "webcam"}, webcam=tmp_path / "face.png")
    scene.Step()
    assert scene.Screenshot()[0, 0].tolist() == [9, 90, 200, 255]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": "4x4"}, r"size is \(width, height\)"),
        ({"size": (0, 4)}, "Each side of size is a whole number from 1"),
        ({"fps": 0}, "fps is a number from"),
        ({"seed": -1}, "seed is a whole number"),
        ({"backend": "GPUPixl"}, "Did you mean 'GPUPixel'"),
        ({"overrides": ["Boat.active=false"]}, "overrides is a dict"),
        ({"overrides": {"Boat.tag": object()}}, "what a scene file could say"),
        ({"overrides": {"Bot.active": False}}, "Did you mean 'Boat'"),
    ],
)
def test_bad_arguments(load_scene, arguments, message):
    with pytest.raises((TypeError, ValueError, UserError), match=message):
        load_scene(FAMILY, **arguments)


@pytest.mark.all_backends
def test_the_marker_forces_every_worker(load_scene, probe, request):
    script = """
        def Start(self):
            graph = FunctionalGraph()
            with Worker(graph.Compile(graph.AddInput(DataType.Float, TensorShape(1)) + 1), BackendType.CPU) as worker:
                Debug.Log(worker.backendType)
    """
    scene = load_scene(probe(script, imports=WITH_TENSORS))
    scene.Step()
    assert request.node.name.endswith(f"[{scene.backend}]")
    assert scene.log == [scene.backend]


def test_a_backend_that_the_machine_lacks_fails(load_scene, monkeypatch):
    monkeypatch.setattr(device(), "has_compute", False)
    with pytest.raises(AssertionError, match=r'no GPUCompute\. It needs OpenGL 4\.4.*-k "not GPUCompute"'):
        load_scene(FAMILY, backend=BackendType.GPUCompute)
    assert load_scene(FAMILY, backend="gpupixel").backend == "GPUPixel"


@pytest.mark.parametrize(
    "script",
    [
        "\ndef Update(self):\n    1 / 0",
        "\ndef Start(self):\n    yield; 1 / 0",
        "\nasync def Start(self):\n    await Awaitable.NextFrameAsync(); 1 / 0",
        "\ndef OnDestroy(self):\n    1 / 0",
        "class Job(IJob):\n    def Execute(self): 1 / 0\ndef Start(self): self.job = self.Job().Schedule()",
    ],
)
def test_an_exception_is_raised_at_its_line(load_scene, probe, script):
    scene = load_scene(probe(script))
    with pytest.raises(ZeroDivisionError, match=r"probe\.py:4: ZeroDivisionError in ") as caught:
        scene.Step(3)
        scene.Dispose()
    shown = [(entry.path.name, entry.lineno + 1) for entry in caught.traceback.filter(caught)]
    assert shown[1:] == [("probe.py", 4)]


def test_a_scene_that_failed_or_quit_plays_no_further(load_scene, probe):
    scene = load_scene(
        probe("def Start(self): self.x = Tensor([1.0]); 1 / 0\ndef OnDestroy(self): self.y", "", WITH_TENSORS)
    )
    with pytest.raises(ZeroDivisionError):
        scene.Step()
    with pytest.raises(AssertionError, match="stopped with an exception in frame 1"):
        scene.Step()
    scene = load_scene(probe("def Update(self): Application.Quit(3)"))
    with pytest.raises(AssertionError, match="quit in frame 1 with exit code 3"):
        scene.Step(2)
    assert scene.exitCode == 3


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("def Update(self): Tensor([1.0])", " It happened 2 times."),
        ("def Start(self): self.kept = Tensor([1.0])", ""),
        ("def Start(self): globals()['kept'] = Tensor([1.0])", ""),
        ("def Start(self): cycle = [Tensor([1.0])]; cycle.append(cycle)", ""),
        ("def OnDestroy(self): Tensor([1.0])", ""),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_leak_is_found_whoever_holds_it(load_scene, probe, script, count):
    scene = load_scene(probe(script, imports=WITH_TENSORS))
    held = scene.FindComponent("Thing", "Probe")
    scene.Step(2)
    with pytest.raises(AssertionError, match=rf"probe\.py:3: The tensor .* never disposed.*block\.{count}\n    def "):
        scene.Dispose()
    del held


def test_so_is_one_from_a_method_that_the_test_called(load_scene, probe):
    scene = load_scene(probe("def Keep(self): self.kept = Tensor([1.0])", imports=WITH_TENSORS))
    scene.FindComponent("Thing", "Probe").Keep()
    with pytest.raises(AssertionError, match=r"probe\.py:3: The tensor"):
        scene.Dispose()


def test_what_is_disposed_or_is_still_the_tests_is_no_leak(load_scene, probe):
    script = "def Start(self): self.x = Tensor([1.0])\ndef OnDestroy(self): self.x.Dispose()"
    scene = load_scene(probe(script, imports=WITH_TENSORS))
    with Tensor([2.0]) as mine:
        scene.Step()
        scene.Dispose()
        assert mine[0] == 2


def test_a_second_scene_starts_clean(load_scene, probe):
    script = """
        runs = []
        def Start(self):
            Probe.runs.append(1)
            warnings.warn("once")
            Debug.Log((len(Probe.runs), Time.timeScale, Input.GetKey("a"), len(USER_OPERATORS), random.random()))
            Time.timeScale = 3
            sentis.CustomOperator.FromNumPy("test", "Mine")(lambda x: x)
    """
    path, operators = probe(script, imports="import sentis; from sentis.ops.registry import *"), dict(USER_OPERATORS)
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("once")
        first = load_scene(path)
        first.Step()
        first.Press("a")
        first.Step()
        second = load_scene(path)
        second.Step()
    assert first.log == second.log
    assert (Time.frameCount, len(shown)) == (1, 2)
    with pytest.raises(AssertionError, match="has been shut down"):
        first.Step()
    other_seed = load_scene(probe("def Start(self): Debug.Log(random.random())"), seed=1)
    other_seed.Step()
    assert other_seed.log[0] not in first.log[0]
    assert operators == USER_OPERATORS
