"""The scene format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine import run_state
from engine.loading.builder import Builder
from engine.loading.classes import Classes
from engine.loading.document import Node, SceneError, read_document, refusing_endless_nesting
from engine.loading.overrides import apply_override
from engine.loading.parsing import ParseError, parse
from engine.loading.plain_values import read_in_range, read_int
from engine.loading.plans import Scope, check_version, items_of, read_scripts
from engine.loading.scene_tests import SceneTest, read_tests
from engine.objects.fields import Range
from engine.objects.world import current_world

DEFAULT_WINDOW = {"width": 640, "height": 360}
WINDOW_SIDE = Range(1, 16384)
SCENE_KEYS = ("version", "window", "scripts", "objects", "tests")


class Override(str):
    """As written for `--set`, but its paths start from `folder`."""

    folder: Path


class SceneFile:
    """Reading one runs no script, so that the window can open before any of them touches the GPU."""

    def __init__(self, path: Path, overrides: Sequence[str] = (), *, text: str | None = None) -> None:
        """Each override is written as for `--set`, and is checked by `build`. `text` stands for the file's contents."""
        self.path, self.overrides = path, tuple(overrides)
        self.absolute_path = path.resolve()
        self.assets: list[object] = []
        """What the last build loaded, for its prefabs too."""
        with refusing_endless_nesting(path):
            root = read_document(path) if text is None else _read_text(text, path)
            check_version(root, "a scene, which begins with `objects:`")
            self._keys = root.keys_among(SCENE_KEYS, "a scene")
            sides = self._keys["window"].keys_among(DEFAULT_WINDOW, "`window`") if "window" in self._keys else {}
        window = DEFAULT_WINDOW | {key: read_in_range(read_int, WINDOW_SIDE, side) for key, side in sides.items()}
        self.size: tuple[int, int] = window["width"], window["height"]

    def classes(self) -> Classes:
        return Classes(self.absolute_path.parent, read_scripts(self._keys))

    def tests(self) -> list[SceneTest]:
        with refusing_endless_nesting(self.path):
            return read_tests(self._keys.get("tests"))

    def build(self) -> None:
        """Adds the scene's objects to the current world, with their fields filled in. No callback runs."""
        if run_state.current().frame_loop is None:  # It is being checked, not played.
            self.tests()
        world = current_world()
        world.first_scene, world.active_scene = world.first_scene or self, world.active_scene or self
        scope = Scope(self.classes())
        builder = Builder(scope)
        with refusing_endless_nesting(self.path):
            roots = [builder.planner.object(node, scope) for node in items_of(self._keys, "objects")]
            scope.learn_names(roots)
            for override in self.overrides:
                apply_override(override, scope)
                if isinstance(override, Override):
                    _start_paths_from(override.folder, scope)
            builder.build(roots)
        self.assets = builder.assets.all()


def _read_text(text: str, path: Path) -> Node:
    try:
        root = parse(text)
    except ParseError as error:
        raise SceneError(f"{path}:{error.line}: {error.problem}.\n{error.snippet or ''}".rstrip()) from None
    if root is None:
        raise SceneError(f"{path}: the scene is empty. Begin with `objects:`.")
    return Node(path, root)


def _start_paths_from(folder: Path, scope: Scope) -> None:
    for plan in (plan for plans in scope.objects.like("").values() for plan in plans):
        for setting in (setting for component in plan.components for setting in component.fields.values()):
            if setting.value.label:
                setting.value = replace(setting.value, file=folder / setting.value.file.name)
