import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from engine.version import VERSION

SHUTDOWN = """
def OnApplicationQuit(self): Debug.Log("OnApplicationQuit")
def OnDisable(self): Debug.Log("OnDisable")
def OnDestroy(self): Debug.Log("OnDestroy")
"""
SHUTDOWN_LOG = "OnApplicationQuit\nOnDisable\nOnDestroy\n"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display or a driver")


def test_frames_fps_size_and_screenshot(probe, run):
    scene = probe("def Update(self): Debug.Log(Time.time)", beside="Camera: {backgroundColor: '#203040'}")
    assert run(scene, "--frames", 3, "--fps", 4, "--size", "7x5", "--screenshot", "s.png") == (
        0,
        "0.0\n0.25\n0.5\n",
        "",
    )
    with Image.open("s.png") as picture:
        assert picture.size == (7, 5)
        assert picture.getcolors() == [(35, (0x20, 0x30, 0x40, 255))]


def test_the_seed_decides_every_random_number(probe, run):
    scene = probe("def Start(self): Debug.Log(f'{random.random()} {numpy.random.rand()}')")
    first, again, other = (run(scene, "--seed", seed)[1].split() for seed in (1, 1, 2))
    assert first == again
    assert len({*first, *other}) == 4
    assert run(scene) == run(scene)


def test_the_run_state_carries_the_flags(probe, run):
    scene = probe("def Start(self): from engine.frame import run_state; Debug.Log(run_state.current())")
    assert "forced_backend='GPUPixel', seed=3, fixed_clock=True" in run(scene, "--backend", "gpupixel", "--seed", 3)[1]


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--frames", "0"),
        ("--fps", "nan"),
        ("--seed", "-1"),
        ("--size", "640"),
        ("--size", "0x9"),
        ("--backend", "cuda"),
        ("--screenshot", "shot.txt"),
        ("--screenshot", "nowhere/shot.png"),
    ],
)
def test_a_bad_flag_is_refused_before_the_run(probe, run, flag, value):
    code, output, errors = run(probe("def Awake(self): Debug.Log('ran')"), flag, value)
    assert (code, output) == (2, "")
    assert f"argument {flag}" in errors
    assert repr(value.partition("/")[0]) in errors


def test_list_names_the_stock_scenes(run):
    assert "ink_wash" in run("--list")[1].split()


def test_version_names_the_release_and_the_device(run):
    release, graphics = run("--version")[1].splitlines()
    assert release == f"sentis-host {VERSION}"
    assert "OpenGL" in graphics


@pytest.mark.parametrize(
    ("statement", "code"), [("Application.Quit()", 0), ("Application.Quit(7)", 7), ("1 / 0", 1), ("exit(3)", 3)]
)
def test_a_script_ends_the_run_in_order(probe, run, statement, code):
    scene = probe(f"{SHUTDOWN}def Update(self): Debug.Log('Update'); {statement}")
    assert run(scene)[:2] == (code, f"Update\n{SHUTDOWN_LOG}")


def test_exit_during_shutdown_lets_the_other_scripts_finish(probe, run):
    scene = probe("def OnDisable(self): Debug.Log('OnDisable'); raise SystemExit('why')", beside="Probe")
    assert run(scene) == (1, "OnDisable\n" * 2, "why\n" * 2)


def test_a_tensor_that_a_script_still_holds_at_the_end_is_a_leak(probe, run):
    with pytest.warns(RuntimeWarning, match="never disposed") as caught:
        run(probe("def Start(self): import sentis; self.kept = sentis.Tensor([1.0])"))
    assert ("probe.py", 3) in [(Path(each.filename).name, each.lineno) for each in caught]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process")
class TestSignals:
    @pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
    def test_one_ends_the_run_in_order(self, probe, launch, name):
        number = signal.Signals[name]
        if name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:
            pytest.skip("these tests run under nohup")
        process = launch(probe(f"{SHUTDOWN}def Start(self): Debug.Log('ready')"), "--headless")
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.communicate(timeout=60) == (SHUTDOWN_LOG, "")
        assert process.returncode == 128 + number

    def test_a_second_one_breaks_into_a_stuck_script(self, probe, run):
        interrupt = "import signal; signal.raise_signal(signal.SIGINT)"
        scene = probe(f"{SHUTDOWN}def Update(self): {interrupt}; Debug.Log('on'); {interrupt}; Debug.Log('stuck')")
        assert run(scene) == (130, f"on\n{SHUTDOWN_LOG}", "")


@linux_only
def test_with_no_display_it_saves_a_picture_and_says_where(probe, write, launch):
    write("scene-screenshot.png", "precious")
    process = launch(probe("pass", beside="Camera: {backgroundColor: red}"))
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (0, "")
    assert Path("scene-screenshot.png").read_text() == "precious"
    with Image.open(errors.rpartition(": ")[2].strip()) as picture:
        assert picture.getpixel((0, 0)) == (255, 0, 0, 255)


@linux_only
def test_with_no_driver_the_message_names_the_packages(launch):
    process = launch("--headless", __EGL_VENDOR_LIBRARY_FILENAMES="none.json")
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (1, "")
    assert errors.startswith("No OpenGL 3.3 driver")
    assert errors.count("libegl-mesa0") == 1
    assert "Traceback" not in errors


def test_a_scene_that_draws_nothing_loads_neither_opengl_nor_pygame(probe, launch):
    scene = probe("def OnDestroy(self): Debug.Log({'OpenGL', 'pygame'} & set(os.sys.modules))", beside="MeshRenderer")
    process = launch(scene, "--headless", "--frames", 2, "--screenshot", "shot.png")
    assert process.communicate(timeout=60) == ("set()\n", "")


def test_importing_engine_loads_nothing_heavy(pytestconfig):
    code = "import engine, sys; print({'numpy', 'yaml', 'OpenGL', 'pygame', 'sentis'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath, text=True) == "set()\n"
