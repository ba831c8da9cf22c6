"""Finds the class that a scene names. Files are parsed, and only the one that defines it is run."""

import ast
import re
from functools import cached_property
from pathlib import Path

from engine.errors import suggest
from engine.failures import describe
from engine.loading.document import Node
from engine.loading.importing import import_script
from engine.objects.component import Component
from engine.rendering.components import Atmosphere, Camera, Light, MeshRenderer
from engine.stock import STOCK_BEHAVIOURS

BUILT_IN: dict[str, type[Component]] = {kind.__name__: kind for kind in (Atmosphere, Camera, Light, MeshRenderer)}


class Place:
    """One script, or one folder of them."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def classes(self) -> dict[str, list[tuple[Path, bool]]]:
        """By class name: each file that defines one, and whether it has a base class there."""
        classes: dict[str, list[tuple[Path, bool]]] = {}
        for file in [self._path] if self._path.is_file() else sorted(self._path.glob("*.py")):
            if file.is_file() and "." not in file.stem:  # Python could not import spin.old.py either.
                for name, has_base in _classes_in(file).items():
                    classes.setdefault(name, []).append((file, has_base))
        return classes

    def files_defining(self, name: str, *, with_base: bool) -> list[Path]:
        return [file for file, has_base in self.classes.get(name, []) if has_base == with_base]


class Classes:
    def __init__(self, scene_folder: Path, scripts: list[Path]) -> None:
        folder = scene_folder.resolve()
        paths = (*scripts, folder, folder / "behaviours", folder.parent / "behaviours", STOCK_BEHAVIOURS)
        self._places = [Place(path) for path in dict.fromkeys(path.resolve() for path in paths)]

    def find(self, node: Node) -> type[Component]:
        name = node.text("a component's name")
        for place in self._places:
            match place.files_defining(name, with_base=True):
                case [file]:
                    return _load(file, name, node)
                case [first, second, *_]:
                    raise node.error(f"both {first} and {second} define {name!r}. Rename one, or list it in `scripts`.")
        if name in BUILT_IN:
            return BUILT_IN[name]
        if name == "Transform":
            raise node.error("'Transform' is not listed. Give the object itself `position`, `rotation` and `scale`.")
        for place in self._places:
            for file in place.files_defining(name, with_base=False):
                raise _not_a_behaviour(file, name, node)
        known = [*BUILT_IN, *(name for place in self._places for name in place.classes)]
        raise node.error(f"there is no component {name!r}. {suggest(name, known)}")


def _classes_in(file: Path) -> dict[str, bool]:
    source = file.read_bytes()
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        # Importing the file will show the mistake, but only if the scene needs it.
        return dict.fromkeys(re.findall(r"^class\s+(\w+)", source.decode("utf-8-sig", "replace"), re.MULTILINE), True)
    return {statement.name: bool(statement.bases) for statement in statements if isinstance(statement, ast.ClassDef)}


def _load(file: Path, name: str, node: Node) -> type[Component]:
    try:
        kind = getattr(import_script(file), name)
    except Exception as error:
        raise node.error(f"{name!r} could not be loaded.\n{describe(error, file.name)}") from None
    if not (isinstance(kind, type) and issubclass(kind, Component)):
        raise _not_a_behaviour(file, name, node)
    return kind


def _not_a_behaviour(file: Path, name: str, node: Node) -> Exception:
    return node.error(f"{name!r} in {file} is not a behaviour. Write `class {name}(MonoBehaviour):`.")
