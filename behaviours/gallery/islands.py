import math

import numpy as np
from numpy.typing import NDArray

from engine import ComputeShader, IJobParallelFor, Input, MonoBehaviour, RenderTexture, Screen, Time, Vector2
from sentis import (
    BackendType,
    ComputeTensorData,
    CPUTensorData,
    ModelAsset,
    ModelLoader,
    Tensor,
    TensorShape,
    TextureConverter,
    Worker,
)

Field = NDArray[np.float32]
TILE = 1024
LAYERS = ((360, 0.36), (97, 0.14))
"""For each layer of noise: how many of its cells span the map's height, and its weight."""


def fractal_tile(seed: int) -> Field:
    """Noise with a deviation of 1, which joins up at its edges."""
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE))
    spectrum = np.fft.rfft2(np.random.default_rng(seed).normal(size=(TILE, TILE))) / (frequency**2 + 0.004**2) ** 1.02
    tile = np.fft.irfft2(spectrum)
    return np.asarray((tile - tile.mean()) / tile.std(), np.float32)


def resample_rows(tile: Field, places: NDArray[np.float64]) -> Field:
    whole, fraction = np.divmod(places, 1)
    above, below = (tile[(whole.astype(int) + step) % len(tile)] for step in (0, 1))
    return np.asarray(above + (below - above) * fraction[:, None].astype(np.float32))


class TerrainJob(IJobParallelFor):
    """Fills rows of heights with layers of noise. `view` is where the map's corner is, in heights of the map."""

    def __init__(self, heights: Field, tile: Field, view: Vector2, tide: float) -> None:
        self.heights, self.tile, self.view, self.tide = heights, tile, view, tide

    def Execute(self, start: int, stop: int) -> None:
        rows, columns = self.heights.shape
        x, y = np.arange(columns) / rows + self.view.x, np.arange(start, stop) / rows + self.view.y
        self.heights[start:stop] = -self.tide
        for cells, weight in LAYERS:
            self.heights[start:stop] += weight * resample_rows(resample_rows(self.tile, y * cells).T, x * cells).T


class Islands(MonoBehaviour):
    """A job fills one tensor on the CPU while a compute shader fills another on the GPU. A model paints both."""

    modelAsset: ModelAsset
    cloudShader: ComputeShader
    rows: int = 288
    """The most that the map has, however large the window."""
    tide: float = 0.08
    overcast: float = 0.35
    seed: int = 0

    def Awake(self) -> None:
        self._kernel = self.cloudShader.FindKernel("Clouds")  # Without compute shaders, this says so and stops us.
        self._tile, self._view = fractal_tile(self.seed), Vector2.zero

    def OnEnable(self) -> None:
        self._worker = Worker(ModelLoader.Load(self.modelAsset), BackendType.GPUCompute)

    def Update(self) -> None:
        self._view += Vector2(0.03 + Input.GetAxis("Horizontal"), -Input.GetAxis("Vertical")) * Time.deltaTime
        if Input.GetMouseButton(0):
            self.overcast = 0.8 * Input.mousePosition.x / Screen.width
            self.tide = Input.mousePosition.y / Screen.height - 0.4

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        rows = min(self.rows, source.height)
        columns = math.ceil(rows * source.width / source.height)
        shape = TensorShape(1, 1, rows, columns)
        with Tensor[float](shape) as heights, Tensor[float](shape) as clouds:
            cpu = CPUTensorData.Pin(heights)
            land = cpu.array.GetNativeArrayHandle().reshape(rows, columns)
            cpu.fence = TerrainJob(land, self._tile, self._view, self.tide).Schedule(rows, 90, cpu.reuse)

            shader, kernel = self.cloudShader, self._kernel
            shader.SetBuffer(kernel, "cover", ComputeTensorData.Pin(clouds).buffer)
            shader.SetInts("size", columns, rows)
            shader.SetFloats("drift", (self._view.x * 3.5 + Time.time * 0.15) % 256, self._view.y * 5 % 256)
            shader.SetFloat("overcast", self.overcast)
            shader.Dispatch(kernel, math.ceil(columns / 64), rows, 1)

            self._worker.Schedule(heights, clouds)  # This waits for the job's fence.
        TextureConverter.RenderToTexture(self._worker.PeekOutput(), destination)

    def OnDisable(self) -> None:
        self._worker.Dispose()
