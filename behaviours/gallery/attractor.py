import numpy as np

from engine import GUI, Graphics, Input, KeyCode, Mesh, MonoBehaviour, Rect, Time
from sentis import BackendType, ComputeTensorData, Functional, FunctionalGraph, FunctionalTensor, Model, Tensor, Worker

from .caption import gallery_scale

SLIDERS = {"lift": (0.6, 1.2), "waist": (0.3, 0.9), "swirl": (0, 6), "speed": (0, 2)}
NEEDLE = Mesh([(0, -1, 0), (1, 0, 0), (-0.5, 0, 0.87), (-0.5, 0, -0.87)], [0, 1, 2, 0, 2, 3, 0, 3, 1, 1, 3, 2])
SLOW, MIDDLING, FAST = np.array([(1, 0.8, 0.3), (1, 0.25, 0.65), (0.25, 0.75, 1)], np.float32)


def build_step(count: int) -> Model:
    """One step of every particle along Aizawa's equations."""
    graph = FunctionalGraph()
    position, knobs = graph.AddInput[float]([count, 3]), graph.AddInput[float]([4])
    lift, waist, swirl, seconds = (knobs[index] for index in range(4))

    def flow(points: FunctionalTensor) -> FunctionalTensor:
        x, y, z = points[:, 0], points[:, 1], points[:, 2]
        rise = 0.6 + lift * y - y * y * y / 3 - (x * x + z * z) * (1 + y / 4) + 0.1 * y * x * x * x
        return Functional.Stack([(y - waist) * x - swirl * z, rise, swirl * x + (y - waist) * z], 1)

    velocity = flow(position + flow(position) * (seconds / 2))
    position = (position + velocity * seconds).Clamp(-3, 3)
    # A few start afresh, so that the shape fills out again after the sliders have collapsed it.
    position = Functional.Where(Functional.Rand([count, 1]) < seconds / 100, Functional.RandN([count, 3]) / 3, position)

    heat = (velocity * velocity).ReduceSum(1, True).Sqrt() / 2.6
    color = SLOW + (heat.Clamp(0, 1) * (MIDDLING - SLOW) + (heat - 1).Clamp(0, 1) * (FAST - MIDDLING))
    graph.AddOutput(position, "positions")
    graph.AddOutput(Functional.Concat([position, velocity, color], 1), "needles")
    return graph.Compile()


class Attractor(MonoBehaviour):
    """Feeds one of a model's outputs back as its input, and draws the other from the buffer where it lies."""

    count: int = 6000
    lift: float = 0.95
    waist: float = 0.7
    swirl: float = 3.5
    speed: float = 0.6

    def OnEnable(self) -> None:
        self._worker = Worker(build_step(self.count), BackendType.GPUCompute)
        self._scatter()
        for _ in range(150):  # So that the first frame already has the shape.
            self._step(self._worker.PeekOutput("positions"), 0.08)

    def Update(self) -> None:
        if Input.GetKeyDown(KeyCode.Space):
            self._scatter()
        self._step(self._worker.PeekOutput("positions"), min(Time.deltaTime * self.speed, 0.05))
        Graphics.DrawMeshInstanced(
            NEEDLE,
            ComputeTensorData.Pin(self._worker.PeekOutput("needles")).buffer,
            rowLength=9,
            headingColumns=(3, 4, 5),
            colorColumns=(6, 7, 8),
            scale=(0.008, 0.09, 0.008),
            unlit=True,
        )

    def OnGUI(self) -> None:
        GUI.scale = gallery_scale()
        GUI.Box(Rect(10, 10, 132, 38 * len(SLIDERS) + 14))
        for row, (name, (low, high)) in enumerate(SLIDERS.items()):
            label, slider = Rect(20, 18 + 38 * row, 112, 16), Rect(20, 34 + 38 * row, 112, 16)
            value = getattr(self, name)
            GUI.Label(label, name.title(), fontSize=12)
            GUI.Label(label, f"{value:.2f}", fontSize=12, color="#b3bfd4", anchor="UpperRight")
            setattr(self, name, GUI.HorizontalSlider(slider, value, low, high))

    def OnDisable(self) -> None:
        self._worker.Dispose()

    def _scatter(self) -> None:
        with Tensor[float](np.random.normal(0, 0.6, (self.count, 3))) as cloud:
            self._step(cloud, 0)

    def _step(self, positions: Tensor[float], seconds: float) -> None:
        with Tensor[float](np.array([self.lift, self.waist, self.swirl, seconds], float)) as knobs:
            self._worker.Schedule(positions, knobs)
