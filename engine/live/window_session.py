"""A scene that plays in a window, with nothing that is for its developer."""

from collections.abc import Callable

from engine.app.player import Settings
from engine.app.session import Session
from engine.audio.sound import Sound
from engine.live.frame_cap import FrameCap
from engine.live.window import Window
from engine.loading.scene_file import SceneFile


class WindowSession(Session):
    def __init__(
        self,
        scene: SceneFile,
        settings: Settings,
        *,
        full_screen: bool = False,
        alert: Callable[[str], None] | None = None,
    ) -> None:
        """`alert` is told of the first exception in a script. The game goes on, as it does in Unity."""
        size, is_fixed = settings.size or scene.size, settings.recorded or scene.fixed_size
        is_full = full_screen or scene.full_screen
        self._window = Window(scene.title, size, is_full, is_fixed, scene.high_dpi, scene.icon())
        super().__init__(scene, settings)
        self._cap, self._alert = FrameCap(settings.fps), alert

    def is_over(self) -> bool:
        return super().is_over() or self._window.was_closed()

    def step(self) -> None:
        self._play(self._cap.wait())
        self._window.show(self.player.screen)
        if self._alert and (messages := self.player.frames.failures.messages):
            self._alert(messages[0])
            self._alert = None

    def _play(self, elapsed: float | None) -> None:
        self.player.resize(*self._window.picture_size)
        Sound.current().is_audible = True
        self.player.step(None if self.settings.recorded else elapsed)
