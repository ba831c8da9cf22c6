"""The flags of `run-scene`, and the checks of their values."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from engine.app.player import Settings
from engine.base.errors import suggest
from engine.base.outputs import OutputError, check_output
from engine.base.ranges import Range
from engine.graphics.seam import BACKENDS
from engine.loading.scene_file import WINDOW_SIDE


def parser() -> ArgumentParser:
    parser = ArgumentParser(prog="run-scene", description="Runs a YAML scene.", allow_abbrev=False)
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help="a path, or a stock scene's name")
    _add_flags_of_games(parser)
    add("--size", type=_size, metavar="WxH", help="the resolution, in place of the scene's own")
    add("--fps", type=_number(float, Range(0.001, 1e6)), default=Settings.fps, metavar="N", help="step or frame cap")
    add("--seed", type=_number(int, Range(0, 2**32 - 1)), metavar="N", help="seeds every random number")
    add("--record", type=_path, metavar="FILE", help="save every frame: an .mp4, a .gif, or as in frames/%%04d.png")
    add("--webcam", type=_path, metavar="FILE", help="a video, folder or picture that stands in for the camera")
    add("--microphone", type=_path, metavar="FILE", help="a sound file that stands in for the microphone")
    add("--set", action="append", default=[], metavar="Object/Component.field=value", help="override a field")
    add("--fullscreen", action="store_true", help="start in full screen")
    add("--no-reload", action="store_true", help="do not restart the scene when one of its files is saved")
    add("--backend", type=_backend, metavar="|".join(BACKENDS), help="force every worker onto one backend")
    add("--check", action="store_true", help="look for mistakes without running the scene")
    add("--build", type=_path, metavar="FOLDER", help="make a program that runs with no Python")
    add("--schema", action="store_true", help="print a JSON Schema for editors; with SCENE, for its behaviours too")
    add("--list", action="store_true", help="list the stock scenes")
    add("--version", action="store_true", help="show the version and the graphics device")
    return parser


def game_parser() -> ArgumentParser:
    """For a built game."""
    parser = ArgumentParser(description="Plays the game.", allow_abbrev=False)
    _add_flags_of_games(parser)
    parser.add_argument("--check", action="store_true", help="load every scene and script, and play nothing")
    return parser


def _add_flags_of_games(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--headless", action="store_true", help="no window, and a fixed time step")
    add("--frames", type=_number(int, Range(1)), metavar="N", help="stop after N frames")
    add("--screenshot", type=_picture_path, metavar="FILE", help="save the last frame")


def _number(kind: type[int] | type[float], limits: Range) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if limits.low <= (number := kind(text)) <= limits.high:
                return number
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected a {'whole ' * (kind is int)}number {limits}, not {text!r}")

    return read


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)x(\d+)", text, re.IGNORECASE)
    if not sides or not all(WINDOW_SIDE.low <= int(side) <= WINDOW_SIDE.high for side in sides.groups()):
        raise ArgumentTypeError(f"expected a size such as 640x360, with sides {WINDOW_SIDE}, not {text!r}")
    return int(sides[1]), int(sides[2])


def _backend(text: str) -> str:
    for name in BACKENDS:
        if name.lower() == text.lower():
            return name
    raise ArgumentTypeError(f"there is no backend {text!r}. {suggest(text, BACKENDS)}")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _picture_path(text: str) -> Path:
    from PIL import Image

    path = _path(text)
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise ArgumentTypeError(f"{text!r} does not name a picture. End it with .png or .jpg")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path's raises for a name that is too long)
        raise ArgumentTypeError(f"there is no folder {str(path.parent)!r}. Make it first")
    try:
        check_output(path)
    except OutputError as refusal:
        raise ArgumentTypeError(str(refusal)) from None
    return path
