"""What a coroutine yields to wait for longer, or for another moment, than the next frame's."""

from collections.abc import Callable, Iterator

from engine.frame.awaitable import Awaitable, as_seconds
from engine.frame.clock import Time
from engine.objects.coroutines import Wait


class WaitForSeconds(Wait):
    """Resumes on the first frame that is this much later by Time.time, which Time.timeScale slows or stops."""

    def __init__(self, seconds: float) -> None:
        self._seconds = as_seconds(seconds)

    def wait_steps(self) -> Iterator[object]:
        yield Awaitable.WaitForSecondsAsync(self._seconds)


class WaitForSecondsRealtime(Wait):
    """Resumes on the first frame that is this much later by Time.realtimeSinceStartup."""

    def __init__(self, time: float) -> None:
        self._seconds = as_seconds(time)

    def wait_steps(self) -> Iterator[object]:
        yield Awaitable.after_seconds(self._seconds, lambda: Time.realtimeSinceStartup)


class WaitForEndOfFrame(Wait):
    """Resumes once this frame is drawn."""

    def wait_steps(self) -> Iterator[object]:
        yield Awaitable.EndOfFrameAsync()


class WaitForFixedUpdate(Wait):
    """Resumes after the next round of FixedUpdate."""

    def wait_steps(self) -> Iterator[object]:
        yield Awaitable.FixedUpdateAsync()


class _WaitForAnswer(Wait):
    _answer: bool

    def __init__(self, predicate: Callable[[], object]) -> None:
        if not callable(predicate):
            kind = type(self).__name__
            raise TypeError(f"{kind} takes a function, as in {kind}(lambda: self.busy), not {predicate!r}.")
        self._predicate = predicate

    def wait_steps(self) -> Iterator[object]:
        yield None
        while bool(self._predicate()) != self._answer:
            yield None


class WaitUntil(_WaitForAnswer):
    """Calls the function once a frame, from the next one on, and resumes when it returns true."""

    _answer = True


class WaitWhile(_WaitForAnswer):
    """Calls the function once a frame, from the next one on, and resumes when it returns false."""

    _answer = False
