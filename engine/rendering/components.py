"""The built-in components. They only hold settings, which the renderer reads on every frame."""

from numbers import Real
from types import NoneType, UnionType
from typing import Annotated

from engine.errors import UserError, suggest
from engine.graphics.textures import Texture
from engine.maths.color import Color
from engine.objects.component import Component
from engine.objects.fields import Range, field_names
from engine.rendering.mesh import Mesh
from engine.rendering.primitives import PrimitiveType

NotNegative = Annotated[float, Range(0)]
ClipDistance = Annotated[float, Range(1e-6, 1e9)]

ACCEPTED_BY_DEFAULT: dict[type, tuple[type | UnionType, str]] = {
    float: (Real, "a number"),
    Color: (Color, "a Color, such as Color(1, 0.5, 0)"),
    PrimitiveType: (PrimitiveType | Mesh, "a PrimitiveType or a Mesh"),
    NoneType: (Texture | None, "a texture, such as Texture2D.Load(path), or None"),
}
"""What a script may put in a field, by the type of the field's default."""


class _Settings(Component):
    def __setattr__(self, name: str, value: object) -> None:
        """Refuses a wrong name or type at the script's own line, rather than later in the renderer or never."""
        kind = type(self)
        if hasattr(kind, name):
            built_in = next(base for base in kind.__mro__ if base.__module__ == __name__)
            accepted, expected = ACCEPTED_BY_DEFAULT.get(type(getattr(built_in, name, ...)), (object, ""))
            if not isinstance(value, accepted):
                raise TypeError(f"{kind.__name__}.{name} is {expected}, not {value!r}.")
        elif kind.__module__ == __name__ and not name.startswith("_"):
            raise AttributeError(f"{kind.__name__} has no field {name!r}. {suggest(name, field_names(kind))}")
        super().__setattr__(name, value)


class Camera(_Settings):
    """Looks along its z axis. Its picture passes through the OnRenderImage of each script beside it."""

    backgroundColor: Color = Color(0.19, 0.3, 0.47)
    backgroundTexture: Texture | None = None
    fieldOfView: Annotated[float, Range(0.01, 179)] = 60.0
    """From the bottom of the picture to its top, in degrees."""
    nearClipPlane: ClipDistance = 0.3
    farClipPlane: ClipDistance = 1000.0

    def _check_lens(self) -> None:
        near, far = self.nearClipPlane, self.farClipPlane
        if not (0 < near < far and 0 < self.fieldOfView < 180):
            raise UserError(
                "a Camera needs 0 < nearClipPlane < farClipPlane and a fieldOfView between 0 and 180, "
                f"not {near:g}, {far:g} and {self.fieldOfView:g}."
            )


class Light(_Settings):
    """A directional light, which shines along its z axis."""

    color: Color = Color.white
    intensity: NotNegative = 1.0


class MeshRenderer(_Settings):
    mesh: PrimitiveType | Mesh = PrimitiveType.Cube
    color: Color = Color.white
    unlit: bool = False
    """Shows `color` as it is, whatever the lights and the fog."""


class Atmosphere(_Settings):
    """The scene's ambient light and fog. The first one that is enabled counts."""

    ambientLight: Color = Color(0.25, 0.25, 0.25)
    fogColor: Color = Color.gray
    fogStartDistance: NotNegative = 0.0
    fogDensity: NotNegative = 0.0
    """What stands `d` beyond fogStartDistance keeps exp(-fogDensity * d) of its own colour."""
    mistDensity: NotNegative = 0.0
    """Added to fogDensity for what stands at y = 0."""
    mistHeight: Annotated[float, Range(1e-6)] = 1.0
    """The mist thins to 1/e with each rise of this height."""
