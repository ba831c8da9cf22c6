"""Objects that are kept in files of their own."""

from pathlib import Path

from engine.loading.paths import locate
from engine.loading.plans import Scope
from engine.objects.game_object import GameObject
from engine.objects.unity_object import PrefabTemplate


class Prefab(PrefabTemplate):
    """A YAML file of one object, for Instantiate. It is read once, with its assets, and is no part of the scene."""

    def __init__(self, template: GameObject) -> None:
        """Internal: a Prefab field or Prefab.Load makes one."""
        self.template_object = template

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
        return self.template_object.name

    def __repr__(self) -> str:
        return f"Prefab({self.name!r})"
