"""A scene that plays with no window."""

from engine.app.player import Player, Settings
from engine.base.idioms import Disposable
from engine.loading.scene_file import SceneFile


class Session(Disposable):
    has_advanced = True
    """Whether the last step played a frame, as it does unless the scene is paused."""

    def __init__(self, scene: SceneFile, settings: Settings) -> None:
        self.settings = settings
        self.player = Player(scene, settings)

    def is_over(self) -> bool:
        return self.player.finished

    def step(self) -> None:
        self.player.step()

    def Dispose(self) -> None:
        self.player.Dispose()
