"""Finds the mistakes in a scene that show before it runs."""

from engine.loading.scene_file import SceneFile
from engine.objects.world import spare_world


def check_scene(scene: SceneFile) -> None:
    """Imports its scripts, loads its assets and compiles its shaders. No callback runs, and a playing scene goes on."""
    with spare_world():
        scene.build()
    for asset in scene.assets:
        if compile_now := getattr(asset, "_compile", None):
            compile_now()
