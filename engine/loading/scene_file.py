"""The scene format."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import UserError
from engine.base.pictures import Pixels, read_picture
from engine.base.ranges import Range
from engine.base.spelling import composed
from engine.base.watched import note_file
from engine.loading.assets import Assets
from engine.loading.builder import Builder, Made
from engine.loading.classes import Classes
from engine.loading.document import Node, read_document, refusing_endless_nesting
from engine.loading.overrides import apply_override
from engine.loading.paths import read_existing_path
from engine.loading.plain_values import read_bool, read_in_range, read_int
from engine.loading.plans import ObjectPlan, Planner, Scope, check_version, items_of, read_scripts

if TYPE_CHECKING:
    from engine.loading.scene_tests import SceneTest

DEFAULT_WINDOW = {"width": 640, "height": 360}
WINDOW_SWITCHES = {
    "fixedSize": "The picture keeps its size, and a resized window scales it.",
    "highDpi": "On a high-DPI display the picture has the window's real pixels, not one for each point.",
    "fullscreen": "The window starts in full screen.",
}
WINDOW_TEXTS = {
    "title": "The window's title. By default it is the scene's name.",
    "icon": "A picture that stands for the window, and for a built game.",
}
WINDOW_SIDE = Range(1, 16384)
PROJECT_NAME = r"[^\s./\\]+(\.[^\s./\\]+)+"
"""It has a maker's part, since any two games may be called `snake`."""
SCENE_KEYS = ("version", "project", "window", "scripts", "include", "objects", "tests")


class SceneFile:
    """Reading one runs no script, so that the window can open before any of them touches the GPU."""

    def __init__(self, path: Path, overrides: Sequence[str] = (), *, text: str | None = None) -> None:
        """Each override is written as for `--set`, and is checked by `build`. `text` stands for the file's contents."""
        self.path, self.overrides = path, tuple(overrides)
        self.absolute_path = path.resolve()
        self.assets = Assets()
        """What the last build loaded, for its prefabs too."""
        self.made = Made([], {})
        with refusing_endless_nesting(path):
            self.root = root = read_document(path, text=text)
            check_version(root, "a scene, which begins with `objects:`")
            self._keys = root.keys_among(SCENE_KEYS, "a scene")
            known = (*DEFAULT_WINDOW, *WINDOW_SWITCHES, *WINDOW_TEXTS)
            window = self._keys["window"].keys_among(known, "`window`") if "window" in self._keys else {}
        width, height = (
            read_in_range(read_int, WINDOW_SIDE, window[side]) if side in window else default
            for side, default in DEFAULT_WINDOW.items()
        )
        self.size: tuple[int, int] = width, height
        self.fixed_size, self.high_dpi, self.full_screen = (
            key in window and read_bool(window[key]) for key in WINDOW_SWITCHES
        )
        title, self._icon = (
            window[key] if key in window and not window[key].is_empty else None for key in WINDOW_TEXTS
        )
        self.title = " ".join(title.text().replace("\0", " ").split()) if title else path.stem
        self.project = _read_project(self._keys.get("project")) or self.absolute_path.parent
        """Whose PlayerPrefs it uses: the name that it states, or else its folder."""

    def classes(self) -> Classes:
        return Classes(self.absolute_path.parent, read_scripts(self._keys))

    def icon(self) -> Pixels | None:
        if not self._icon:
            return None
        note_file(path := read_existing_path(self._icon))
        try:
            return read_picture(path)
        except UserError as error:
            raise self._icon.error(str(error)) from None

    def included(self) -> list[Node]:
        """What a build takes along, though no field names it."""
        return [node for node in items_of(self._keys, "include") if not node.is_blank]

    def tests(self) -> "list[SceneTest]":
        from engine.loading.scene_tests import read_tests

        with refusing_endless_nesting(self.path):
            return read_tests(self._keys.get("tests"))

    def plan(self, scope: Scope, planner: Planner) -> list[ObjectPlan]:
        """The objects at its top. No script runs."""
        with refusing_endless_nesting(self.path):
            roots = planner.objects(items_of(self._keys, "objects"), scope)
            scope.learn_names(roots)
            for override in self.overrides:
                apply_override(override, scope)
        return roots

    def build(self) -> None:
        """Adds the scene's objects to the current world, with their fields filled in. No callback runs."""
        scope = Scope(self.classes())
        builder = Builder(scope)
        with refusing_endless_nesting(self.path):
            self.made = builder.build(self.plan(scope, builder.planner))
        self.assets = builder.assets


def _read_project(node: Node | None) -> str | None:
    if node is None or node.is_blank:
        return None
    expected = "a maker's name and a game's, joined by a dot, such as ada-lovelace.reversi"
    if not re.fullmatch(PROJECT_NAME, name := composed(node.text(expected))):
        raise node.mismatch(expected)
    return name
