import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageGrab

from engine.errors import GraphicsError
from engine.graphics.device import device
from engine.graphics.window import Window


@pytest.fixture(scope="module")
def display():
    """An X screen of exactly the window's size."""
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "160x120x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_the_x_screen_shows_the_frame(probe, write, launch, play, display):
    probe("def Update(self):\n    if Time.frameCount == 5: Debug.Log('shown')")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)).save("noise.png")
    scene = write(
        "scene.yaml",
        """
        window: {width: 160, height: 120}
        objects:
          - {position: [0, 0, -3], components: [Camera: {backgroundTexture: noise.png}, Probe, Light]}
          - {position: [1, 0.5, 0], rotation: [20, 30, 0], components: [MeshRenderer: {color: orange}]}
        """,
    )
    process = launch(scene, DISPLAY=display)
    assert process.stdout.readline() == "shown\n"
    on_screen = np.asarray(ImageGrab.grab(xdisplay=display))
    np.testing.assert_allclose(on_screen, play(scene).screenshot()[..., :3].astype(int), atol=1)


def test_closing_the_window_ends_the_run_in_order_even_after_an_exception(probe, launch, display):
    body = """
        def Update(self):
            import pygame
            if Time.frameCount == 3: pygame.event.post(pygame.event.Event(pygame.QUIT))
            1 / 0
        def OnDisable(self): Debug.Log(Time.frameCount)
    """
    process = launch(probe(body), DISPLAY=display)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (0, "3\n")
    assert errors.count("ZeroDivisionError") == 1


def test_a_window_with_no_driver_names_the_packages(probe, launch, display):
    process = launch(probe("pass"), "--frames", 1, DISPLAY=display, SDL_OPENGL_LIBRARY="no-such-library.so")
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "libgl1-mesa-dri" in errors
    assert "Traceback" not in errors


def test_a_window_is_refused_after_a_windowless_context():
    device()
    with pytest.raises(GraphicsError, match="--headless"):
        Window("late", (8, 8))
