"""Reads what a script assigns to a built-in component's field, with the readers of the scene file."""

import json
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, NoReturn, get_args, get_origin

import numpy as np
import yaml

from engine.loading.assets import Assets
from engine.loading.document import NULL_TAG, Node, SceneError
from engine.loading.parsing import ParseError, parse
from engine.loading.scene_manager import Scenes
from engine.loading.values import Values


def read_assigned(value: object, hint: Any, field: str) -> object:
    """Paths start from the active scene's folder, and what they name is shared with its fields."""
    try:
        raw = None if value is None else parse(json.dumps(value, default=_as_plain, ensure_ascii=False))
    except (TypeError, ValueError, ParseError):
        raise TypeError(f"{field} is {_described(hint)}, not {value!r}.") from None
    try:
        return read_loose(raw, hint, field)
    except SceneError as error:
        raise TypeError(str(error).replace(f"{field}: expected ", f"{field} is ", 1)) from None


def read_loose(raw: yaml.Node | None, hint: Any, field: str) -> Any:
    """For a value that stands in no file."""
    scene = Scenes.current().active
    file, assets = (scene.absolute_path, scene.assets) if scene else (Path("script"), Assets())
    read = Values(assets, _no_object, _no_object, _no_object).of(hint)
    assert read
    return read(Node(file, raw or yaml.ScalarNode(NULL_TAG, ""), field))


def _as_plain(value: object) -> object:
    """A vector, a colour or an enum's member means only itself, so it is not turned into numbers or a name."""
    if isinstance(value, PathLike):
        return str(Path(value).absolute())
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError


def _described(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return f"one of {', '.join(map(repr, get_args(hint)))}"
    kinds = get_args(hint)[:1] if get_origin(hint) is Annotated else get_args(hint) or [hint]
    names = {NoneType: "None", float: "a number", int: "a whole number", bool: "True or False", str: "text"}
    return " or ".join(names.get(kind, f"a {kind.__name__}") for kind in kinds)


def _no_object(*given: object) -> NoReturn:
    raise TypeError("Assign the object itself. Only a scene file finds one by its name.")
