"""Keeps a window's frames to a rate."""

from time import perf_counter, sleep


class FrameCap:
    """Frames are due on a schedule, so a sleep that runs over does not slow the rate. A late frame is not made up."""

    def __init__(self, fps: float) -> None:
        self._period = 1 / fps
        self._due: float | None = None
        self._last = 0.0

    def wait(self) -> float:
        """Returns the seconds since the last call."""
        now = perf_counter()
        if self._due is None:
            self._due = self._last = now
        elif now < self._due:
            sleep(self._due - now)
        self._due = max(self._due, now) + self._period
        earlier, self._last = self._last, perf_counter()
        return self._last - earlier
