"""Unity's static classes."""

import sys
from numbers import Real
from time import perf_counter
from typing import TextIO

from engine.base.pipes import CLOSED_PIPE, discard_output, is_closed_pipe, writable
from engine.frame import run_state
from engine.objects.fields import Range
from engine.objects.world import current_world

FIXED_STEP = 0.02
TIME_SETTINGS = {"timeScale": Range(0, 100), "fixedDeltaTime": Range(0.0001, 10)}


class _Static(type):
    def __setattr__(cls, name: str, value: object) -> None:
        """Refuses a setting such as Application.targetFrameRate, which nothing would read."""
        if not hasattr(cls, name):
            raise AttributeError(f"{cls.__name__}.{name} is not supported, so setting it would do nothing.")
        super().__setattr__(name, value)


class _TimeSettings(_Static):
    def __setattr__(cls, name: str, value: object) -> None:
        if limits := TIME_SETTINGS.get(name):
            if not (isinstance(value, Real) and limits.low <= float(value) <= limits.high):
                raise ValueError(f"Time.{name} is a number {limits}, not {value!r}.")
            value = float(value)
        super().__setattr__(name, value)


class _RealTime:
    def __get__(self, instance: object, owner: type["Time"]) -> float:
        return owner.unscaledTime if owner._started_at is None else perf_counter() - owner._started_at


class Time(metaclass=_TimeSettings):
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
    """Scaled seconds from one FixedUpdate to the next."""
    realtimeSinceStartup = _RealTime()
    """Real seconds since the scene was loaded. Under a fixed clock it is unscaledTime, so that runs repeat."""

    _started_at: float | None = None


class Debug:
    @staticmethod
    def Log(message: object) -> None:
        _log(str(message), sys.stdout)

    @staticmethod
    def LogWarning(message: object) -> None:
        _log(f"warning: {message}", sys.stderr)

    @staticmethod
    def LogError(message: object) -> None:
        _log(f"error: {message}", sys.stderr)


def _log(line: str, stream: TextIO) -> None:
    if observer := run_state.observer:
        observer.log.append(line)
    try:
        print(writable(line, stream), file=stream, flush=True)
    except OSError as error:
        if not is_closed_pipe(error) or run_state.current().frame_loop is None:
            raise
        discard_output(stream)
        current_world().quit(current_world().exit_code or CLOSED_PIPE)


class Application(metaclass=_Static):
    @staticmethod
    def Quit(exitCode: int = 0) -> None:
        """Ends the run once this frame is done."""
        current_world().quit(exitCode)
