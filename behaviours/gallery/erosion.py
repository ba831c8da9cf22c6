from collections import deque

import numpy as np

from engine import GUI, Awaitable, Input, KeyCode, MonoBehaviour, Screen, Time
from sentis import BackendType, ModelAsset, ModelLoader, Tensor, TensorShape, Worker

from .caption import gallery_scale
from .hills import smooth_hill
from .mountain import Mountain

GRAPH_FRAMES = 95
GRAPH_SECONDS = 0.25


class Erosion(MonoBehaviour):
    """Raises one hill after another, and has a heavy model carve valleys in it without holding up a frame."""

    mountain: Mountain
    modelAsset: ModelAsset
    backend: BackendType = BackendType.GPUCompute
    timeBudget: float = 0.008
    """Seconds of each frame that the model may take."""
    spread: bool = True
    """Turn it off to run the whole model in one frame, and see the picture stutter."""
    pause: float = 2.5
    """Seconds for which a finished mountain stays."""

    def Awake(self) -> None:
        self._stage, self._progress = "", 0.0
        self._frame_times: deque[float] = deque([0.0], GRAPH_FRAMES)

    async def Start(self) -> None:
        random = np.random.default_rng(np.random.randint(2**31))  # So that it follows --seed.
        with Worker(ModelLoader.Load(self.modelAsset), self.backend) as worker:
            worker.WarmUp()
            while True:
                hill = smooth_hill(random)
                self.mountain.Become(hill, np.zeros_like(hill))
                with Tensor[float](TensorShape(1, 1, *hill.shape), hill) as heights:
                    await self._run(worker, heights)
                with await worker.PeekOutput().ReadbackAndCloneAsync() as land:
                    self.mountain.Become(*land.ToReadOnlyArray()[0])
                await Awaitable.WaitForSecondsAsync(self.pause)

    async def _run(self, worker: Worker, heights: Tensor[float]) -> None:
        frames = 0
        # An endless budget is one step, which is the same as worker.Schedule(heights).
        for _ in worker.ScheduleIterable(heights, timeBudget=self.timeBudget if self.spread else 1e9):
            frames += 1
            self._stage, self._progress = f"Eroding: frame {frames}", worker.scheduleProgress
            await Awaitable.NextFrameAsync()
        self._stage, self._progress = f"Eroded in {frames} frame{'s' * (frames != 1)}", 1

    def Update(self) -> None:
        self._frame_times.append(Time.unscaledDeltaTime)
        self.spread ^= Input.GetKeyDown(KeyCode.Space)

    def OnGUI(self) -> None:
        if min(Screen.width, Screen.height) < 200:
            return  # The panel would hide the mountain.
        GUI.scale = gallery_scale()
        GUI.Box((10, 10, 170, 128))
        GUI.Label((20, 16, 150, 0), self._stage, fontSize=13)
        GUI.DrawRect((20, 38, 150, 6), "#ffffff30", borderRadius=3)
        GUI.DrawRect((20, 38, 150 * self._progress, 6), "#ffc24b", borderRadius=3)
        GUI.Label((20, 51, 150, 0), f"Slowest frame: {1000 * max(self._frame_times):.0f} ms", fontSize=13)
        heights = np.minimum(self._frame_times, GRAPH_SECONDS) / GRAPH_SECONDS
        GUI.DrawLines([(20 + 150 * i / GRAPH_FRAMES, 104 - 32 * h) for i, h in enumerate(heights)], "#7fe0c0", 1.5)
        self.spread = GUI.Toggle((20, 111, 150, 20), self.spread, "Spread over frames")
