"""Objects that are kept in files of their own."""

from pathlib import Path

from engine.loading.paths import locate
from engine.loading.plans import Scope
from engine.objects.game_object import GameObject


class Prefab:
    """A YAML file of one object, for Instantiate. It is read once, with its assets, and is no part of the scene."""

    _template: GameObject

    def __init__(self, name: str) -> None:
        """Internal: a Prefab field or Prefab.Load makes one."""
        self._name = name

    @staticmethod
    def Load(path: str | Path) -> "Prefab":
        """Reads the file anew. A relative path starts from the working folder."""
        from engine.loading.builder import Builder  # It makes prefabs for fields, so it imports this module.
        from engine.loading.scene_manager import Scenes

        scene = Scenes.current().active
        return Builder(Scope(scene.classes()) if scene else None).prefab(locate(Path(), str(path)))

    @property
    def name(self) -> str:
        """Its object's name."""
        return self._name

    def __repr__(self) -> str:
        return f"Prefab({self._name!r})"
