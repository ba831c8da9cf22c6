"""Reads the YAML values that need nothing else from the scene: numbers, vectors, colours and choices."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from decimal import Decimal
from enum import Enum, Flag
from functools import partial, reduce
from itertools import pairwise
from operator import or_
from pathlib import Path
from typing import Any

from engine.base.errors import suggest
from engine.base.ranges import Range
from engine.base.spelling import as_identifier
from engine.base.switches import TRUTH
from engine.loading import limits
from engine.loading.document import DECIMAL_ADVICE, Node, SceneError
from engine.loading.paths import read_script_path
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.layers import LayerMask, as_layer

Reader = Callable[[Node], Any]
A_COLOUR = 'a colour such as "#ff8800", "orange" or [1, 0.5, 0]'


def read_float(node: Node) -> float:
    text = _digits(node, "a number")
    try:
        number = float(text.replace(".inf", "inf"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise node.mismatch("a number", "Write decimals with a point, and no separators." if "," in text else "")
    if math.isinf(number) and "inf" not in text:
        raise node.mismatch("a number of at most 1e308", "For infinity, write .inf.")
    return number


def read_int(node: Node) -> int:
    text = _digits(node, "a whole number")
    try:
        return int(text, 16 if text.startswith("0x") else 10)
    except ValueError:
        if (number := read_float(node)).is_integer():
            return int(Decimal(repr(number)))  # int(1e30) does not end in zeros.
    raise node.mismatch("a whole number")


def _digits(node: Node, expected: str) -> str:
    if len(text := node.text(expected)) > limits.NUMBER_LENGTH:
        raise node.mismatch(f"{expected} of at most {limits.NUMBER_LENGTH} characters")
    return text.lower().replace("\N{MINUS SIGN}", "-")


@contextmanager
def minding_decimal_commas(node: Node) -> Iterator[None]:
    """To YAML, [0,5, 1] is three numbers. That explains a refusal, and where it fits it deserves a warning."""
    pairs = list(pairwise(node.items())) if node.is_list and re.search(r"\d,\d", node.source) else []
    tight = [(a, b) for a, b in pairs if a.raw.end_mark.index + 1 == b.raw.start_mark.index]
    halves = (f"{a.source},{b.source}" for a, b in tight)
    suspect = next((found[0] for each in halves if (found := re.match(r"[-+]?\d{1,20},\d{1,20}(?![.\d])", each))), None)
    note = f"YAML reads {suspect} as two numbers. {DECIMAL_ADVICE}"
    try:
        yield
    except SceneError as error:
        raise (SceneError(f"{error} {note}") if suspect else error) from None
    if suspect and len(tight) < len(pairs) and not node.label and not {a for a, _ in tight} & {b for _, b in tight}:
        node.warn(f"{note} If they are two, put a space after the comma.")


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
    with minding_decimal_commas(node):
        if len(parts) != len(names):
            raise node.mismatch(example)
        return {name: read_float(part) for name, part in parts}


def read_vector(node: Node) -> Vector3:
    return Vector3(**read_parts(node, ("x", "y", "z"), "a vector", "three numbers such as [0, 1.5, -2]"))


def read_vector2(node: Node) -> Vector2:
    return Vector2(**read_parts(node, ("x", "y"), "a vector", "two numbers such as [0, 1.5]"))


def read_rect(node: Node) -> Rect:
    return Rect(**read_parts(node, ("x", "y", "width", "height"), "a rectangle", "four numbers: [x, y, width, height]"))


def read_coordinates(node: Node, what: str = "three numbers") -> Vector3:
    """For an object's place, where an infinity would make every position below it NaN."""
    if max(map(abs, vector := read_vector(node))) > limits.COORDINATE:
        raise node.mismatch(f"{what}, none beyond {limits.COORDINATE}")
    return vector


def read_rotation(node: Node) -> Quaternion:
    return Quaternion.Euler(read_coordinates(node, "three angles in degrees"))


def read_color(node: Node) -> Color:
    from PIL import ImageColor

    if node.is_list:
        with minding_decimal_commas(node):
            channels = [read_float(item) for item in node.items()]
            if len(channels) not in (3, 4) or not all(0 <= channel <= 1 for channel in channels):
                raise node.mismatch("three or four numbers from 0 to 1", 'For 0 to 255, write "rgb(255, 128, 0)".')
        return Color(*channels)
    try:
        return Color(*(channel / 255 for channel in ImageColor.getrgb(node.text(A_COLOUR))))
    except ValueError:
        raise node.mismatch(A_COLOUR) from None


def read_choice(choices: dict[str, Any], what: str, node: Node) -> Any:
    text = node.text(what)
    for name in (text, *(name for name in choices if as_identifier(name).lower() == as_identifier(text).lower())):
        if name in choices:
            return choices[name]
    raise node.mismatch(what, suggest(text, choices))


def read_enum(kind: type[Enum], node: Node) -> Any:
    return read_choice(dict(kind.__members__), f"a {kind.__name__}", node)


def read_flags(kind: type[Flag], node: Node) -> Any:
    choices = {name.rstrip("_"): member for name, member in kind.__members__.items()}
    return reduce(or_, (read_choice(choices, f"a {kind.__name__}", each) for each in one_or_more(node)), kind(0))


def read_layer(node: Node) -> int:
    text = node.text("a layer's name or number")
    try:
        return as_layer(read_int(node) if re.fullmatch(r"[-+\N{MINUS SIGN}]?[\d.]+", text) else text)
    except ValueError as error:
        raise node.error(str(error)) from None


def read_layer_mask(node: Node) -> LayerMask:
    if node.is_text and (whole := {"everything": ~0, "nothing": 0}.get(node.text().lower())) is not None:
        return LayerMask(whole)
    return LayerMask.GetMask(*map(read_layer, one_or_more(node)))


def one_or_more(node: Node) -> list[Node]:
    return node.items() if node.is_list else [node]


def read_in_range(read: Reader, allowed: Range, node: Node) -> Any:
    if not allowed.low <= (number := read(node)) <= allowed.high:
        raise node.mismatch(f"a number {allowed}")
    return number


def read_list(read: Reader, node: Node) -> list[Any]:
    with minding_decimal_commas(node) if _takes_decimals(read) else nullcontext():
        return [read(item) for item in node.items()]


def read_tuple(readers: list[Reader], node: Node) -> tuple[Any, ...]:
    with minding_decimal_commas(node) if any(map(_takes_decimals, readers)) else nullcontext():
        if len(items := node.items()) != len(readers):
            raise node.mismatch(f"a list of {len(readers)}")
        return tuple(read(item) for read, item in zip(readers, items, strict=True))


def _takes_decimals(read: Reader) -> bool:
    return read is read_float or (isinstance(read, partial) and read_float in read.args)


PLAIN_READERS: dict[object, Reader] = {
    bool: read_bool,
    int: read_int,
    float: read_float,
    str: Node.text,
    Path: read_script_path,
    Vector2: read_vector2,
    Vector3: read_vector,
    Rect: read_rect,
    Quaternion: read_rotation,
    Color: read_color,
    LayerMask: read_layer_mask,
}
