"""Going from one scene to another while the run goes on."""

import gc
import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from engine.base.errors import UserError, suggest
from engine.base.idioms import NamedEnum
from engine.base.stock import stock_scenes
from engine.frame import run_state
from engine.frame.clock import Clock
from engine.frame.player_prefs import saving_nothing
from engine.frame.project import Project
from engine.frame.run_state import FrameLoop
from engine.frame.subsystem import Phase, PhaseSteps, Subsystem
from engine.loading.assets import Assets
from engine.loading.paths import locate
from engine.loading.scene_file import SceneFile
from engine.objects.world import World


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
        Scenes.current().request(str(sceneName), mode)

    @staticmethod
    def GetActiveScene() -> Scene:
        """The scene that was last loaded singly, as its `name` and absolute `path`."""
        scene = Scenes.current().active_scene()
        return Scene(scene.absolute_path.stem, str(scene.absolute_path))


class Scenes(Subsystem):
    """Which scenes are loaded, and which have been asked for."""

    def __init__(self) -> None:
        self.active: SceneFile | None = None
        self.loaded: list[SceneFile] = []
        """The active one, and others that had living objects when the last one came."""
        self._first: SceneFile | None = None
        self._requests: list[tuple[str, Path, LoadSceneMode]] = []

    def steps(self) -> PhaseSteps:
        return {Phase.LOAD_SCENES: self._load_requested}

    def build_first(self, scene: SceneFile) -> None:
        self._first = self.active = scene
        project = Project.current()
        project.identity = project.identity or scene.project
        scene.build()
        self.loaded = [scene]

    def active_scene(self) -> SceneFile:
        if self.active is None:
            raise RuntimeError("SceneManager needs a running scene.")
        return self.active

    def request(self, name: str, mode: LoadSceneMode) -> None:
        if mode is LoadSceneMode.Single:  # It would replace them at once.
            self._requests.clear()
        self._requests.append((name, self.active_scene().absolute_path.parent, mode))

    def _load_requested(self) -> None:
        requests, self._requests = self._requests, []
        for request in requests:
            try:
                self._load(*request)
            except UserError as error:
                run_state.running_frames().failures.report_mistake(error)

    def _load(self, name: str, folder: Path, mode: LoadSceneMode) -> None:
        first, world = self._first, World.current()
        assert first
        path = find_scene(name, [folder, first.absolute_path.parent])
        scene = SceneFile(path, first.overrides if path.resolve() == first.absolute_path else ())
        loaded = build_apart(scene)
        if mode is LoadSceneMode.Single:
            world.unload()
            self.active_scene().assets = Assets()
            self.active = scene
            Clock.current().begin_level()
            gc.collect()  # Frees the old scene's webcam before the new one opens it, and its GPU memory.
        self.loaded = [*(each for each in self.loaded if each is self.active or each.made.has_survivors), scene]
        world.adopt(loaded)


def build_apart(scene: SceneFile) -> World:
    """In a world of its own, where no callback runs. A scene that is playing goes on untouched."""
    playing = run_state.current().frame_loop
    frames, prefs = playing or FrameLoop(), nullcontext() if playing else saving_nothing(scene.project)
    exit_code = frames.exit_code
    try:
        with prefs, World.set_aside() as world, Scenes.set_aside() as scenes:
            scenes.build_first(scene)
    finally:
        frames.exit_code = exit_code  # A script may ask to quit as it is made.
    return world


def find_scene(name: str, folders: list[Path]) -> Path:
    stock = stock_scenes()
    for path in (locate(folder, f"{name}{suffix}") for folder in folders for suffix in ("", ".yaml", ".yml")):
        if os.path.isfile(path):  # noqa: PTH113 (Path's raises for a name that is too long)
            return path
    if name in stock:
        return stock[name]
    known = [*(path.stem for path in folders[0].glob("*.y*ml")), *stock]
    raise UserError(f"SceneManager.LoadScene: there is no scene {name!r} in {folders[0]}. {suggest(name, known)}")
