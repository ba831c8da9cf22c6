"""The `run-scene` command. What only a flag needs is imported late, so that a plain run starts sooner."""

import errno
import gc
import io
import json
import math
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from pathlib import Path

from engine.app.checking import check_scene
from engine.app.player import Settings
from engine.app.runner import Run
from engine.app.screenshots import unused_screenshot_path
from engine.app.session import Session
from engine.app.stopping import KILLED_BY_SIGNAL, SHUTDOWN_SECONDS, Stopping, exit_soon
from engine.base.errors import GraphicsError, UserError, suggest
from engine.base.pipes import outliving_readers
from engine.base.reads import forget_reads, noting_opens
from engine.base.stock import DEFAULT_SCENE, stock_scenes, templates
from engine.cli.flags import parser
from engine.graphics.device import device
from engine.graphics.drivers import naming_missing_modules
from engine.loading.scene_file import SceneFile
from engine.version import VERSION

FRAMES_WITH_NO_DISPLAY = 30
CLIP_SECONDS_WITH_NO_DISPLAY = 3


def main(arguments: Sequence[str] | None = None) -> int:
    return supervised(lambda stopping: _obey(parser().parse_args(arguments), stopping), owns_process=arguments is None)


def supervised(command: Callable[[Stopping], int], *, owns_process: bool) -> int:
    """Runs a command while signals and closed pipes are heard, and returns the exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # So that a script's own `print` takes any letter, as Debug.Log does.
        sys.stdout.reconfigure(errors="backslashreplace")
    forget_reads()
    stopping = Stopping()
    try:
        with stopping, outliving_readers(stopping.hear_closed_pipe):
            exit_code = command(stopping)
    except KeyboardInterrupt:
        exit_code = stopping.exit_code or KILLED_BY_SIGNAL + signal.SIGINT
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        print(f"The output could not be written: {error.strerror}.", file=sys.stderr)
        exit_code = 1
    exit_code = exit_code or stopping.exit_code or 0
    if stopping.exit_code and owns_process:  # Python would wait for a script's threads.
        exit_soon(exit_code, SHUTDOWN_SECONDS)
    return exit_code


def _obey(options: Namespace, stopping: Stopping) -> int:
    try:
        if options.list:
            print(*stock_scenes(), sep="\n")
        elif options.version:
            print(f"sentis-host {VERSION}\n{_describe_device()}")
        elif options.schema:
            from engine.loading.schema import scene_schema

            with redirect_stdout(sys.stderr):  # What a script prints as it is imported is no JSON.
                schema = scene_schema(_scene(options) if options.scene else None)
            print(json.dumps(schema, indent=2))
        elif options.build:
            _build(options)
        else:
            with noting_opens() if options.screenshot or options.record else nullcontext(), _stand_ins(options):
                return _check(options) if options.check else _play(options, stopping)
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


@contextmanager
def _stand_ins(options: Namespace) -> Iterator[None]:
    with ExitStack() as stack:
        if options.webcam:
            from engine.media import webcam

            webcam.use_stand_in(options.webcam)
            stack.callback(webcam.use_stand_in, None)
        if options.microphone:
            from engine.audio import microphone

            microphone.use_stand_in(options.microphone)
            stack.callback(microphone.use_stand_in, None)
        yield


def _scene(options: Namespace) -> SceneFile:
    return SceneFile(_find_scene(options.scene or DEFAULT_SCENE), options.set)


def _check(options: Namespace) -> int:
    try:
        check_scene(scene := _scene(options))
    except SystemExit:
        raise UserError("A script called sys.exit while it was imported, so the scene was not checked.") from None
    scene.tests()
    print(f"{scene.path}: no mistakes found", file=sys.stderr)
    return 0


def _build(options: Namespace) -> None:
    from engine.building.build import build_game

    for name, default in vars(parser().parse_args([])).items():
        if name not in ("scene", "build", "set") and getattr(options, name) != default:
            raise UserError(f"--{name.replace('_', '-')} does not go with --build, which takes only --set. Remove it.")
    try:
        build_game(_find_scene(options.scene or DEFAULT_SCENE), options.set, options.build)
    except SystemExit:
        raise UserError("A script called sys.exit while it was imported, so the game was not built.") from None


def _play(options: Namespace, stopping: Stopping) -> int:
    scene, frames, screenshot, record = _scene(options), options.frames, options.screenshot, options.record
    if record:
        from engine.media.recording import check_destination

        check_destination(record, screenshot)
    no_display = not options.headless and not _has_display()
    if no_display:
        frames = frames or (math.ceil(options.fps * CLIP_SECONDS_WITH_NO_DISPLAY) if record else FRAMES_WITH_NO_DISPLAY)
        screenshot = screenshot or (None if record else unused_screenshot_path(scene.path))
    elif options.headless and not frames and (screenshot or record):
        waiting, ends = ("recording", "the end of a video with `loop: false`, ") if record else ("screenshot", "")
        print(f"With no --frames, the {waiting} waits for {ends}Application.Quit or Ctrl-C.", file=sys.stderr)
    headless = options.headless or no_display
    settings = Settings(options.size, options.fps, options.seed, options.backend, headless, recorded=bool(record))
    exit_code = Run(_session(scene, settings, options), stopping, frames).play(screenshot, record)
    if exit_code != 1:  # After a failure, leaks are only its echo.
        gc.collect()  # What the scripts still hold dies now, while a leaked tensor can still warn.
    if no_display and not (exit_code or stopping.exit_code):
        saved = f"Its last frame: {screenshot.resolve()}" if screenshot else f"Its recording: {record.resolve()}"
        print(f"There is no display, so the scene ran headless. {saved}", file=sys.stderr)
    return exit_code


def _session(scene: SceneFile, settings: Settings, options: Namespace) -> Session:
    if settings.headless:
        return Session(scene, settings)
    from engine.live.developer_session import DeveloperSession  # A headless run never loads pygame.

    return DeveloperSession(scene, settings, full_screen=options.fullscreen, reloads=not options.no_reload)


def _has_display() -> bool:
    with naming_missing_modules():
        from engine.live.window import has_display  # A headless run never loads pygame.

    return has_display()


def _find_scene(name: str) -> Path:
    path, stock = Path(name), stock_scenes() | templates()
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
