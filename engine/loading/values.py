"""Reads a YAML node as the type that a field's annotation names."""

import math
from collections.abc import Callable
from enum import Enum
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from engine.errors import UserError, suggest
from engine.failures import describe
from engine.loading.document import Node
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.component import Component
from engine.objects.fields import Range
from engine.objects.game_object import GameObject

Reader = Callable[[Node], Any]
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
A_COLOUR = 'a colour such as "#ff8800", "orange" or [1, 0.5, 0]'


def read_float(node: Node) -> float:
    text = node.text("a number")
    try:
        number = float(text.lower().replace(".inf", "inf"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise node.mismatch("a number", "Write decimals with a point, and no separators." if "," in text else "")
    return number


def read_int(node: Node) -> int:
    text = node.text("a whole number")
    try:
        return int(text, 16 if text.lower().startswith("0x") else 10)
    except ValueError:
        if (number := read_float(node)).is_integer():
            return int(number)
    raise node.mismatch("a whole number")


def read_bool(node: Node) -> bool:
    if (text := node.text("true or false").lower()) not in TRUTH:
        raise node.mismatch("true or false")
    return TRUTH[text]


def read_parts(node: Node, names: tuple[str, ...], what: str, example: str) -> dict[str, float]:
    """Numbers, either listed in order or given by name."""
    if node.is_mapping:
        parts = list(node.keys_among(names, what).items())
    else:
        parts = list(zip((*names, "one too many"), node.items() if node.is_list else [], strict=False))
    if len(parts) != len(names):
        raise node.mismatch(example)
    return {name: read_float(part) for name, part in parts}


def read_vector(node: Node) -> Vector3:
    return Vector3(**read_parts(node, ("x", "y", "z"), "a vector", "three numbers such as [0, 1.5, -2]"))


def read_vector2(node: Node) -> Vector2:
    return Vector2(**read_parts(node, ("x", "y"), "a vector", "two numbers such as [0, 1.5]"))


def read_rect(node: Node) -> Rect:
    return Rect(**read_parts(node, ("x", "y", "width", "height"), "a rectangle", "four numbers: [x, y, width, height]"))


def read_rotation(node: Node) -> Quaternion:
    angles = read_vector(node)
    if not all(map(math.isfinite, angles)):
        raise node.mismatch("three angles in degrees")
    return Quaternion.Euler(angles)


def read_color(node: Node) -> Color:
    from PIL import ImageColor

    if node.is_list:
        channels = [read_float(item) for item in node.items()]
        if len(channels) not in (3, 4) or not all(0 <= channel <= 1 for channel in channels):
            raise node.mismatch("three or four numbers from 0 to 1", 'For 0 to 255, write "rgb(255, 128, 0)".')
        return Color(*channels)
    try:
        return Color(*(channel / 255 for channel in ImageColor.getrgb(node.text(A_COLOUR))))
    except ValueError:
        raise node.mismatch(A_COLOUR) from None


def read_path(node: Node) -> Path:
    if not (text := node.text("a path")):
        raise node.mismatch("a path")
    return node.file.parent / Path(text.replace("\\", "/")).expanduser()


def read_existing_path(node: Node) -> Path:
    if (path := read_path(node)).exists():
        return path
    missing = next(part for part in (path, *path.parents) if part.parent.exists())
    neighbours = sorted(each.name for each in missing.parent.glob(f"[!.]*{missing.suffix}"))
    advice = suggest(missing.name, neighbours) if neighbours else "Paths are relative to the scene file."
    raise node.error(f"{node.quoted()} was not found in {node.file.parent.resolve()}. {advice}")


def read_choice(choices: dict[str, Any], what: str, node: Node) -> Any:
    text = node.text(what)
    for name in (text, *(name for name in choices if name.lower() == text.lower())):
        if name in choices:
            return choices[name]
    raise node.mismatch(what, suggest(text, choices))


def read_in_range(read: Reader, limits: Range, node: Node) -> Any:
    if not limits.low <= (number := read(node)) <= limits.high:
        raise node.mismatch(f"a number {limits}")
    return number


def read_tuple(readers: list[Reader], node: Node) -> tuple[Any, ...]:
    if len(items := node.items()) != len(readers):
        raise node.mismatch(f"a list of {len(readers)}")
    return tuple(read(item) for read, item in zip(readers, items, strict=True))


PLAIN_READERS: dict[object, Reader] = {
    bool: read_bool,
    int: read_int,
    float: read_float,
    str: Node.text,
    Path: read_path,
    Vector2: read_vector2,
    Vector3: read_vector,
    Rect: read_rect,
    Quaternion: read_rotation,
    Color: read_color,
}


class Values:
    """The readers for one scene, which also know its objects and the assets that it has loaded."""

    def __init__(self, objects: list[GameObject]) -> None:
        self._objects_by_name: dict[str, list[GameObject]] = {}
        for each in objects:
            self._objects_by_name.setdefault(each.name, []).append(each)
        self._assets: dict[tuple[type, Path], object] = {}

    def reader(self, hint: Any) -> Reader | None:
        """None for a type that a scene file cannot give, such as a Worker."""
        if get_origin(hint):
            return self._compound_reader(get_origin(hint), get_args(hint))
        if not isinstance(hint, type):
            return None
        if issubclass(hint, Enum):
            return partial(read_choice, dict(hint.__members__), f"a {hint.__name__}")
        if hint is GameObject:
            return self._read_object
        if issubclass(hint, Component):
            return partial(self._read_component, hint)
        if callable(getattr(hint, "Load", None)):
            return partial(self._read_asset, hint)
        return PLAIN_READERS.get(hint)

    def _compound_reader(self, origin: object, arguments: tuple[Any, ...]) -> Reader | None:
        if origin is Literal:
            return partial(read_choice, {str(choice): choice for choice in arguments}, "one of the field's choices")
        readers = [read for argument in arguments if (read := self.reader(argument))]
        if not readers:
            return None
        first = readers[0]
        if origin is Annotated:
            limits = next((extra for extra in arguments if isinstance(extra, Range)), None)
            return partial(read_in_range, first, limits) if limits else first
        if origin in (Union, UnionType):
            return lambda node: None if node.is_empty and NoneType in arguments else _read_any(readers, node)
        if origin is list:
            return lambda node: [first(item) for item in node.items()]
        if origin is tuple and arguments[-1] is ...:
            return lambda node: tuple(first(item) for item in node.items())
        if len(readers) != len(arguments):
            return None
        if origin is dict:
            return lambda node: {first(key): readers[1](value) for key, value in node.entries().values()}
        return partial(read_tuple, readers) if origin is tuple else None

    def _read_object(self, node: Node) -> GameObject:
        path = node.text("an object's name")
        named = self._objects_by_name.get(path) or self._objects_by_name.get(path.rpartition("/")[2], [])
        found = [each for each in named if each._is_at(path)]
        if not found:
            raise node.error(f"the scene has no object {path!r}. {suggest(path, self._objects_by_name)}")
        if len(found) > 1:
            raise node.error(f"{len(found)} objects are called {path!r}. Rename one, or write 'Parent/{path}'.")
        return found[0]

    def _read_component(self, kind: type[Component], node: Node) -> Component:
        if (component := self._read_object(node).GetComponent(kind)) is None:
            raise node.error(f"{node.quoted()} has no {kind.__name__}. Add one to it, or name another object.")
        return component

    def _read_asset(self, kind: Any, node: Node) -> object:
        path = read_existing_path(node).resolve()
        if (kind, path) not in self._assets:
            try:
                self._assets[kind, path] = kind.Load(path)
            except UserError as error:
                raise node.error(str(error)) from None
            except Exception as error:  # An asset class of the user's own.
                details = describe(error, f"{kind.__name__}.Load")
                raise node.error(f"{node.quoted()} could not be loaded.\n{details}") from None
        return self._assets[kind, path]


def _read_any(readers: list[Reader], node: Node) -> Any:
    """The first of a union's types that fits."""
    first, *others = readers
    try:
        return first(node)
    except UserError:
        if not others:
            raise
    return _read_any(others, node)
