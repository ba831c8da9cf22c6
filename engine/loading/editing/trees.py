"""Values as a scene file gives them, with no comments, aliases or style, so that two can be compared and merged."""

import json
import re
from collections.abc import Mapping
from enum import Enum, Flag
from numbers import Integral, Real
from typing import Any, TypeAlias

from engine.base.errors import UserError
from engine.loading.document import Node
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.fields import field_names
from engine.objects.layers import LAYERS, UNITY_NAMES, LayerMask
from engine.physics.material import PhysicsMaterial

Tree: TypeAlias = "str | list[Tree] | dict[str, Tree]"
"""A string is one scalar as YAML, in quotes only if it needs them. It is empty for a blank."""

NEEDS_NO_QUOTES = re.compile(r"(?!null$|\.\.\.)[-+]?[\w.]([\w./+-]| (?=\w))*", re.IGNORECASE)


class Collision(Exception):
    """Two people have changed one value, each in their own way."""


def tree_of(node: Node) -> Tree:
    if node.is_list:
        return [tree_of(item) for item in node.items()]
    if node.is_mapping:
        return {key: tree_of(value) for key, (_, value) in node.entries().items()}
    return node.text() if node.is_empty else scalar(node.text())


def scalar(text: str) -> str:
    return text if NEEDS_NO_QUOTES.fullmatch(text) else in_quotes(text)


def in_quotes(text: str) -> str:
    return "".join(
        letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in json.dumps(text, ensure_ascii=False)
    )


def unquoted(written: str) -> str:
    if not written.startswith('"'):
        return written
    return str(json.loads(re.sub(r"\\\\|\\U(\w{8})", lambda m: chr(int(m[1], 16)) if m[1] else m[0], written)))


def as_yaml(tree: Tree, *, in_list: bool = False) -> str:
    """On one line. In a list, a single pair needs no braces."""
    if isinstance(tree, list):
        return f"[{', '.join(as_yaml(item, in_list=True) for item in tree)}]"
    if isinstance(tree, dict):
        pairs = ", ".join(f"{scalar(key)}: {as_yaml(value)}" for key, value in tree.items())
        return pairs if in_list and len(tree) == 1 else f"{{{pairs}}}"
    return tree or ("null" if in_list else "")


def spelled(value: Any) -> Tree:
    """As a user would write it. Numbers keep seven digits."""
    match value:
        case None | bool():
            return json.dumps(value)
        case LayerMask():
            layers = [layer for layer in range(LAYERS) if value >> layer & 1]
            return "Everything" if len(layers) == LAYERS else [UNITY_NAMES.get(each, str(each)) for each in layers]
        case Flag():
            return [str(member.name).rstrip("_") for member in value]
        case Enum() | str():
            return scalar(value.name if isinstance(value, Enum) else value)
        case Integral():
            return str(value)
        case Real():
            return f"{float(value) + 0:.7g}".replace("inf", ".inf")
        case Quaternion():
            return spelled([round(angle - 360 * (angle > 180), 4) for angle in value.eulerAngles])
        case Color() if all(0 <= part <= 1 for part in value):
            return scalar("#" + "".join(f"{round(255 * part):02x}" for part in tuple(value)[: 3 + (value.a < 1)]))
        case Vector2() | Vector3() | Rect() | Color() | list() | tuple():
            return [spelled(part) for part in value]
        case Mapping():
            return {unquoted(as_yaml(spelled(key))): spelled(part) for key, part in value.items()}
        case PhysicsMaterial():
            return {name: spelled(getattr(value, name)) for name in field_names(PhysicsMaterial)}
    raise UserError(f"A {type(value).__name__} cannot be written as text.")


def merged(base: "Tree | None", mine: Tree, theirs: "Tree | None") -> "Tree | None":
    """Both changes to `base`. None stands for a value that is not given."""
    if theirs in (base, mine):
        return mine
    if mine == base:
        return theirs
    if isinstance(base, list) and isinstance(mine, list) and isinstance(theirs, list):  # noqa: SIM102
        if len(base) == len(mine) == len(theirs):
            return [merged(*parts) or "" for parts in zip(base, mine, theirs, strict=True)]
    raise Collision
