"""One run of a scene, a frame at a time. The command line and tests both drive it."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.base.idioms import Disposable
from engine.frame import run_state
from engine.frame.clock import Clock
from engine.frame.run_state import Call, CallQueue, FrameLoop
from engine.frame.services import Time
from engine.frame.tasks import finish_jobs
from engine.graphics.device import device_if_open
from engine.graphics.screen import set_screen
from engine.gui.frame import draw_gui
from engine.input.devices import begin_input_frame, reset_input
from engine.loading.scene_file import SceneFile
from engine.loading.scene_manager import load_requested_scene
from engine.media.sources import advance_sources, close_sources
from engine.objects.world import begin_world
from engine.rendering.renderer import Renderer


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int] | None = None
    """Overrides the scene's own."""
    fps: float = 60
    seed: int | None = None
    backend: str | None = None
    headless: bool = True
    """The clock is then fixed, the seed is 0 unless given, and an exception in a script ends the run."""
    recorded: bool = False
    """The clock is then fixed in a window too, so that the clip is even however long its frames took."""


class Player(Disposable):
    """Making one builds the scene, the first step awakens it, and Dispose shuts it down."""

    def __init__(self, scene: SceneFile | None, settings: Settings) -> None:
        self._settings = settings
        seed = 0 if settings.seed is None and settings.headless else settings.seed
        fixed_clock = settings.headless or settings.recorded
        run_state.reset(forced_backend=settings.backend, seed=seed, fixed_clock=fixed_clock)
        random.seed(seed)
        np.random.seed(seed)
        reset_input()
        self.world = begin_world()
        self._frames = run_state.current().frame_loop = FrameLoop(self.world.failures.report)
        self._clock = Clock(self._frames, settings.fps, fixed=fixed_clock)
        self._renderer = Renderer(*settings.size or (scene.size if scene else (1, 1)))
        self.screen = self._renderer.screen
        try:
            if scene:
                scene.build()
        except BaseException:
            self.Dispose()
            raise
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
        else:
            self._clock.advance(elapsed)
        Time.frameCount += 1
        asked_earlier = self._frames.next_frame.waiting()  # What this frame adds waits for the next.
        for phase in (
            begin_input_frame,
            lambda: load_requested_scene(self.world),
            advance_sources,
            self.world.start_new_components,
            self._run_fixed_steps,
            lambda: self.world.broadcast("Update"),
            lambda: self._make_calls(self._frames.next_frame, asked_earlier),
            lambda: self.world.broadcast("LateUpdate"),
            self.world.start_new_components,
            self.world.finish_destroying,
            lambda: self._renderer.draw(self.world),
            lambda: draw_gui(self.world, self.screen),
            lambda: self._make_calls(self._frames.end_of_frame),
            self.world.finish_destroying,
        ):
            if not self.failed:
                phase()
        if device := device_if_open():
            device.collect()
            device.check(f"draw frame {Time.frameCount}")

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self.screen.width, self.screen.height):
            self._renderer.resize(width, height)

    def screenshot(self) -> NDArray[np.uint8]:
        """Height x width x RGBA, top row first."""
        if device_if_open() is None:
            return np.zeros((self.screen.height, self.screen.width, 4), np.uint8)
        return self.screen.GetPixelData()

    def Dispose(self) -> None:
        if self.world.playing:
            self.world.shut_down()
        finish_jobs()
        close_sources()
        set_screen(None)
        self._renderer.release()
        begin_world()
        run_state.reset()

    def _run_fixed_steps(self) -> None:
        for _ in self._clock.fixed_steps():
            if not self.failed:
                self.world.broadcast("FixedUpdate")
                self._make_calls(self._frames.after_fixed_update)

    def _make_calls(self, queue: CallQueue, calls: list[Call] | None = None) -> None:
        for callback in queue.take_due(queue.waiting() if calls is None else calls):
            try:
                callback()
            except SystemExit as request:
                self.world.quit(request.code)
            except Exception as error:
                self.world.failures.report(error, "a callback")
