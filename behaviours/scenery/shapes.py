"""What the scenery is built from."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine import Color, GameObject, Mesh, MeshRenderer, PrimitiveType, Transform, Vector3


def add_child(parent: Transform, name: str, position: Vector3 = Vector3.zero) -> Transform:
    child = GameObject(name).transform
    child.SetParent(parent, worldPositionStays=False)
    child.localPosition = position
    return child


def add_part(
    parent: Transform,
    mesh: PrimitiveType | Mesh,
    color: Color,
    position: Vector3 = Vector3.zero,
    scale: Vector3 = Vector3.one,
) -> Transform:
    part = add_child(parent, "Part", position)
    part.localScale = scale
    part.gameObject.AddComponent(MeshRenderer, mesh=mesh, color=color)
    return part


def stack_rings(radius: ArrayLike, height: ArrayLike, shade: ArrayLike = 1.0) -> Mesh:
    """A surface around the y axis. The arrays are rings x points, from the bottom ring up."""
    radius, height, shade = np.broadcast_arrays(radius, height, shade)
    angles = np.linspace(0, 2 * np.pi, radius.shape[1], endpoint=False)
    vertices = np.stack([radius * np.cos(angles), height, radius * np.sin(angles)], axis=-1)
    here = np.arange(radius.size).reshape(radius.shape)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]], axis=-1)
    return Mesh(vertices.reshape(-1, 3), triangles, colors=shade.reshape(-1, 1).repeat(3, axis=1))


def ring_noise(random: np.random.Generator, shape: tuple[int, int], bumps: float) -> NDArray[np.float64]:
    """Rows of smooth noise, mostly from -1 to 1, that join up end to start and have about `bumps` bumps."""
    spectrum = np.fft.rfft(random.normal(size=shape))
    spectrum *= np.exp(-((np.arange(spectrum.shape[1]) / bumps) ** 2))
    noise: NDArray[np.float64] = np.fft.irfft(spectrum, shape[1])
    return noise / (2 * float(noise.std()))
