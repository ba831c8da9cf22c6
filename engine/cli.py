"""The `run-scene` command."""

import gc
import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.errors import GraphicsError, UserError, suggest
from engine.graphics.device import device
from engine.loading.scene_file import WINDOW_SIDE, SceneFile
from engine.objects.fields import Range
from engine.player import Settings
from engine.runner import KILLED_BY_SIGNAL, run
from engine.stock import DEFAULT_SCENE, stock_scenes
from engine.version import VERSION

BACKENDS = ("CPU", "GPUCompute", "GPUPixel")
FRAMES_WITH_NO_DISPLAY = 30


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        if options.list:
            print(*stock_scenes(), sep="\n")
        elif options.version:
            print(f"sentis-host {VERSION}\n{_describe_device()}")
        else:
            return _play(options)
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return KILLED_BY_SIGNAL + signal.SIGINT
    return 0


def _play(options: Namespace) -> int:
    scene = SceneFile(_find_scene(options.scene))
    frames, screenshot = options.frames, options.screenshot
    no_display = not options.headless and not _has_display()
    if no_display:
        frames = frames or FRAMES_WITH_NO_DISPLAY
        screenshot = screenshot or _unused_path(f"{scene.path.stem}-screenshot")
    settings = Settings(options.size, options.fps, options.seed, options.backend, options.headless or no_display)
    if options.headless and screenshot and not frames:
        print("With no --frames, the screenshot waits for Application.Quit or Ctrl-C.", file=sys.stderr)
    exit_code = run(scene, settings, frames=frames, screenshot=screenshot)
    if exit_code != 1:  # After a failure, leaks are only its echo.
        gc.collect()  # What the scripts still hold dies now, while a leaked tensor can still warn.
    if no_display and exit_code == 0:
        print(
            f"There is no display, so the scene ran headless. Its last frame: {screenshot.resolve()}", file=sys.stderr
        )
    return exit_code


def _has_display() -> bool:
    from engine.graphics.window import has_display  # A headless run never loads pygame.

    return has_display()


def _unused_path(stem: str) -> Path:
    """Nobody asked for this file, so it must not replace another."""
    path, copies = Path(f"{stem}.png"), 1
    while path.exists():
        copies += 1
        path = Path(f"{stem}-{copies}.png")
    return path


def _find_scene(name: str) -> Path:
    path, stock = Path(name), stock_scenes()
    if path.is_file():
        return path
    if name in stock:
        return stock[name]
    nearby = (str(each) for each in (path if path.is_dir() else path.parent).glob("*.y*ml"))
    raise UserError(f"There is no scene file or stock scene {name!r}. {suggest(name, [*nearby, *stock])}")


def _describe_device() -> str:
    try:
        return f"{device().renderer}, OpenGL {device().driver}"
    except GraphicsError as error:
        return str(error)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="run-scene", description="Runs a YAML scene.", allow_abbrev=False)
    add = parser.add_argument
    add("scene", nargs="?", default=DEFAULT_SCENE, metavar="SCENE", help="a path, or a stock scene's name")
    add("--headless", action="store_true", help="no window, and a fixed time step")
    add("--frames", type=_number(int, Range(1)), metavar="N", help="stop after N frames")
    add("--size", type=_size, metavar="WxH", help="the resolution, in place of the scene's own")
    add("--fps", type=_number(float, Range(0.001, 1e6)), default=Settings.fps, metavar="N", help="step or frame cap")
    add("--seed", type=_number(int, Range(0, 2**32 - 1)), metavar="N", help="seeds every random number")
    add("--screenshot", type=_picture_path, metavar="FILE", help="save the last frame")
    add("--backend", type=_backend, metavar="|".join(BACKENDS), help="force every worker onto one backend")
    add("--list", action="store_true", help="list the stock scenes")
    add("--version", action="store_true", help="show the version and the graphics device")
    return parser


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


def _picture_path(text: str) -> Path:
    from PIL import Image

    path = Path(text).expanduser()
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise ArgumentTypeError(f"{text!r} does not name a picture. End it with .png or .jpg")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {str(path.parent)!r}. Make it first")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ArgumentTypeError(f"{text!r} cannot be written. Choose another path")
    return path
