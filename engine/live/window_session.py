"""A scene that plays in a window, with nothing that is for its developer."""

from engine.app.player import Settings
from engine.app.session import Session
from engine.audio.sound import Sound
from engine.live.frame_cap import FrameCap
from engine.live.window import Window
from engine.loading.scene_file import SceneFile


class WindowSession(Session):
    def __init__(self, scene: SceneFile, settings: Settings, *, full_screen: bool) -> None:
        size = settings.size or scene.size
        self._window = Window(scene.path.stem, size, full_screen, settings.recorded or scene.fixed_size, scene.high_dpi)
        super().__init__(scene, settings)
        self._cap = FrameCap(settings.fps)

    def is_over(self) -> bool:
        return super().is_over() or self._window.was_closed()

    def step(self) -> None:
        self._play(self._cap.wait())
        self._window.show(self.player.screen)

    def _play(self, elapsed: float | None) -> None:
        self.player.resize(*self._window.picture_size)
        Sound.current().is_audible = True
        self.player.step(None if self.settings.recorded else elapsed)
