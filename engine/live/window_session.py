"""A scene in a window, which starts again whenever one of its files is saved."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.app.checking import check_scene
from engine.app.player import Player, Settings
from engine.app.screenshots import save_screenshot, unused_screenshot_path
from engine.app.session import Session
from engine.audio.sound import Sound
from engine.base import watched
from engine.base.errors import UserError
from engine.base.failures import describe
from engine.input.input import Input
from engine.input.keys import KeyCode
from engine.live.frame_cap import FrameCap
from engine.live.overlay import Overlay
from engine.live.watcher import Watcher
from engine.live.window import Window
from engine.loading.importing import forget_scripts
from engine.loading.scene_file import SceneFile

STATISTICS_KEY, RELOAD_KEY, SCREENSHOT_KEY = KeyCode.F3, KeyCode.F5, KeyCode.F12


class WindowSession(Session):
    def __init__(self, scene: SceneFile, settings: Settings, *, full_screen: bool, reloads: bool) -> None:
        self._window = Window.for_scene(scene, settings, full_screen=full_screen)
        watched.scene_is_starting = True
        super().__init__(scene, settings)
        self._scene, self._overlay = scene, Overlay()
        self._cap = FrameCap(settings.fps)
        self._watcher = Watcher() if reloads else None
        self._untaken: list[Path] = []
        """The files saved since the running version was loaded."""

    def is_over(self) -> bool:
        return super().is_over() or self._window.was_closed()

    def step(self) -> None:
        elapsed = self._cap.wait()
        saved = self._watcher.saved_files() if self._watcher else []
        if Input.GetKeyDown(RELOAD_KEY):
            self._untaken = []  # The way past a broken file that the scripts no longer load.
        if saved or Input.GetKeyDown(RELOAD_KEY):
            self._untaken = list(dict.fromkeys([*self._untaken, *saved]))
            self._reload(saved)
        self.player.resize(*self._window.picture_size)
        Sound.current().is_audible = True
        with self._overlay.statistics.timing_frame():
            self.player.step(None if self.settings.recorded else elapsed)
        watched.scene_is_starting = False
        if Input.GetKeyDown(STATISTICS_KEY):
            self._overlay.statistics.toggle()
        if Input.GetKeyDown(SCREENSHOT_KEY):
            self._save_screenshot()
        self._window.show(self._overlay.over(self.player.screen, self.player.frames.failures.messages))

    def _reload(self, saved: Sequence[Path]) -> None:
        """The running version stops only once the new one is known to load."""
        forget_scripts()
        watched.scene_is_starting = True
        try:
            with watched.reading_afresh(check_again=self._untaken):
                check_scene(self._read_again())
        except (Exception, SystemExit) as error:
            self._refuse(error)
            return
        self.player.Dispose()
        self._overlay.clear_errors()
        self._untaken = []
        try:
            self.player = Player(scene := self._read_again(), self.settings)
        except (Exception, SystemExit) as error:  # It was saved again just now.
            self.player = Player(None, self.settings)
            self._refuse(error)
        else:
            if scene.size != self._scene.size and not self.settings.size:
                self._window.resize_in_points(scene.size)
            self._scene = scene
            gc.collect()  # The old version and the checked one lie in cycles, and hold GPU memory.
            names = ", ".join(path.name for path in saved if not path.is_dir())
            self._overlay.announce(f"Reloaded {names or scene.path.name}")

    def _read_again(self) -> SceneFile:
        return SceneFile(self._scene.path, self._scene.overrides)

    def _refuse(self, error: Exception | SystemExit) -> None:
        watched.scene_is_starting = False
        if (message := _explained(error)) != self._overlay.load_error:
            print(message, file=sys.stderr, flush=True)
        self._overlay.load_error = message

    def _save_screenshot(self) -> None:
        path = unused_screenshot_path(self._scene.path)
        try:
            save_screenshot(self.player.screenshot(), path)
            self._overlay.announce(f"Saved {path.resolve()}")
        except UserError as error:
            self._overlay.announce(str(error))


def _explained(error: Exception | SystemExit) -> str:
    if isinstance(error, SystemExit):
        error = UserError("a script called sys.exit. Move the call into a callback.").with_traceback(
            error.__traceback__
        )
    elif isinstance(error, UserError):
        return str(error)
    return describe(error, "loading the scene")
