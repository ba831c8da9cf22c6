"""The components that a scene can name with no script."""

from engine.objects.component import Component
from engine.rendering.camera import Camera
from engine.rendering.components import Atmosphere, Light, MeshRenderer
from engine.rendering.flat import SpriteRenderer, TextMesh

BUILT_IN: dict[str, type[Component]] = {
    kind.__name__: kind for kind in (Atmosphere, Camera, Light, MeshRenderer, SpriteRenderer, TextMesh)
}
