"""A JSON Schema for scenes and prefabs, from which an editor offers completion."""

import ast
import inspect
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum, Flag
from itertools import pairwise
from math import isfinite
from pathlib import Path
from textwrap import dedent
from typing import Annotated, Any

from engine.base.idioms import Loadable
from engine.base.ranges import Range
from engine.base.stock import STOCK_BEHAVIOURS
from engine.base.switches import TRUTH
from engine.frame.player_prefs import saving_nothing
from engine.graphics.textures import RenderTexture, RenderTextureFormat
from engine.loading.assets import is_texture_source
from engine.loading.classes import Classes
from engine.loading.field_types import Translation
from engine.loading.plans import VERSION
from engine.loading.scene_file import DEFAULT_WINDOW, WINDOW_SIDE, WINDOW_SWITCHES, WINDOW_TEXTS, SceneFile
from engine.loading.scene_tests import (
    AWAITABLE,
    CHANNEL_STEPS,
    FRAME_RATES,
    LONGEST_WAIT,
    PICTURE_TOLERANCE,
    SEEDS,
    SHARES,
)
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.fields import field_hints
from engine.objects.layers import LayerMask
from engine.objects.unity_object import Object
from engine.physics.material import PhysicsMaterial

Schema = dict[str, Any]

TEXT: Schema = {"type": ["string", "number", "boolean"]}
"""The field decides what a scalar means, so `007` and `no` are text too."""
NUMBER_AS_TEXT: Schema = {"type": "string", "pattern": r"^[-+]?(\.?[0-9][0-9_.]*([eE][-+]?[0-9]+)?|\.?[iI]nf)$"}
"""YAML 1.1 takes 1e-3 for text."""


def scene_schema(scene: SceneFile | None) -> Schema:
    """With a scene it also describes the behaviours that this can see, whose scripts it runs for that."""
    with saving_nothing(scene.project if scene else STOCK_BEHAVIOURS):
        classes = (scene.classes() if scene else Classes(STOCK_BEHAVIOURS, [])).all()
    components = {name: _component(kind) for name, kind in sorted(classes.items())}
    by_name = {"type": "object", "properties": components, "minProperties": 1, "maxProperties": 1}
    sides = {side: {**_value(Annotated[int, WINDOW_SIDE]), "default": size} for side, size in DEFAULT_WINDOW.items()}
    sides |= {key: _described(_value(bool), meaning, False) for key, meaning in WINDOW_SWITCHES.items()}
    sides |= {key: _described(TEXT, meaning) for key, meaning in WINDOW_TEXTS.items()}
    objects = _list({"$ref": "#/definitions/object"})
    object_keys = {
        "name": _described(TEXT, "What fields, Find and --set know it by."),
        "tag": _described(TEXT, "For FindWithTag and CompareTag.", "Untagged"),
        "layer": _described(TEXT, "A name, or a number from 0 to 31, for rays and collisions to choose by.", 0),
        "active": _described(_value(bool), "An inactive object and its children are not drawn or called.", True),
        "prefab": _described(TEXT, "A file of one object, which the other keys here override."),
        "position": _described(_value(Vector3), "From its parent: x right, y up, z forward.", [0, 0, 0]),
        "rotation": _described(_value(Vector3), "Degrees about x, y and z.", [0, 0, 0]),
        "scale": _described(_value(Vector3), "Along its own axes.", [1, 1, 1]),
        "components": _described(_list({"$ref": "#/definitions/component"}), "Class names, each with its fields."),
        "children": _described(objects, "Objects that move with this one."),
    }
    file_keys = {
        "version": _described({"const": VERSION}, "Of the format."),
        "project": _described(TEXT, "As in maker.game. Scenes that state the same one share their PlayerPrefs."),
        "window": _described(_mapping(sides), "The size of the picture in pixels, and how the window looks."),
        "scripts": _described(_list(TEXT), "More files and folders in which classes are looked for."),
        "include": _described(_list(TEXT), "More files, folders and patterns for --build to take along."),
        "objects": _described(objects, "A scene's objects. A prefab has one object's keys in place of this."),
        "tests": _described(_named(_test()), "Tests by name, which pytest runs and run-scene ignores."),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A sentis-host scene or prefab",
        **_mapping(file_keys | object_keys),
        "dependencies": {"objects": {"propertyNames": {"enum": list(file_keys)}}},
        "definitions": {
            "object": _mapping(object_keys),
            "component": {"anyOf": [{"enum": list(components)}, {"type": "string"}, by_name]},
        },
    }


def _test() -> Schema:
    steps = _value(Annotated[int, CHANNEL_STEPS])
    tolerance = _described(steps, "How far each channel may be off, out of 255.", PICTURE_TOLERANCE)
    outliers = _described(_value(Annotated[float, SHARES]), "The share of pixels that may be further off.", 0)
    pixel = _mapping({"at": _value(Vector2), "color": _value(Color), "tolerance": tolerance})
    picture = _mapping({"path": TEXT, "tolerance": tolerance, "outliers": outliers})
    frame = {
        "press": _described(_one_or_more(TEXT), "Keys that go down before this frame, such as space or mouse 0."),
        "release": _described(_one_or_more(TEXT), "Keys that go up before this frame."),
        "mouse": _described(_value(Vector2), "Where the mouse moves to, in pixels from the top left."),
        "click": _described({"anyOf": [TEXT, _value(Vector2)]}, "A control, an object, or pixels from the top left."),
        "scroll": _described(_value(float), "Notches of the wheel, away from the user."),
        "type": _described(TEXT, "Text for Input.inputString."),
        "log": _described(_one_or_more(TEXT), "Lines that have been logged by now, in this order."),
        "sounds": _described(_one_or_more(TEXT), "Clips that have begun by now, in this order."),
        "exists": _described(_one_or_more(TEXT), "Objects that are in the scene, active or not."),
        "absent": _described(_one_or_more(TEXT), "Objects that are not."),
        "fields": _described(_named({}), "Object/Component.field: a value, or {value: ..., tolerance: ...}."),
        "pixels": _described(_one_or_more(pixel | {"required": ["at", "color"]}), "Colours, from the top left."),
        "looksLike": _described({"anyOf": [TEXT, picture | {"required": ["path"]}]}, "A golden picture, as a PNG."),
    }
    longest = _described(_value(Annotated[int, Range(0)]), "The most frames to wait.", LONGEST_WAIT)
    wait = _mapping({key: frame[key] for key in AWAITABLE} | {"frames": longest})
    frame["until"] = _described(wait, "Plays on after this frame until these hold. Those frames are not counted.")
    keys = {
        "allBackends": _described(_value(bool), "Whether it runs on each of the three backends.", False),
        "seed": _described(_value(Annotated[int, SEEDS]), "Of every random number.", 0),
        "fps": _described(_value(Annotated[float, FRAME_RATES]), "Frames to a second of the fixed clock.", 60),
        "webcam": _described(TEXT, "A video, folder or picture that stands in for the camera."),
        "microphone": _described(TEXT, "A sound file that stands in for the microphone."),
        "frames": _described(_named(_mapping(frame)), "By number, from 1: the input before it, and what holds after."),
    }
    return _mapping(keys) | {"required": ["frames"]}


def _component(kind: type) -> Schema:
    try:
        hints = field_hints(kind)
    except Exception:  # Annotations are the user's code, and loading a scene explains them.
        return {}
    texts = {name: text for base in reversed(kind.__mro__) for name, text in _field_docstrings(base).items()}
    fields = {
        name: _described(schema, texts.get(name, ""), _as_yaml(getattr(kind, name, None)))
        for name, hint in hints.items()
        if (schema := _value(hint))
    }
    enabled = _described(_value(bool), "A disabled component gets no Start or Update, and is not drawn.", True)
    return _described(_mapping(fields | {"enabled": enabled}), inspect.cleandoc(vars(kind).get("__doc__") or ""))


def _field_docstrings(kind: type) -> dict[str, str]:
    with suppress(OSError, TypeError, SyntaxError):  # Not every class has source.
        definition = ast.parse(dedent(inspect.getsource(kind))).body[0]
        return {
            ast.unparse(field.target): inspect.cleandoc(str(text.value.value))
            for field, text in pairwise(getattr(definition, "body", []))
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr) and isinstance(text.value, ast.Constant)
        }
    return {}


class _Schemas(Translation[Schema]):
    def plain(self, kind: type) -> Schema | None:
        if issubclass(kind, Flag):
            return _one_or_more(self.choice([name.rstrip("_") for name in kind.__members__]))
        if kind is LayerMask:
            return _one_or_more(TEXT)
        if kind is PhysicsMaterial:
            return _mapping({name: _value(hint) for name, hint in field_hints(kind).items()})
        if issubclass(kind, Enum):
            return self.choice(list(kind.__members__))
        if kind in (int, float):
            return {"anyOf": [{"type": "integer" if kind is int else "number"}, NUMBER_AS_TEXT]}
        if kind is bool:
            return {"anyOf": [{"type": "boolean"}, _in_any_case(TRUTH)]}
        if kind is Color:
            return {"anyOf": [{"type": "string"}, {**_list(_value(float)), "minItems": 3, "maxItems": 4}]}
        if kind in (Vector2, Vector3, Quaternion, Rect):
            names = {Vector2: ("x", "y"), Rect: ("x", "y", "width", "height")}.get(kind, ("x", "y", "z"))
            listed = {**_list(_value(float)), "minItems": len(names), "maxItems": len(names)}
            return {"anyOf": [listed, _mapping(dict.fromkeys(names, _value(float)))]}
        if kind is RenderTexture or is_texture_source(kind):
            return _texture(kind)
        is_named = kind in (str, Path) or issubclass(kind, Object | Loadable)
        return TEXT if is_named else None

    def choice(self, choices: Sequence[object]) -> Schema:
        offered = [each if isinstance(each, int | float | None) else str(each) for each in choices]
        truths = [{"const": TRUTH[word]} for each in offered if (word := str(each).lower()) in TRUTH]
        return {"anyOf": [{"enum": offered}, _in_any_case(map(str, offered)), *truths]}

    def within(self, number: Schema, limits: Range) -> Schema:
        bounds = {"minimum": limits.low, "maximum": limits.high}
        return number | {key: bound for key, bound in bounds.items() if isfinite(bound)}

    def any_of(self, parts: list[Schema], *, may_be_empty: bool) -> Schema:
        return {"anyOf": [*parts, *([{"type": "null"}] if may_be_empty else [])]}

    def any_number_of(self, item: Schema, container: type) -> Schema:
        return _list(item)

    def one_of_each(self, parts: list[Schema]) -> Schema:
        return {"type": "array", "items": parts, "minItems": len(parts), "maxItems": len(parts)}

    def mapping(self, key: Schema, value: Schema) -> Schema:
        return _named(value)


def _value(hint: Any) -> Schema:
    """Empty for a type that a scene cannot give."""
    return _Schemas().of(hint) or {}


def _texture(kind: type) -> Schema:
    size = dict.fromkeys(("width", "height"), _value(int))
    target = _mapping({**size, "name": TEXT, "format": _value(RenderTextureFormat)})
    options = {"mirror": _value(bool), "loop": _value(bool), "fps": _value(float), "sound": _value(bool)}
    source = _mapping({"path": TEXT, "webcam": _value(int), **options, **size})
    return target if kind is RenderTexture else {"anyOf": [{"enum": ["webcam"]}, TEXT, source, target]}


def _in_any_case(words: Iterable[str]) -> Schema:
    """JSON Schema's patterns have no flags."""
    spelt = ("".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else re.escape(c) for c in word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spelt)})$"}


def _list(item: Schema) -> Schema:
    return {"type": ["array", "null"], "items": item}


def _one_or_more(item: Schema) -> Schema:
    return {"anyOf": [item, _list(item)]}


def _named(item: Schema) -> Schema:
    return {"type": ["object", "null"], "additionalProperties": item}


def _mapping(properties: dict[str, Schema]) -> Schema:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _described(schema: Schema, description: str, default: object = None) -> Schema:
    return (
        schema
        | ({"description": description} if description else {})
        | ({} if default is None else {"default": default})
    )


def _as_yaml(value: object) -> object:
    """None for a default that a scene could not write."""
    if isinstance(value, Enum):
        return value.name.rstrip("_")
    if isinstance(value, Quaternion):
        return list(value.eulerAngles)
    if isinstance(value, list | tuple | Vector2 | Vector3 | Color | Rect):
        items = [_as_yaml(item) for item in value]
        return None if None in items else items
    return value if isinstance(value, int | str) or (isinstance(value, float) and isfinite(value)) else None
