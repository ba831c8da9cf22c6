"""A scene in a window that follows its saved files, and has the developer's keys."""

import gc
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from engine.app.checking import check_scene
from engine.app.player import Player, Settings
from engine.app.screenshots import save_screenshot, unused_screenshot_path
from engine.base import watched
from engine.base.errors import UserError
from engine.base.failures import describe
from engine.input.devices import Devices
from engine.live.keys import INSPECTOR_KEY, RELOAD_KEY, SCREENSHOT_KEY, STATISTICS_KEY
from engine.live.overlay import Overlay
from engine.live.watcher import Watcher
from engine.live.window_session import WindowSession
from engine.loading.importing import forget_scripts
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import Scenes

if TYPE_CHECKING:
    from engine.live.inspector.inspector import Inspector
    from engine.loading.editing.tuning import Tuning


class DeveloperSession(WindowSession):
    def __init__(self, scene: SceneFile, settings: Settings, *, full_screen: bool, reloads: bool) -> None:
        watched.scene_is_starting = True
        super().__init__(scene, settings, full_screen=full_screen)
        self._scene, self._overlay = scene, Overlay()
        self._watcher = Watcher() if reloads else None
        self._untaken: list[Path] = []
        """The files saved since the running version was loaded."""
        self._watched_for_a_fix: set[Path] = set()
        self._tuning: Tuning | None = None
        self._inspector: Inspector | None = None
        """Only while it is open."""

    def is_over(self) -> bool:
        with self._listener():
            return super().is_over()

    def step(self) -> None:
        elapsed = self._cap.wait()
        keys = self._inspector.listen() if self._inspector else set(Devices.current().coming.pressed)
        self._follow_files(restarts=RELOAD_KEY in keys)
        if self._tuning:
            self._tuning.keep_up()
        self._advance(elapsed)
        if STATISTICS_KEY in keys:
            self._overlay.statistics.toggle()
        if SCREENSHOT_KEY in keys:
            self._save_screenshot()
        if INSPECTOR_KEY in keys:
            self._toggle_inspector()
        self._overlay.note_failures(self.player.frames.failures.messages)
        if self._inspector:
            picture = self._inspector.around(self.player.screen, self._window.pixel_size(), self._window.density())
        else:
            picture = self._overlay.over(self.player.screen)
        with self._listener():
            self._window.show(picture)

    def Dispose(self) -> None:
        if self._tuning and self._tuning.unsaved:
            print("These edits were not saved:", *self._tuning.unsaved, sep="\n  ", file=sys.stderr, flush=True)
        self._tuning = self._inspector = None
        super().Dispose()

    def _advance(self, elapsed: float) -> None:
        inspector = self._inspector
        self.has_advanced = not inspector or inspector.playback.lets_a_frame_pass()
        if self.has_advanced:
            with self._overlay.statistics.timing_frame(for_others=bool(inspector and inspector.shows_workers)):
                self._play(None if inspector and inspector.playback.is_paused else elapsed)
            watched.scene_is_starting = False

    def _listener(self) -> AbstractContextManager[object]:
        """Whose devices hear the window."""
        return Devices.set_aside(self._inspector.devices) if self._inspector else nullcontext()

    def _toggle_inspector(self) -> None:
        from engine.live.inspector.inspector import Inspector

        if self._inspector:
            self._inspector.close()
        self._inspector = None if self._inspector else Inspector(self._begun_tuning(), self._overlay)

    def _begun_tuning(self) -> "Tuning":
        from engine.loading.editing.tuning import Tuning

        self._tuning = self._tuning or Tuning(self._overlay.announce)
        self._tuning.keep_up()
        return self._tuning

    def _follow_files(self, *, restarts: bool) -> None:
        saved = self._watcher.saved_files() if self._watcher else []
        if restarts:
            self._untaken = []  # The way past a broken file that the scripts no longer load.
        if saved or restarts:
            self._untaken = list(dict.fromkeys([*self._untaken, *saved]))
            if restarts or not self._take_values():
                self._reload(saved)

    def _take_values(self) -> bool:
        """False if the saved files differ in more than that."""
        files = [path for path in self._untaken if not (path in self._watched_for_a_fix and path.is_dir())]
        if not (files and self._begun_tuning().take_saved(files)):
            return False
        for folder in filter(Path.is_dir, self._watched_for_a_fix):
            watched.stamps.pop(folder, None)
        self._untaken, self._watched_for_a_fix, self._overlay.load_error = [], set(), ""
        return True

    def _reload(self, saved: Sequence[Path]) -> None:
        """The running version stops only once the new one is known to load."""
        forget_scripts()
        watched.scene_is_starting, watched_before = True, set(watched.stamps)
        try:
            with watched.reading_afresh(check_again=self._untaken):
                check_scene(self._read_again())
                for other in {each.path.absolute() for each in Scenes.current().loaded}.intersection(self._untaken):
                    if other.resolve() != self._scene.absolute_path:
                        check_scene(SceneFile(other))
        except (Exception, SystemExit) as error:
            self._watched_for_a_fix |= watched.stamps.keys() - watched_before
            self._refuse(error)
            return
        self.player.Dispose()
        self._overlay.clear_errors()
        self._untaken, self._watched_for_a_fix = [], set()
        if self._tuning:
            self._tuning.forget_run()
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
