"""Sorts what there is to draw into few draw calls: the opaque, then the transparent from back to front."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.graphics.instances import BufferInstances
from engine.graphics.mesh_drawing import Batch, Look, Rows
from engine.maths.vector import Vector3
from engine.objects.attachment import lifecycle_of
from engine.objects.transform import Transform
from engine.objects.world import World
from engine.rendering.components import MeshRenderer
from engine.rendering.flat import FLAT_QUAD, Flat

Layered = tuple[Look, Rows, int]
"""Transparent instances, with their sorting order."""


def gather_batches(world: World, queued: Sequence[BufferInstances], forward: Vector3) -> list[Batch]:
    meshes = list(_mesh_batches(world.running(MeshRenderer)))
    buffers = [
        (Look(part, each.texture or part.texture, each.transparent or part.blended), each)
        for each in queued
        for part in each.parts
    ]
    layered = [*((look, rows, 0) for look, rows in meshes if look.blended), *_flat_batches(world.running(Flat))]
    # Where a buffer's copies stand is known only to the GPU, so they come last among those of order 0.
    return [
        *(batch for batch in meshes if not batch[0].blended),
        *(batch for batch in buffers if not batch[0].blended),
        *_back_to_front([each for each in layered if each[2] <= 0], forward),
        *(batch for batch in buffers if batch[0].blended),
        *_back_to_front([each for each in layered if each[2] > 0], forward),
    ]


def _mesh_batches(renderers: Sequence[MeshRenderer]) -> Iterator[tuple[Look, Rows]]:
    if not renderers:
        return
    groups: defaultdict[tuple[Any, ...], list[int]] = defaultdict(list)
    for index, each in enumerate(renderers):
        groups[each.mesh, each.texture, each.transparent, each.tiling.x, each.tiling.y].append(index)
    rows = _instance_rows(_world_matrices(renderers), renderers, [each.unlit for each in renderers])
    for (mesh, texture, transparent, *tiling), indices in groups.items():
        for part in mesh.mesh_parts:
            yield Look(part, texture or part.texture, transparent or part.blended, (*tiling, 0, 0)), rows[indices]


def _flat_batches(flats: Sequence[Flat]) -> Iterator[Layered]:
    if not flats:
        return
    textures, areas = zip(*(each.picture_and_area() for each in flats), strict=True)
    x, y, width, height = np.array([tuple(area) for area in areas], float).T
    quad = np.tile(np.eye(4), (len(flats), 1, 1))
    quad[:, 0, 0], quad[:, 1, 1], quad[:, 0, 3], quad[:, 1, 3] = width, height, x + width / 2, y + height / 2
    rows = _instance_rows(_world_matrices(flats) @ quad, flats, [True] * len(flats))
    for index, (flat, texture) in enumerate(zip(flats, textures, strict=True)):
        yield Look(FLAT_QUAD, texture, blended=True), rows[index : index + 1], flat.sortingOrder


def _back_to_front(layered: Sequence[Layered], forward: Vector3) -> Iterator[Batch]:
    """Neighbours in that order share a draw call if they look alike."""
    if not layered:
        return
    looks = list(dict.fromkeys(look for look, _, _ in layered))
    numbers = {look: number for number, look in enumerate(looks)}
    lengths = [len(rows) for _, rows, _ in layered]
    look_numbers, orders = np.repeat([(numbers[look], order) for look, _, order in layered], lengths, axis=0).T
    rows = np.concatenate([rows for _, rows, _ in layered])
    sequence = np.lexsort((-(rows[:, 3:12:4] @ tuple(forward)), orders))
    for run in np.split(sequence, np.flatnonzero(np.diff(look_numbers[sequence])) + 1):
        yield looks[look_numbers[run[0]]], rows[run]


def _instance_rows(matrices: NDArray[np.float64], owners: Sequence[MeshRenderer | Flat], unlit: list[bool]) -> Rows:
    colors = [(color.r, color.g, color.b, color.a) for each in owners for color in [each.color]]
    return np.column_stack([matrices[:, :3].reshape(-1, 12), colors, np.array(unlit, bool)]).astype(np.float32)


def _world_matrices(owners: Sequence[MeshRenderer | Flat]) -> NDArray[np.float64]:
    """Each one's `Transform.world_matrix`, worked out for all at once, as one at a time costs ten times as much."""
    numbers: list[float] = []
    parents: dict[Transform | None, int] = {}
    for each in owners:
        transform = lifecycle_of(each).owner.transform
        at, turn, size = transform.localPosition, transform.localRotation, transform.localScale
        parent = parents.setdefault(transform.parent_link, len(parents))
        numbers += (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w, size.x, size.y, size.z, parent)
    table = np.array(numbers, float).reshape(len(owners), -1)
    local = np.tile(np.eye(4), (len(owners), 1, 1))
    axis, w = table[:, None, 3:6], table[:, None, 6:7]
    twice = 2 * np.cross(axis, np.eye(3))
    turned_axes = np.eye(3) + w * twice + np.cross(axis, twice)
    local[:, :3, :3] = turned_axes.swapaxes(1, 2) * table[:, None, 7:10]
    local[:, :3, 3] = table[:, :3]
    above: NDArray[np.float64] = np.array([parent.world_matrix() if parent else np.eye(4) for parent in parents])
    return above.take(table[:, 10].astype(int), axis=0) @ local
