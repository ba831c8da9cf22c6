import math

import numpy as np

from engine import Color, MonoBehaviour, PrimitiveType, Quaternion, Transform, Vector3

from .shapes import add_part, stack_rings


def add_beam(parent: Transform, start: Vector3, end: Vector3, thickness: float, color: Color) -> None:
    size = Vector3(thickness, thickness, Vector3.Distance(start, end))
    beam = add_part(parent, PrimitiveType.Cube, color, (start + end) / 2, size)
    beam.localRotation = Quaternion.LookRotation(end - start, Vector3.forward)


class FerrisWheel(MonoBehaviour):
    """A wheel about the z axis with round cabins, which take their colours in turn."""

    radius: float = 5.0
    cabins: int = 12
    spokes: Color = Color.gray
    rim: Color = Color.white
    colors: tuple[Color, ...] = (Color.red,)

    def Awake(self) -> None:
        angles = [math.tau * index / self.cabins for index in range(self.cabins)]
        ends = [Vector3(math.cos(angle), math.sin(angle), 0) * self.radius for angle in angles]
        for index, end in enumerate(ends):
            add_beam(self.transform, end * 0.14, end, 0.05, self.spokes)
            for ring in (0.14, 0.58, 1):
                add_beam(self.transform, ends[index - 1] * ring, end * ring, 0.07, self.rim)
            color = self.colors[index % len(self.colors)]
            add_part(self.transform, PrimitiveType.Sphere, color, end, Vector3.one * self.radius * 0.22)


class BigTop(MonoBehaviour):
    """A striped tent with a pennant, 2 across and about as high."""

    colors: tuple[Color, Color] = (Color.red, Color.black)

    def Awake(self) -> None:
        outline = np.array([(1, 0), (0.94, 0.5), (1.08, 0.5), (0.6, 0.75), (0.25, 1.08), (0, 1.5)])
        radius, height = outline.T[..., None]
        # Two copies of the canvas, each of which stands out from the other on every second panel.
        for phase, color in enumerate(self.colors):
            stripes = (np.arange(112) // 8 + phase) % 2
            add_part(self.transform, stack_rings(radius * (1 + 0.01 * stripes), height), color)
        add_beam(self.transform, Vector3(0, 1.4, 0), Vector3(0, 1.95, 0), 0.02, self.colors[0])
        pennant = add_part(self.transform, PrimitiveType.Cone, self.colors[0], Vector3(0.22, 1.83, 0))
        pennant.localScale, pennant.localEulerAngles = Vector3(0.24, 0.44, 0.05), Vector3(0, 0, -90)
