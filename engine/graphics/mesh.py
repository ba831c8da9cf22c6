"""Geometry."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.graphics.mesh_drawing import MeshPart
from engine.graphics.mesh_files import read_mesh_file


class Mesh:
    """Triangles that face the side from which their corners run clockwise. It cannot be changed once made."""

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uv: ArrayLike | None = None,
    ) -> None:
        """`vertices` and `normals` are N x 3, `colors` N x 3 or 4, and `uv` N x 2, from a texture's bottom left.

        `triangles` holds three indices for each triangle.
        Without normals, the triangles that share a vertex are shaded as one smooth surface.
        """
        points, indices = np.array(vertices, np.float32), np.asarray(triangles)
        if points.ndim != 2 or points.shape[1] != 3:
            raise ValueError(f"A Mesh takes vertices shaped (N, 3), not {points.shape}.")
        if indices.dtype.kind not in "iu" or indices.size % 3 or ((indices < 0) | (indices >= len(points))).any():
            raise ValueError(f"A Mesh takes three whole numbers from 0 to {len(points) - 1} for each triangle.")
        corners = indices.reshape(-1, 3).astype(np.uint32)
        colors = np.ones_like(points) if colors is None else colors
        if np.shape(colors) == points.shape:
            colors = np.column_stack([colors, np.ones(len(points))])
        columns = {
            "normals": (_smooth_normals(points, corners) if normals is None else normals, 3),
            "colors": (colors, 4),
            "uv": (np.zeros((len(points), 2)) if uv is None else uv, 2),
        }
        for name, (column, width) in columns.items():
            if np.shape(column) != (len(points), width):
                raise ValueError(f"This Mesh takes {name} shaped {(len(points), width)}, not {np.shape(column)}.")
        rows = np.hstack([points, *(column for column, _ in columns.values())], dtype=np.float32)
        self.mesh_parts: tuple[MeshPart, ...] = (MeshPart(rows, corners),)

    @classmethod
    def Load(cls, path: str | Path) -> "Mesh":
        """Reads a glTF, GLB or OBJ file whole, with its colours and textures. It needs the `meshes` extra."""
        parts = []
        for each in read_mesh_file(Path(path)):
            (bare,) = Mesh(
                each.vertices, each.triangles, normals=each.normals, colors=each.colors, uv=each.uv
            ).mesh_parts
            parts.append(replace(bare, texture=each.texture, blended=each.finish.blended, cutoff=each.finish.cutoff))
        mesh = cls.__new__(cls)
        mesh.mesh_parts = tuple(parts)
        return mesh

    def __repr__(self) -> str:
        vertices, triangles = np.sum([(len(part.vertices), len(part.triangles)) for part in self.mesh_parts], axis=0)
        return f"Mesh({vertices} vertices, {triangles} triangles)"


def _smooth_normals(points: NDArray[np.float32], triangles: NDArray[np.uint32]) -> NDArray[np.float32]:
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-30)
    return normals
