"""A built game in its window, with none of a developer's tools."""

from collections.abc import Callable

from engine.app.player import Settings
from engine.app.session import Session
from engine.audio.sound import Sound
from engine.live.frame_cap import FrameCap
from engine.live.window import Window
from engine.loading.scene_file import SceneFile


class GameSession(Session):
    def __init__(self, scene: SceneFile, settings: Settings, alert: Callable[[str], None]) -> None:
        """`alert` is told of the first exception in a script. The game goes on, as it does in Unity."""
        self._window = Window.for_scene(scene, settings)
        super().__init__(scene, settings)
        self._cap = FrameCap(settings.fps)
        self._alert, self._has_alerted = alert, False

    def is_over(self) -> bool:
        return super().is_over() or self._window.was_closed()

    def step(self) -> None:
        self.player.resize(*self._window.picture_size)
        Sound.current().is_audible = True
        self.player.step(self._cap.wait())
        self._window.show(self.player.screen)
        if (messages := self.player.frames.failures.messages) and not self._has_alerted:
            self._has_alerted = True
            self._alert(messages[0])
