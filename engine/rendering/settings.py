"""The base of the built-in components, which only hold settings that the renderer reads on every frame."""

from enum import EnumType
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from engine.base.errors import suggest
from engine.base.ranges import Range
from engine.graphics.mesh import Mesh
from engine.graphics.primitives import PrimitiveType
from engine.graphics.textures import RenderTexture, Texture, check_holds_colours
from engine.maths.color import Color
from engine.maths.rect import Rect
from engine.maths.vector import Vector2
from engine.objects.component import Component
from engine.objects.fields import field_hints, field_names

NotNegative = Annotated[float, Range(0)]
Positive = Annotated[float, Range(1e-6)]

EXPECTED: dict[object, str] = {
    float: "a number",
    int: "a whole number",
    str: "text, such as str(score)",
    Color: "a Color, such as Color(1, 0.5, 0)",
    Rect: "a Rect, such as Rect(0, 0, 0.5, 1)",
    Vector2: "a Vector2",
    Path | None: "a Path or None",
    PrimitiveType | Mesh: "a PrimitiveType or a Mesh",
    Texture | None: "a texture, such as Texture2D.Load(path), or None",
    RenderTexture | None: "a RenderTexture or None",
}
ANY_NUMBER = {float: Real, int: Integral}


class Settings(Component):
    def __setattr__(self, name: str, value: object) -> None:
        """Refuses a wrong name or type at the script's own line, rather than later in the renderer or never."""
        kind = type(self)
        if hint := _built_in_hints(kind).get(name):
            if expected := _unmet(hint, value):
                raise TypeError(f"{kind.__name__}.{name} is {expected}, not {value!r}.")
            if isinstance(value, Texture):
                check_holds_colours(value, f"{kind.__name__}.{name} takes")
        elif _is_built_in(kind) and name == "tag":
            raise AttributeError(f"A tag belongs to the object. Set the {kind.__name__}'s gameObject.tag.")
        elif _is_built_in(kind) and not name.startswith("_") and not hasattr(kind, name):
            raise AttributeError(f"{kind.__name__} has no field {name!r}. {suggest(name, field_names(kind))}")
        super().__setattr__(name, value)


def _is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("engine.rendering.")


def _built_in_hints(kind: type) -> dict[str, Any]:
    return _plain_hints(next(filter(_is_built_in, kind.__mro__)))


@cache
def _plain_hints(kind: type) -> dict[str, Any]:
    hints = field_hints(kind).items()
    return {name: get_args(hint)[0] if get_origin(hint) is Annotated else hint for name, hint in hints}


def _unmet(hint: Any, value: object) -> str:
    """What the value should have been, or nothing if it fits."""
    if hint in EXPECTED:
        return "" if isinstance(value, ANY_NUMBER.get(hint, hint)) else EXPECTED[hint]
    choices = list(hint) if isinstance(hint, EnumType) else get_args(hint) if get_origin(hint) is Literal else [value]
    return "" if value in choices else f"one of {', '.join(map(repr, choices))}"
