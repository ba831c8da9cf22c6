"""Going from one scene to another while the run goes on."""

import gc
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.base.errors import UserError, suggest
from engine.base.idioms import NamedEnum
from engine.base.stock import stock_scenes
from engine.loading.paths import locate
from engine.loading.scene_file import SceneFile
from engine.objects.world import World, current_world, spare_world


class LoadSceneMode(NamedEnum):
    """Whether a scene replaces the objects that are there, or joins them."""

    Single = 0
    Additive = 1


@dataclass(frozen=True)
class Scene:
    """What SceneManager.GetActiveScene returns."""

    name: str
    """The file's name, without `.yaml`."""
    path: str


class SceneManager:
    """Loads other scenes. The window, the clock and the objects given to DontDestroyOnLoad stay."""

    @staticmethod
    def LoadScene(sceneName: str | Path, mode: LoadSceneMode = LoadSceneMode.Single) -> None:
        """Loads it as the next frame begins. If that fails, the error is reported and no object is lost.

        It takes a path from the active scene's folder, with or without `.yaml`, or a stock scene's name.
        """
        if not isinstance(sceneName, str | Path):
            raise TypeError(f"LoadScene takes a scene's path or name, not {sceneName!r}.")
        if not isinstance(mode, LoadSceneMode):
            raise TypeError(f"LoadScene's mode is LoadSceneMode.Single or LoadSceneMode.Additive, not {mode!r}.")
        world = current_world()
        if mode is LoadSceneMode.Single:  # It would replace them at once.
            world.requested_scenes.clear()
        folder = _active_scene(world).absolute_path.parent
        world.requested_scenes.append(partial(_load, world, str(sceneName), folder, mode))

    @staticmethod
    def GetActiveScene() -> Scene:
        """The scene that was last loaded singly, as its `name` and absolute `path`."""
        scene = _active_scene(current_world())
        return Scene(scene.absolute_path.stem, str(scene.absolute_path))


def load_requested_scene(world: World) -> None:
    requests, world.requested_scenes = world.requested_scenes, []
    for load in requests:
        try:
            load()
        except UserError as error:
            world.failures.report_mistake(error)


def _active_scene(world: World) -> SceneFile:
    if world.active_scene is None:
        raise RuntimeError("SceneManager needs a running scene.")
    return world.active_scene


def _load(world: World, name: str, folder: Path, mode: LoadSceneMode) -> None:
    first = world.first_scene
    assert first
    path = _find(name, [folder, first.absolute_path.parent])
    scene = SceneFile(path, first.overrides if path.resolve() == first.absolute_path else ())
    with spare_world() as loaded:
        scene.build()
    if mode is LoadSceneMode.Single:
        world.unload()
        _active_scene(world).assets = []
        world.active_scene = scene
        gc.collect()  # Frees the old scene's webcam before the new one opens it, and its GPU memory.
    world.adopt(loaded)


def _find(name: str, folders: list[Path]) -> Path:
    stock = stock_scenes()
    for path in (locate(folder, f"{name}{suffix}") for folder in folders for suffix in ("", ".yaml", ".yml")):
        if os.path.isfile(path):  # noqa: PTH113 (Path's raises for a name that is too long)
            return path
    if name in stock:
        return stock[name]
    known = [*(path.stem for path in folders[0].glob("*.y*ml")), *stock]
    raise UserError(f"SceneManager.LoadScene: there is no scene {name!r} in {folders[0]}. {suggest(name, known)}")
