"""Unity's static classes."""

import sys

from engine.objects.world import current_world


class _Static(type):
    def __setattr__(cls, name: str, value: object) -> None:
        """Refuses a setting such as Time.timeScale, which nothing would read."""
        if not hasattr(cls, name):
            raise AttributeError(f"{cls.__name__}.{name} is not supported, so setting it would do nothing.")
        super().__setattr__(name, value)


class Time(metaclass=_Static):
    time: float = 0.0
    """Seconds from the first frame to this one."""
    deltaTime: float = 0.0
    """Seconds from the last frame to this one."""
    frameCount: int = 0
    """1 during the first frame."""


class Debug:
    @staticmethod
    def Log(message: object) -> None:
        print(message, flush=True)

    @staticmethod
    def LogWarning(message: object) -> None:
        print(f"warning: {message}", file=sys.stderr, flush=True)

    @staticmethod
    def LogError(message: object) -> None:
        print(f"error: {message}", file=sys.stderr, flush=True)


class Application(metaclass=_Static):
    @staticmethod
    def Quit(exitCode: int = 0) -> None:
        """Ends the run once this frame is done."""
        current_world().quit(exitCode)
