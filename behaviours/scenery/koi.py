"""A fish and a leaf, to be seen from above."""

import math
import random

import numpy as np

from engine import Color, Mesh, MeshRenderer, MonoBehaviour, Time

# From nose to tail: how far along, half the width, and how much of the fish's colour shows.
OUTLINE = np.array(
    [
        (0.5, 0.02, 1),
        (0.42, 0.09, 1),
        (0.22, 0.13, 1),
        (0, 0.105, 1),
        (-0.2, 0.055, 0.9),
        (-0.33, 0.02, 0.8),
        (-0.56, 0.12, 0.6),
    ]
)


def koi_mesh(phase: float) -> Mesh:
    """1 long, facing along z, and bent as at `phase` radians through a beat of its tail."""
    along, width, shade = OUTLINE.T[..., None]
    side = np.array([-1, 0, 1])
    x = side * width + 0.13 * (0.55 - along) ** 1.5 * np.sin(phase + 5 * along)
    z = along + 0.1 * ((along == along.min()) & (side == 0))  # The fork of the tail.
    body = np.stack([x, 0.1 * width * (side == 0), z], axis=-1).reshape(-1, 3)
    here = np.arange(len(body)).reshape(-1, 3)
    quads = np.stack(
        [here[:-1, :-1], here[:-1, 1:], here[1:, 1:], here[:-1, :-1], here[1:, 1:], here[1:, :-1]], axis=-1
    )
    fins = [(0, 0, 0.34), (0.25, 0, 0.12), (0, 0, 0.16), (0, 0, 0.34), (0, 0, 0.16), (-0.25, 0, 0.12)]
    shades = np.append(shade * (1 - 0.25 * np.abs(side)), [0.7] * len(fins))
    triangles = np.append(quads, len(body) + np.arange(len(fins)))
    return Mesh(np.vstack([body, fins]), triangles, colors=shades[:, None].repeat(3, axis=1))


POSES = [koi_mesh(math.tau * pose / 8) for pose in range(8)]


class Koi(MonoBehaviour):
    """Looks like a fish of one of these colours, and beats its tail."""

    colors: tuple[Color, ...] = (Color.white,)

    def Awake(self) -> None:
        color, self._beats = random.choice(self.colors), random.uniform(2, 3)
        self._renderer = self.gameObject.AddComponent(MeshRenderer, mesh=POSES[0], color=color, unlit=True)
        self.transform.localScale *= random.uniform(0.55, 0.95)

    def Update(self) -> None:
        self._renderer.mesh = POSES[int(Time.time * self._beats * len(POSES)) % len(POSES)]


class LilyPad(MonoBehaviour):
    """A round leaf with a notch and veins, 2 across."""

    color: Color = Color(0.25, 0.55, 0.3)

    def Awake(self) -> None:
        angles, rim = np.linspace(0.2, math.tau - 0.2, 37), np.arange(1, 38)
        vertices = [(0, 0, 0), *np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])]
        shades = np.array([1.3, *np.where(rim % 4 == 1, 1, 0.82)])[:, None].repeat(3, axis=1)
        leaf = Mesh(vertices, [(0, corner, corner + 1) for corner in rim[:-1]], colors=shades)
        self.gameObject.AddComponent(MeshRenderer, mesh=leaf, color=self.color, unlit=True)
