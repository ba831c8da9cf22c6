import numpy as np

from engine import Color, Mesh, MonoBehaviour, PrimitiveType, Vector3

from .shapes import add_part, stack_rings


class Pagoda(MonoBehaviour):
    """A square tower whose storeys are about 1 high."""

    storeys: int = 5
    walls: Color = Color(0.95, 0.9, 0.8)
    pillars: Color = Color(0.85, 0.15, 0.1)
    tiles: Color = Color(0.14, 0.15, 0.18)

    def Awake(self) -> None:
        roof = _roof()
        for storey in range(self.storeys):
            width, floor = 1.5 * 0.87**storey, Vector3.up * storey
            middle = floor + Vector3.up * 0.4
            add_part(self.transform, PrimitiveType.Cube, self.pillars, middle, Vector3(width, 1, width))
            for panel in (Vector3(width * 0.3, 0.7, width + 0.02), Vector3(width + 0.02, 0.7, width * 0.3)):
                add_part(self.transform, PrimitiveType.Cube, self.walls, middle, panel)
            add_part(self.transform, roof, self.tiles, floor + Vector3.up * 0.75, Vector3(width, 1, width))
        spire = Vector3.up * (self.storeys + 0.8)
        add_part(self.transform, PrimitiveType.Cone, self.tiles, spire, Vector3(0.2, 1.5, 0.2))


def _roof() -> Mesh:
    """Hollow slopes, with eaves that turn up at the corners."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    square = 1 / np.maximum(np.abs(np.cos(angles)), np.abs(np.sin(angles)))
    reach, height = np.array([(0, 0), (0.9, -0.03), (0.98, 0.05), (0.65, 0.17), (0.35, 0.36), (0, 0.7)]).T[..., None]
    return stack_rings(reach * square, height + 1.3 * ((square - 1) * reach) ** 2)
