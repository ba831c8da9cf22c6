from itertools import groupby

import numpy as np
import pytest

from behaviours.gallery.handwriting import to_picture
from engine import GameObject
from engine.app.player import Player, Settings
from engine.base.stock import stock_scenes
from engine.input import devices
from engine.loading.scene_file import SceneFile

SEVEN = [[(90, 80), (220, 80), (140, 250)]]
SMALL_FOUR = [[(70, 50), (55, 90), (105, 88)], [(92, 55), (90, 125)]]


def start(**settings):
    return Player(SceneFile(stock_scenes()["digits"]), Settings(**settings))


def probabilities():
    return GameObject.Find("Reader").GetComponent("DigitReader").probabilities


def draw(player, strokes):
    """Points are pixels from the top left of the 640 x 360 screen."""
    for stroke in strokes:
        for x, y in stroke:
            devices.move(x, 360 - y)
            devices.press("mouse 0")
            player.step()
        devices.release("mouse 0")
        player.step()
    player.step()
    assert not player.failed


@pytest.mark.parametrize(("strokes", "digit"), [(SEVEN, 7), (SMALL_FOUR, 4)])
def test_it_reads_what_the_mouse_draws(strokes, digit):
    with start() as player:
        draw(player, strokes)
        assert probabilities()[digit] > 0.9
        assert probabilities().sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("how", ["space", "mouse 1", "the button"])
def test_clearing_leaves_nothing_to_read(how):
    with start() as player:
        draw(player, SEVEN)
        if how == "the button":
            draw(player, [[(260, 277)]])
        else:
            devices.press(how)
        draw(player, [[(500, 100), (200, 100)]])  # A drag that begins off the pad draws nothing.
        assert not probabilities().any()


@pytest.mark.exhaustive
def test_left_alone_it_writes_each_digit_and_reads_it():
    readings = []
    with start(size=(64, 36), fps=3) as player:
        for _ in range(95):
            player.step()
            readings.append(tuple(probabilities()))
    finished = [np.argmax(reading) for reading, frames in groupby(readings) if len(list(frames)) > 2]
    assert finished[:10] == [3, 7, 2, 8, 4, 0, 5, 9, 1, 6]


def test_the_models_picture_ignores_place_and_size():
    moved = [np.multiply(stroke, 0.2) + 500 for stroke in SEVEN]
    np.testing.assert_allclose(to_picture(moved), to_picture(SEVEN), atol=1e-3)
    assert 0 < to_picture([[(5, 5)]]).sum() < 4
