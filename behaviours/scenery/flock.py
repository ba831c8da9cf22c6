from random import Random

from behaviours.sway import Sway
from engine import Color, Mesh, MonoBehaviour, Vector3

from .shapes import add_child, add_part

WING = [(0, 0, 0.2), (0.45, 0.38, 0.15), (1, 0.35, -0.1), (0.45, 0.2, -0.1), (0, -0.14, -0.15)]
BOTH_SIDES = [0, 1, 3, 1, 2, 3, 0, 3, 4, 3, 1, 0, 3, 2, 1, 4, 3, 0]


class Flock(MonoBehaviour):
    """Birds that beat their wings in a loose skein, facing along the z axis."""

    birds: int = 7
    color: Color = Color(0.05, 0.05, 0.07)
    seed: int = 0

    def Awake(self) -> None:
        random, wing = Random(self.seed), Mesh(WING, BOTH_SIDES, normals=[Vector3.up] * len(WING))
        for index in range(self.birds):
            place = Vector3(-index * 2.3, -index * 0.2 + random.uniform(-0.9, 0.9), random.uniform(-2, 2))
            bird, phase = add_child(self.transform, "Bird", place), random.random()
            bird.gameObject.AddComponent(Sway, distance=Vector3.up * 0.3, period=5.0, phase=phase)
            for side in (-1, 1):
                half = add_part(bird, wing, self.color, scale=Vector3(side, 1, 1))
                half.localEulerAngles = Vector3.forward * 12 * side  # A level wing is too thin to paint.
                half.gameObject.AddComponent(Sway, degrees=Vector3.forward * 16 * side, period=1.1, phase=phase)
