"""Reads the YAML values that need nothing else from the scene: numbers, vectors, colours, paths and choices."""

import math
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

from engine.errors import suggest
from engine.loading.document import Node
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.fields import Range
from engine.watched import note_file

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
    note_file(path)  # So that live editing tries again once it is there.
    missing = next(part for part in (path, *path.parents) if part.parent.exists())
    neighbours = sorted(each.name for each in missing.parent.glob(f"[!.]*{missing.suffix}"))
    advice = suggest(missing.name, neighbours) if neighbours else "Paths are relative to the file they stand in."
    raise node.error(f"{node.quoted()} was not found in {node.file.parent.resolve()}. {advice}")


def read_choice(choices: dict[str, Any], what: str, node: Node) -> Any:
    text = node.text(what)
    for name in (text, *(name for name in choices if name.lower() == text.lower())):
        if name in choices:
            return choices[name]
    raise node.mismatch(what, suggest(text, choices))


def read_enum(kind: type[Enum], node: Node) -> Any:
    return read_choice(dict(kind.__members__), f"a {kind.__name__}", node)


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
