"""Finds the object that is drawn at a pixel, and the pixels at which an object is drawn. Colliders play no part."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.graphics.mesh_parts import MeshPart, ShadowCastingMode
from engine.graphics.texture_2d import Texture2D
from engine.graphics.textures import Texture
from engine.maths.ray import Ray
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.component import Component
from engine.objects.game_object import GameObject
from engine.objects.world import World
from engine.rendering.camera import Camera, CameraClearFlags
from engine.rendering.components import MeshRenderer
from engine.rendering.flat import FLAT_QUAD, Flat, SpriteRenderer
from engine.rendering.lines import LineRenderer, Stroke, ribbons

FAINTEST = 0.05
"""A click passes through what has less alpha."""
MOST_FRAMED = 500
"""With more components below it, an object is framed alone, as that is done for every frame."""


class Figure(NamedTuple):
    part: MeshPart
    matrix: NDArray[np.float64]
    order: int | None = None
    """None for what is opaque."""
    stencil: Texture | None = None
    """The texture whose alpha makes holes in it."""


def object_at(pixel: Vector2) -> GameObject | None:
    """Where there is only a background, it is that camera."""
    world, point = World.current(), Vector3(pixel.x + 0.5, pixel.y + 0.5, 0)
    for camera in reversed(_screen_cameras()):
        if not camera.pixelRect.Contains(Vector2(point.x, point.y)):
            continue
        ray = camera.ScreenPointToRay(point)
        farthest = (camera.farClipPlane - camera.nearClipPlane) / Vector3.Dot(ray.direction, camera.transform.forward)
        hits = [
            (distance, figure.order, each.gameObject)
            for each in camera.shown_among(
                [*world.running(MeshRenderer), *world.running(Flat), *world.running(LineRenderer)]
            )
            for figure in _figures(each, camera)
            if (distance := _distance(figure, ray)) <= farthest
        ]
        wall = min((distance for distance, order, _ in hits if order is None), default=np.inf)
        if seen := [
            (order is not None, order or 0, -distance, owner) for distance, order, owner in hits if distance <= wall
        ]:
            return max(reversed(seen), key=lambda hit: hit[:3])[3]
        if camera.clearFlags is CameraClearFlags.SolidColor:
            return camera.gameObject
    return None


def frame_of(owner: GameObject) -> Rect | None:
    """In the screen's pixels, around what it and its descendants draw."""
    if len(parts := owner.GetComponentsInChildren(Component)) > MOST_FRAMED:
        parts = owner.component_list
    for camera in _screen_cameras():
        corners = [
            np.array([*product(*figure.part.bounds.T, [1])]) @ figure.matrix.T
            for each in parts
            if each.isActiveAndEnabled and camera.cullingMask >> each.gameObject.layer & 1
            for figure in _figures(each, camera)
        ]
        if corners:
            x, y, z, w = camera.world_to_clip() @ np.concatenate(corners).T
            if (z > -w).all():  # They lie beyond the near plane.
                area = camera.pixelRect
                across, up = area.x + area.width * (x / w + 1) / 2, area.y + area.height * (y / w + 1) / 2
                return Rect.MinMaxRect(across.min(), up.min(), across.max(), up.max())
    return None


def _screen_cameras() -> list[Camera]:
    cameras = World.current().running(Camera)
    return sorted((camera for camera in cameras if camera.targetTexture is None), key=lambda camera: camera.depth)


def _figures(each: Component, camera: Camera) -> Iterator[Figure]:
    if isinstance(each, MeshRenderer) and each.shadowCastingMode is not ShadowCastingMode.ShadowsOnly:
        for part in each.mesh.mesh_parts:
            blends = each.transparent or part.blended
            stencil = (each.texture or part.texture) if (blends or part.cutoff) and each.tiling == Vector2.one else None
            if not blends or each.color.a >= FAINTEST:
                yield Figure(part, each.transform.world_matrix(), 0 if blends else None, stencil)
    elif isinstance(each, Flat) and each.color.a >= FAINTEST:
        texture, area = each.picture_and_area()
        quad = np.diag([area.width, area.height, 1.0, 1.0])
        quad[:2, 3] = tuple(area.center)
        stencil = texture if isinstance(each, SpriteRenderer) else None  # Text is hit between its letters too.
        yield Figure(FLAT_QUAD, each.transform.world_matrix() @ quad, each.sortingOrder, stencil)
    elif isinstance(each, LineRenderer) and len(np.unique(each.world_points(), axis=0)) > 1:
        yield Figure(ribbons([Stroke.of(each)], camera), np.eye(4), each.sortingOrder)


def _distance(figure: Figure, ray: Ray) -> float:
    """To the nearest triangle that shows. Möller and Trumbore's test runs only if the ray passes near."""
    (part, matrix, _, stencil), way = figure, np.array(ray.direction.as_tuple)
    turn, shift = matrix[:3, :3], matrix[:3, 3] - ray.origin.as_tuple
    low, high = part.bounds
    centre, reach = turn @ (low + high) / 2 + shift, np.abs(turn) @ (high - low) / 2
    if not centre @ centre - (centre @ way) ** 2 <= reach @ reach:
        return np.inf
    corners = part.vertices[part.triangles]
    a, b, c = (corners[..., :3] @ turn.T + shift).swapaxes(0, 1)
    across, behind = np.cross(way, c - a), np.cross(-a, b - a)
    facing = ((b - a) * across).sum(axis=1)
    with np.errstate(all="ignore"):
        u, v, distances = np.array([(-a * across).sum(axis=1), behind @ way, ((c - a) * behind).sum(axis=1)]) / facing
        is_hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (distances >= 0)
    is_hit &= part.two_sided or (facing > 0) != (np.linalg.det(turn) < 0)
    for at in sorted(np.flatnonzero(is_hit), key=distances.__getitem__):
        uv = (1 - u[at] - v[at], u[at], v[at]) @ corners[at, :, -2:]
        if not isinstance(stencil, Texture2D) or stencil.GetPixelBilinear(*uv).a >= max(part.cutoff, FAINTEST):
            return float(distances[at])
    return np.inf
