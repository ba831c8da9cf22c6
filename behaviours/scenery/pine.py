import math
from random import Random

from engine import Color, MonoBehaviour, PrimitiveType, Quaternion, Vector3

from .shapes import add_part

JOINTS = 7


class Pine(MonoBehaviour):
    """A crooked pine, about 1 high, that leans along its x axis."""

    lean: float = 0.2
    bark: Color = Color(0.16, 0.12, 0.1)
    needles: Color = Color(0.12, 0.24, 0.19)
    seed: int = 0

    def Awake(self) -> None:
        random, joint = Random(self.seed), Vector3(0, -0.1, 0)
        for index in range(1, JOINTS + 1):
            level = index / JOINTS
            above = Vector3(self.lean * level**1.5 + random.uniform(-0.05, 0.05), level, random.uniform(-0.04, 0.04))
            self._add_limb(joint, above, 0.07 - 0.05 * level)
            if 2 < index < JOINTS:
                turn = 2.6 * index + random.uniform(-0.4, 0.4)
                tip = above + Vector3(math.cos(turn), -0.12, math.sin(turn)) * (0.68 - 0.52 * level)
                self._add_limb(above, tip, 0.02)
                self._add_tuft(tip, 0.5 - 0.2 * level, random)
            joint = above
        self._add_tuft(joint, 0.32, random)

    def _add_limb(self, start: Vector3, end: Vector3, thickness: float) -> None:
        size = Vector3(thickness, thickness, Vector3.Distance(start, end) * 1.08)
        limb = add_part(self.transform, PrimitiveType.Cube, self.bark, (start + end) / 2, size)
        limb.localRotation = Quaternion.LookRotation(end - start)

    def _add_tuft(self, centre: Vector3, width: float, random: Random) -> None:
        for _ in range(3):
            offset = Vector3(random.uniform(-1, 1), random.uniform(0, 0.4), random.uniform(-1, 1)) * width * 0.3
            size = Vector3(1, 0.27, 1) * width * random.uniform(0.6, 0.9)
            add_part(self.transform, PrimitiveType.Cone, self.needles, centre + offset, size)
