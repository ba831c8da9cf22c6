"""Time, and the order of a frame."""

from collections.abc import Iterator
from fractions import Fraction
from numbers import Real
from time import perf_counter

from engine.base.ranges import Range
from engine.base.statics import StaticClass
from engine.frame import run_state
from engine.frame.awaitable import ROUNDING
from engine.frame.subsystem import Phase, Subsystem

LONGEST_STEP, FIXED_STEP = 1 / 3, 0.02
SETTINGS = {"timeScale": Range(0, 100), "fixedDeltaTime": Range(0.0001, 10)}


class Clock(Subsystem):
    """It sums fractions, so that no time drifts however long the run."""

    def __init__(self) -> None:
        self._frame_step = self._time = self._unscaled_time = Fraction(0)
        self._fixed_time: Fraction | None = None
        self._started_at: float | None = None

    def start(self, fps: float) -> None:
        self._frame_step = 1 / Fraction(fps)
        self._started_at = None if run_state.current().fixed_clock else perf_counter()
        Time.frameCount, Time.timeScale, Time.fixedDeltaTime = 0, 1.0, FIXED_STEP
        Time.time = Time.unscaledTime = Time.fixedTime = 0.0
        Time.deltaTime = Time.unscaledDeltaTime = 1 / fps

    def phases(self, elapsed: float | None) -> Iterator[Phase]:
        """Those of one frame, in Unity's order. It comes `elapsed` seconds after the last, or else one step after."""
        if Time.frameCount == 0:
            yield from (Phase.PREPARE, Phase.AWAKE)
        else:
            self._advance(elapsed)
        Time.frameCount += 1
        yield from (Phase.INPUT, Phase.LOAD_SCENES, Phase.MEDIA, Phase.START)
        for _ in self._fixed_steps():
            yield from (Phase.FIXED_UPDATE, Phase.AFTER_FIXED_UPDATE)
        yield from (Phase.UPDATE, Phase.AFTER_UPDATE, Phase.LATE_UPDATE, Phase.START, Phase.DESTROY)
        yield from (Phase.RENDER, Phase.GUI, Phase.END_OF_FRAME, Phase.DESTROY)

    def real_time(self) -> float:
        return Time.unscaledTime if self._started_at is None else perf_counter() - self._started_at

    def _advance(self, elapsed: float | None) -> None:
        unscaled = self._frame_step if elapsed is None else Fraction(elapsed)
        step = (unscaled if elapsed is None else Fraction(min(elapsed, LONGEST_STEP))) * Fraction(Time.timeScale)
        self._unscaled_time += unscaled
        self._time += step
        Time.unscaledTime, Time.unscaledDeltaTime = float(self._unscaled_time), float(unscaled)
        _show(float(self._time), float(step))

    def _fixed_steps(self) -> Iterator[None]:
        """Stops at each that is due, the first being at time 0. Meanwhile Time tells that step's time, as in Unity."""
        frame = Time.time, Time.deltaTime
        while (due := self._next_fixed_time()) <= float(self._time) + ROUNDING:
            self._fixed_time, Time.fixedTime = due, float(due)
            _show(Time.fixedTime, Time.fixedDeltaTime)
            yield
        _show(*frame)

    def _next_fixed_time(self) -> Fraction:
        return Fraction(0) if self._fixed_time is None else self._fixed_time + Fraction(Time.fixedDeltaTime)


def _show(time: float, step: float) -> None:
    Time.time, Time.deltaTime = time, step
    if frames := run_state.current().frame_loop:
        frames.time = time


class _TimeClass(StaticClass):
    def __setattr__(cls, name: str, value: object) -> None:
        if limits := SETTINGS.get(name):
            if not (isinstance(value, Real) and limits.low <= float(value) <= limits.high):
                raise ValueError(f"Time.{name} is a number {limits}, not {value!r}.")
            value = float(value)
        super().__setattr__(name, value)


class _RealTime:
    """Unlike a static property, it lets a test patch it."""

    def __get__(self, instance: object, owner: type) -> float:
        return Clock.current().real_time()


class Time(metaclass=_TimeClass):
    """The scene's clock. A script may set timeScale and fixedDeltaTime."""

    time: float = 0.0
    """Seconds from the first frame to this one, scaled by timeScale. In FixedUpdate it is fixedTime."""
    deltaTime: float = 0.0
    """Seconds from the last frame to this one, scaled by timeScale. In FixedUpdate it is fixedDeltaTime."""
    frameCount: int = 0
    """1 during the first frame."""
    timeScale: float = 1.0
    """How fast time passes from the next frame on. 0 pauses FixedUpdate and WaitForSeconds, but not Update."""
    unscaledTime: float = 0.0
    """Seconds from the first frame to this one, whatever the timeScale."""
    unscaledDeltaTime: float = 0.0
    """Seconds from the last frame to this one, whatever the timeScale."""
    fixedTime: float = 0.0
    """The time of the latest FixedUpdate."""
    fixedDeltaTime: float = FIXED_STEP
    """Scaled seconds from one FixedUpdate to the next, 0.02 at first."""
    realtimeSinceStartup = _RealTime()
    """Real seconds since the scene was loaded. Under a fixed clock it is unscaledTime, so that runs repeat."""
