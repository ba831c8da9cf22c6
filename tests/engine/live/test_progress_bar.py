import os
import subprocess

import numpy as np
import pytest
from PIL import ImageGrab

from engine.live.progress_bar import DONE, LEFT

SLOW_MODEL = """
    def OnGUI(self): GUI.DrawRect((0, 0, Screen.width, Screen.height), "red")
    def Update(self):
        if Time.frameCount == 3: self.run_a_model()
        if Time.frameCount == 5: Debug.Log("done")
    def run_a_model(self):
        import numpy, pygame
        from engine.graphics import progress
        from engine.live import progress_bar
        from sentis import BackendType, DataType, FunctionalGraph, Tensor, Worker
        progress_bar.PATIENCE = progress_bar.INTERVAL = 0
        show, shares = progress.listener, []
        def listener(share):
            if share > 0.75 and CLOSES: pygame.event.post(pygame.event.Event(pygame.QUIT))
            show(share)
            if share > 0.75 >= shares[-1]: input("waiting\\n")
            shares.append(share)
        progress.listener = listener
        graph, x = FunctionalGraph(), numpy.arange(16, dtype="f").reshape(4, 4)
        given = graph.AddInput(DataType.Float, [4, 4])
        model = graph.Compile(given @ given @ given)
        shares[:] = [0]
        with Worker(model, BackendType.BACKEND) as worker, Tensor(x) as tensor:
            worker.Schedule(tensor)
            assert (worker.PeekOutput().DownloadToArray() == x @ x @ x).all()
            assert shares == sorted(shares)
            count = len(shares)
            worker.Schedule(tensor)
            assert len(shares) == count
    def OnDisable(self): Debug.Log("disabled")
"""


@pytest.fixture
def stalled(probe, launch, x_display):
    """A scene that stands still in its model's first run, until it is sent a line."""

    def stalled(backend, closes):
        scene = probe(SLOW_MODEL.replace("BACKEND", backend).replace("CLOSES", str(closes)))
        process = launch(scene, "--size", "160x120", DISPLAY=x_display, stdin=subprocess.PIPE)
        assert process.stdout.readline() == "waiting\n"
        return process

    return stalled


def titles(display):
    command = ["xdotool", "search", "--onlyvisible", "--class", "run_scene.py", "getwindowname"]
    return subprocess.run(command, env=os.environ | {"DISPLAY": display}, capture_output=True, text=True).stdout


def test_a_bar_and_the_title_show_progress_over_the_last_frame(stalled, x_display):
    process = stalled("GPUPixel", closes=False)
    screen = np.asarray(ImageGrab.grab(xdisplay=x_display))
    assert [tuple(screen[y, x]) for x, y in ((80, 20), (45, 103), (118, 103))] == [(255, 0, 0), DONE[:3], LEFT[:3]]
    assert titles(x_display).startswith("scene - preparing a model, 8")
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"
    assert titles(x_display) == "scene\n"
    assert (np.asarray(ImageGrab.grab(xdisplay=x_display)) == (255, 0, 0)).all()


def test_a_window_that_is_closed_meanwhile_goes_at_once_and_its_scene_ends_in_order(stalled, x_display):
    process = stalled("GPUCompute", closes=True)
    assert titles(x_display) == ""
    assert process.communicate("\n", timeout=60) == ("disabled\n", "")
    assert process.returncode == 0
