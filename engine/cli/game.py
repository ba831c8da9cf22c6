"""The program of a built game."""

import os
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path

from engine.app.checking import check_scene
from engine.app.player import Settings
from engine.app.runner import Run
from engine.app.session import Session
from engine.app.stopping import Stopping
from engine.base.errors import UserError
from engine.base.failures import describe
from engine.base.reads import noting_opens
from engine.building.manifest import HUB_FOLDER, Manifest
from engine.cli import supervised
from engine.cli.flags import game_parser
from engine.frame.player_prefs import saving_nothing
from engine.frame.project import Project
from engine.graphics import seam
from engine.loading import paths
from engine.loading.importing import import_script
from engine.loading.scene_file import SceneFile

LOG = "player.log"


def main(folder: Path) -> int:
    """`folder` is the one that the build made."""
    manifest = Manifest.read(folder := folder.resolve())
    log = None if sys.stdout and sys.stderr else _log_to_a_file(manifest)
    options = game_parser().parse_args()
    screenshot = options.screenshot and options.screenshot.absolute()
    is_attended = not (options.headless or options.frames or options.check)

    def alert(message: str) -> None:
        if is_attended and not sys.stderr.isatty():
            _show_in_a_box(manifest.title, f"{message}\n\nThe log is {log}." if log else message)

    def play(stopping: Stopping) -> int:
        try:
            with noting_opens() if screenshot else nullcontext():
                scene, settings = _enter(folder, manifest), Settings(headless=options.headless)
                if options.check:
                    _check(scene, folder, manifest)
                    return 0
                if options.headless:
                    session = Session(scene, settings)
                else:
                    from engine.live.window import has_display  # A headless run never loads pygame.
                    from engine.live.window_session import WindowSession

                    if not has_display():
                        raise UserError("There is no display. Start the game on a desktop, or with --headless.")
                    session = WindowSession(scene, settings, alert=alert)
                return Run(session, stopping, options.frames).play(screenshot, None)
        except Exception as error:
            message = str(error) if isinstance(error, UserError) else describe(error, "the game")
            print(message, file=sys.stderr, flush=True)
            alert(message)
            return 1

    return supervised(play, owns_process=True)


def _enter(folder: Path, manifest: Manifest) -> SceneFile:
    """From here on, the project's paths lead into the game's folder."""
    os.chdir(folder / manifest.working_folder)
    paths.moved = {(folder / start, written): folder / place for start, written, place in manifest.moved}
    seam.hub_copy = folder / HUB_FOLDER
    scene = SceneFile(folder / manifest.scene, manifest.overrides)
    scene.project = manifest.project
    return scene


def _check(first: SceneFile, folder: Path, manifest: Manifest) -> None:
    with saving_nothing(manifest.project):
        for scene in (first, *(SceneFile(folder / each) for each in manifest.scenes)):
            check_scene(scene)
        for script in manifest.scripts:
            import_script(folder / script)
        for module in manifest.modules:
            import_module(module)


def _log_to_a_file(manifest: Manifest) -> Path | None:
    """A Windows program with no console has nowhere to print. Its own folder may be read-only."""
    project = Project()
    project.identity = manifest.project
    log = project.save_folder() / LOG
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = log.open("w", buffering=1, encoding="utf-8", errors="backslashreplace")
    except OSError:
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8", errors="replace")  # noqa: SIM115
        return None
    return log


def _show_in_a_box(title: str, message: str) -> None:
    from engine.live.window import has_display, show_error

    with suppress(RuntimeError):  # It has been printed too.
        if has_display():
            show_error(title, message)
