"""Moves Time on, by frames and by fixed steps."""

from collections.abc import Iterator
from fractions import Fraction
from time import perf_counter

from engine.frame.awaitable import ROUNDING
from engine.frame.run_state import FrameLoop
from engine.frame.services import FIXED_STEP, Time

LONGEST_STEP = 1 / 3


class Clock:
    """It sums fractions, so that no time drifts however long the run."""

    def __init__(self, frames: FrameLoop, fps: float, *, fixed: bool) -> None:
        self._frames = frames
        self._frame_step = 1 / Fraction(fps)
        self._time = self._unscaled_time = Fraction(0)
        self._fixed_time: Fraction | None = None
        Time._started_at = None if fixed else perf_counter()
        Time.frameCount, Time.timeScale, Time.fixedDeltaTime = 0, 1.0, FIXED_STEP
        Time.time = Time.unscaledTime = Time.fixedTime = 0.0
        Time.deltaTime = Time.unscaledDeltaTime = 1 / fps

    def advance(self, elapsed: float | None) -> None:
        """By `elapsed` seconds, or else by one frame's worth."""
        unscaled = self._frame_step if elapsed is None else Fraction(elapsed)
        step = (unscaled if elapsed is None else Fraction(min(elapsed, LONGEST_STEP))) * Fraction(Time.timeScale)
        self._unscaled_time += unscaled
        self._time += step
        Time.unscaledTime, Time.unscaledDeltaTime = float(self._unscaled_time), float(unscaled)
        self._show(float(self._time), float(step))

    def fixed_steps(self) -> Iterator[None]:
        """Stops at each that is due, the first being at time 0. Meanwhile Time tells that step's time, as in Unity."""
        frame = Time.time, Time.deltaTime
        while (due := self._next_fixed_time()) <= float(self._time) + ROUNDING:
            self._fixed_time, Time.fixedTime = due, float(due)
            self._show(Time.fixedTime, Time.fixedDeltaTime)
            yield
        self._show(*frame)

    def _next_fixed_time(self) -> Fraction:
        return Fraction(0) if self._fixed_time is None else self._fixed_time + Fraction(Time.fixedDeltaTime)

    def _show(self, time: float, step: float) -> None:
        Time.time = self._frames.time = time
        Time.deltaTime = step
