"""The built-in shapes, at Unity's sizes."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.idioms import NamedEnum
from engine.rendering.mesh import Mesh

SEGMENTS = 20
RINGS_PER_HEMISPHERE = 6


class PrimitiveType(NamedEnum):
    Sphere = 0
    Capsule = 1
    Cylinder = 2
    Cube = 3
    Plane = 4
    Quad = 5
    Cone = 100


@cache
def primitive_mesh(kind: PrimitiveType) -> Mesh:
    match kind:
        case PrimitiveType.Cube:
            return _squares(np.vstack([np.eye(3), -np.eye(3)]), size=1, distance=0.5)
        case PrimitiveType.Plane:
            return _squares([(0, 1, 0)], size=10, distance=0)
        case PrimitiveType.Quad:
            return _squares([(0, 0, -1)], size=1, distance=0)
        case PrimitiveType.Sphere:
            return _lathe(np.vstack([_hemisphere(-90, height=0), _hemisphere(0, height=0)[1:]]))
        case PrimitiveType.Capsule:
            return _lathe(np.vstack([_hemisphere(-90, height=-0.5), _hemisphere(0, height=0.5)]))
        case PrimitiveType.Cylinder:
            bottom, top = [(0, -1, 0, -1), (0.5, -1, 0, -1)], [(0.5, 1, 0, 1), (0, 1, 0, 1)]
            return _lathe([*bottom, (0.5, -1, 1, 0), (0.5, 1, 1, 0), *top])
        case PrimitiveType.Cone:
            slope = (2 / 5**0.5, 1 / 5**0.5)
            return _lathe([(0, -0.5, 0, -1), (0.5, -0.5, 0, -1), (0.5, -0.5, *slope), (0, 0.5, *slope)])


def _squares(facing: ArrayLike, *, size: float, distance: float) -> Mesh:
    """One square for each axis direction in `facing`, `distance` from the centre."""
    normals = np.asarray(facing, float)
    across = np.roll(normals, 1, axis=1) * size / 2
    along = np.cross(normals, across)
    corners = np.stack([-across - along, across - along, across + along, along - across], axis=1)
    triangles = 4 * np.arange(len(normals))[:, None] + [0, 1, 2, 0, 2, 3]
    return Mesh((corners + normals[:, None] * distance).reshape(-1, 3), triangles)


def _hemisphere(from_latitude: float, *, height: float) -> NDArray[np.float64]:
    latitudes = np.radians(np.linspace(from_latitude, from_latitude + 90, RINGS_PER_HEMISPHERE + 1))
    out, up = np.cos(latitudes).round(12), np.sin(latitudes)
    return np.column_stack([out / 2, up / 2 + height, out, up])


def _lathe(profile: ArrayLike) -> Mesh:
    """Turns a profile about y. Its rows, from the bottom up, are radius, height, and the normal's two parts."""
    radius, height, normal_out, normal_up = np.asarray(profile, float).T[..., None, None]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    outwards, up = np.column_stack([np.cos(angles), np.zeros(SEGMENTS), np.sin(angles)]), np.array([0, 1, 0])
    vertices = (radius * outwards + height * up).reshape(-1, 3)
    here = np.arange(len(vertices)).reshape(-1, SEGMENTS)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]], axis=-1).reshape(-1, 3)
    a, b, c = vertices[triangles.T]
    has_area = np.cross(b - a, c - a).any(axis=1)  # Poles and sharp edges repeat a point.
    return Mesh(vertices, triangles[has_area], normals=(normal_out * outwards + normal_up * up).reshape(-1, 3))
