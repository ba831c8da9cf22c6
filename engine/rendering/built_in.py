"""The components that a scene can name with no script."""

from engine.objects.component import Component
from engine.rendering.components import Atmosphere, Camera, Light, MeshRenderer

BUILT_IN: dict[str, type[Component]] = {kind.__name__: kind for kind in (Atmosphere, Camera, Light, MeshRenderer)}
