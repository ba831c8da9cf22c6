"""One run of a scene, a frame at a time. The command line and tests both drive it."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine import run_state
from engine.graphics.device import device_if_open
from engine.graphics.screen import set_screen
from engine.idioms import Disposable
from engine.loading.scene_file import SceneFile
from engine.objects.world import begin_world
from engine.rendering.renderer import Renderer
from engine.services import Time

LONGEST_STEP = 1 / 3


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int] | None = None
    """Overrides the scene's own."""
    fps: float = 60
    seed: int | None = None
    backend: str | None = None
    headless: bool = True
    """The clock is then fixed, the seed is 0 unless given, and an exception in a script ends the run."""


class Player(Disposable):
    """Making one builds the scene, the first step awakens it, and Dispose shuts it down."""

    def __init__(self, scene: SceneFile, settings: Settings) -> None:
        self._settings = settings
        seed = 0 if settings.seed is None and settings.headless else settings.seed
        run_state.reset(forced_backend=settings.backend, seed=seed, fixed_clock=settings.headless)
        random.seed(seed)
        np.random.seed(seed)
        Time.time, Time.deltaTime, Time.frameCount = 0.0, 1 / settings.fps, 0
        self.world = begin_world()
        self._frames = run_state.current().frame_loop = run_state.FrameLoop(self.world.failures.report)
        scene.build()
        self._renderer = Renderer(*settings.size or scene.size)
        self.screen = self._renderer.screen
        set_screen(self.screen)

    @property
    def failed(self) -> bool:
        return self._settings.headless and bool(self.world.failures.errors)

    @property
    def finished(self) -> bool:
        return self.failed or self.world.exit_code is not None

    def step(self, elapsed: float | None = None) -> None:
        """Runs one frame, `elapsed` seconds after the last one, or else one fixed step after it."""
        if Time.frameCount == 0:
            self._renderer.require_driver(self.world)
            self.world.awaken()
        elif elapsed is None:
            Time.time = Time.frameCount / self._settings.fps
        else:
            Time.deltaTime = min(elapsed, LONGEST_STEP)
            Time.time += Time.deltaTime
        Time.frameCount += 1
        due = self._frames.next_frame.waiting()
        for phase in (
            self.world.start_new_components,
            lambda: self.world.broadcast("Update"),
            lambda: self._make_deferred_calls(due),
            lambda: self.world.broadcast("LateUpdate"),
            self.world.start_new_components,
            lambda: self._renderer.draw(self.world),
        ):
            if not self.failed:
                phase()
        if device := device_if_open():
            device.collect()
            device.check(f"draw frame {Time.frameCount}")

    def screenshot(self) -> NDArray[np.uint8]:
        """Height x width x RGBA, top row first."""
        if device_if_open() is None:
            return np.zeros((self.screen.height, self.screen.width, 4), np.uint8)
        return self.screen.GetPixelData()

    def Dispose(self) -> None:
        if self.world.playing:
            self.world.shut_down()
        set_screen(None)
        self._renderer.release()
        begin_world()
        run_state.reset()

    def _make_deferred_calls(self, calls: list[run_state.Call]) -> None:
        """Only those that earlier frames left: what this one adds waits for the next."""
        for call in self._frames.next_frame.take_due(calls):
            try:
                call()
            except Exception as error:
                self.world.failures.report(error, "a callback", call)
