import numpy as np
from numpy.typing import NDArray

from engine import Mesh, MeshRenderer, MonoBehaviour, Time

from .hills import CELLS

HEIGHT = 0.44
PAINT_BY_HEIGHT = {
    -0.17: (0.2, 0.6, 0.8),  # The same as the lake, so that the map's edge is not seen.
    -0.02: (0.5, 0.95, 0.92),
    0.015: (1.0, 0.92, 0.7),
    0.08: (0.6, 0.75, 0.32),
    0.33: (0.27, 0.55, 0.3),
    0.6: (0.66, 0.58, 0.52),
}
SNOW, RIVER = (1, 1, 1), (0.4, 0.78, 1)


class Mountain(MonoBehaviour):
    """A height map, 2 across, that grows into each new shape that it is given."""

    seconds: float = 0.5

    def Awake(self) -> None:
        self._renderer = self.gameObject.AddComponent(MeshRenderer, enabled=False)
        self._z, self._x = np.mgrid[-1 : 1 : CELLS * 1j, -1 : 1 : CELLS * 1j]
        corner = np.arange(CELLS**2).reshape(CELLS, CELLS)[np.hypot(self._x, self._z) < 0.98]
        self._triangles = corner[:, None] + (0, CELLS, CELLS + 1, 0, CELLS + 1, 1)
        self._shown: NDArray[np.float32] | None = None
        self._seconds_left = 0.0

    def Become(self, heights: NDArray[np.float32], wetness: NDArray[np.float32]) -> None:
        y = HEIGHT * heights.clip(min=0)
        along_z, along_x = np.gradient(y, 2 / CELLS)
        normals = np.dstack([-along_x, np.ones_like(heights), -along_z])
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        paints = np.transpose(list(PAINT_BY_HEIGHT.values()))
        colors = np.dstack([np.interp(heights, list(PAINT_BY_HEIGHT), paint) for paint in paints])
        colors *= 1 - 0.4 * (wetness * (heights > 0))[..., None]
        for paint, cover in ((RIVER, 3 * (wetness - 0.5)), (SNOW, 9 * (heights - 0.8 + 0.2 * wetness))):
            colors += (paint - colors) * cover.clip(0, 1)[..., None]
        self._wanted = np.dstack([self._x, y, self._z, normals, colors]).astype(np.float32).reshape(-1, 9)
        self._seconds_left = self.seconds

    def LateUpdate(self) -> None:
        if self._seconds_left <= 0:
            return
        shown = self._wanted if self._shown is None else self._shown
        self._shown = shown + (self._wanted - shown) * min(Time.deltaTime / self._seconds_left, 1)
        self._seconds_left -= Time.deltaTime
        vertices, normals, colors = np.hsplit(self._shown, 3)
        self._renderer.mesh = Mesh(vertices, self._triangles, normals=normals, colors=colors)
        self._renderer.enabled = True
