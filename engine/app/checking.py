"""Finds the mistakes in a scene that show before it runs."""

from engine.base.idioms import Compilable
from engine.gui.fonts import read_font
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import build_apart
from engine.rendering.flat import TextMesh


def check_scene(scene: SceneFile) -> None:
    """Imports its scripts, loads its assets and compiles its shaders. No callback runs, and a playing scene goes on."""
    scene.icon()
    world = build_apart(scene)
    for font in {text.font for owner in world.objects() for text in owner.GetComponents(TextMesh) if text.font}:
        read_font(font)
    for asset in scene.assets:
        if isinstance(asset, Compilable):
            asset.compile_now()
