"""The built-in components. They only hold settings, which the renderer reads on every frame."""

from typing import Annotated

from engine.graphics.textures import Texture2D
from engine.maths.color import Color
from engine.objects.component import Component
from engine.objects.fields import Range
from engine.rendering.mesh import Mesh
from engine.rendering.primitives import PrimitiveType

NotNegative = Annotated[float, Range(0)]
ClipDistance = Annotated[float, Range(1e-6, 1e9)]


class _Settings(Component):
    def __setattr__(self, name: str, value: object) -> None:
        """Refuses a wrong colour or mesh at the script's own line, rather than later in the renderer."""
        default = getattr(type(self), name, None)
        if isinstance(default, Color) and not isinstance(value, Color):
            raise TypeError(f"{type(self).__name__}.{name} is a Color, such as Color(1, 0.5, 0), not {value!r}.")
        if isinstance(default, PrimitiveType) and not isinstance(value, PrimitiveType | Mesh):
            raise TypeError(f"{type(self).__name__}.{name} is a PrimitiveType or a Mesh, not {value!r}.")
        super().__setattr__(name, value)


class Camera(_Settings):
    """Looks along its z axis. Its picture passes through the OnRenderImage of each script beside it."""

    backgroundColor: Color = Color(0.19, 0.3, 0.47)
    backgroundTexture: Texture2D | None = None
    fieldOfView: Annotated[float, Range(0.01, 179)] = 60.0
    """From the bottom of the picture to its top, in degrees."""
    nearClipPlane: ClipDistance = 0.3
    farClipPlane: ClipDistance = 1000.0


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
