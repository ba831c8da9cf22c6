"""Geometry."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.graphics.meshes import MeshBuffers


class Mesh:
    """Triangles that face the side from which their corners run clockwise. It cannot be changed once made."""

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        """`vertices`, `normals` and RGB `colors` are N x 3; `triangles` holds three indices for each triangle.

        Without normals, the triangles that share a vertex are shaded as one smooth surface.
        """
        points, indices = np.array(vertices, np.float32), np.asarray(triangles)
        if points.ndim != 2 or points.shape[1] != 3:
            raise ValueError(f"A Mesh takes vertices shaped (N, 3), not {points.shape}.")
        if indices.dtype.kind not in "iu" or indices.size % 3 or ((indices < 0) | (indices >= len(points))).any():
            raise ValueError(f"A Mesh takes three whole numbers from 0 to {len(points) - 1} for each triangle.")
        self._triangles = indices.reshape(-1, 3).astype(np.uint32)
        columns = {
            "vertices": points,
            "normals": _smooth_normals(points, self._triangles) if normals is None else normals,
            "colors": np.ones_like(points) if colors is None else colors,
        }
        for name, column in columns.items():
            if np.shape(column) != points.shape:
                raise ValueError(f"This Mesh takes {name} shaped {points.shape}, not {np.shape(column)}.")
        self._vertices = np.hstack(list(columns.values()), dtype=np.float32)

    @cached_property
    def _buffers(self) -> MeshBuffers:
        return MeshBuffers(self._vertices, self._triangles)

    def __repr__(self) -> str:
        return f"Mesh({len(self._vertices)} vertices, {len(self._triangles)} triangles)"


def _smooth_normals(points: NDArray[np.float32], triangles: NDArray[np.uint32]) -> NDArray[np.float32]:
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-30)
    return normals
