"""The idea of each of four gallery scenes: command_buffer, agents, simulation and jobs_and_shaders."""

import numpy as np
import onnxruntime
import pytest

from engine import GameObject, Time
from engine.app.player import Player, Settings
from engine.base.stock import stock_scenes
from engine.input import devices
from engine.loading.scene_file import SceneFile
from sentis import Worker

MODELS = stock_scenes()["agents"].parent / "models"


def start(name, size=(96, 54), **settings):
    return Player(SceneFile(stock_scenes()[name]), Settings(size=size, **settings))


def advance(player, frames=1):
    for _ in range(frames):
        player.step()
    assert not player.failed
    return player.screenshot()[..., :3].astype(int)


def test_the_command_buffer_shows_the_models_answer(assert_matches_onnxruntime):
    assert_matches_onnxruntime(stock_scenes()["command_buffer"], MODELS / "neon.onnx", size=(96, 54))


def test_the_fish_circle_the_mouse_and_keep_away_from_its_button():
    def swim(player):
        advance(player, 14)
        fish = [child.GetComponent("Agent") for child in GameObject.Find("School").transform]
        offsets = np.array([each.transform.position - GameObject.Find("Lure").transform.position for each in fish])
        distances = np.hypot(offsets[:, 0], offsets[:, 2])
        assert np.abs(distances - [each.constants[0] for each in fish]).mean() < 0.3
        return distances, np.cross(offsets, [each.velocity for each in fish])[:, 1]

    with start("agents", fps=4) as player:
        GameObject.Find("School").GetComponent("School").count = 40
        advance(player)
        devices.move(72, 27)
        distances, turning = swim(player)
        assert GameObject.Find("Lure").transform.position.x == pytest.approx(24 * 12 / 54)
        assert distances.min() < 2
        assert (turning > 0).all()
        devices.press("mouse 0")
        devices.press("space")
        distances, turning = swim(player)
        assert distances.min() > 4
        assert (turning < 0).all()


def test_the_particles_follow_their_equations_on_the_gpu():
    with start("simulation") as player:
        advance(player)
        attractor = GameObject.Find("Particles").GetComponent("Attractor")
        attractor.swirl = 2.0
        x, y, z = attractor._worker.PeekOutput("positions").DownloadToArray().T
        advance(player)
        moved = attractor._worker.PeekOutput("needles").DownloadToArray()[:, :3] - np.transpose([x, y, z])
        rise = 0.6 + 0.95 * y - y**3 / 3 - (x**2 + z**2) * (1 + 0.25 * y) + 0.1 * y * x**3
        flow = np.transpose([(y - 0.7) * x - 2 * z, rise, 2 * x + (y - 0.7) * z])
        errors = np.abs(moved / (Time.deltaTime * attractor.speed) - flow).max(axis=1)
        assert (errors < 0.06).mean() > 0.99
        assert attractor._worker.lastRun.dispatches
        assert not attractor._worker.lastRun.hostOps


def test_the_map_is_the_models_painting_of_the_jobs_land_and_the_shaders_clouds(monkeypatch):
    given, schedule = [], Worker.Schedule

    def watched(worker, *inputs):
        schedule(worker, *inputs)
        given[:] = [each.DownloadToArray() for each in inputs]

    monkeypatch.setattr(Worker, "Schedule", watched)
    with start("jobs_and_shaders", size=(170, 100)) as player:
        shown = advance(player, 2)
        heights, clouds = given
        devices.move(169, 99)
        devices.press("mouse 0")
        advance(player)
    assert 0.2 < (heights > 0).mean() < 0.8
    assert 0.01 < clouds.mean() < 0.3
    assert (given[0] > 0).mean() < 0.15
    assert given[1].mean() > 0.4
    (painted,) = onnxruntime.InferenceSession(MODELS / "islands.onnx").run(None, {"heights": heights, "clouds": clouds})
    np.testing.assert_allclose(shown, painted[0].transpose(1, 2, 0) * 255, atol=2)
