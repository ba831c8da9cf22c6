"""The textures that are playing, and the clock that they follow."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Protocol
from weakref import WeakKeyDictionary

from engine.base.errors import UserError
from engine.frame import run_state

THREAD_NAME = "media source"
LONGEST_CLOSING = 2.0


class Source(Protocol):
    def _begin_frame(self) -> None: ...

    def _end_run(self) -> None: ...

    def _has_ended(self) -> bool | None:
        """None for one that never will."""


_in_use: WeakKeyDictionary[Source, None] = WeakKeyDictionary()
_frame_time = 0.0


def follow_frames(source: Source) -> None:
    _in_use[source] = None


def advance_sources() -> None:
    """Gives each source the picture that it shows throughout this frame."""
    global _frame_time
    if frames := run_state.current().frame_loop:
        _frame_time = frames.time
    for source in list(_in_use):
        source._begin_frame()


def videos_have_ended() -> bool:
    """Whether some source has an end, and all that do have reached it."""
    ends = [ended for source in list(_in_use) if (ended := source._has_ended()) is not None]
    return bool(ends) and all(ends)


def close_sources() -> None:
    """Stops every source, and waits until their files and devices are closed."""
    global _frame_time
    for source in list(_in_use):
        source._end_run()
    _in_use.clear()
    _frame_time = 0.0
    for thread in threading.enumerate():
        if thread.name.startswith(THREAD_NAME):
            thread.join(LONGEST_CLOSING)  # A camera's driver can hang.


def in_scene() -> bool:
    return run_state.current().frame_loop is not None


def now() -> float:
    """The time of the scene's frame, even in FixedUpdate. Outside a scene it is the real time."""
    return _frame_time if in_scene() else perf_counter()


def may_wait() -> bool:
    """Whether the right picture matters more than a prompt one, as it does wherever no frame is due in real time."""
    return run_state.current().fixed_clock or not in_scene()


@contextmanager
def needing_pyav(purpose: str) -> Iterator[None]:
    """Goes round an import."""
    try:
        yield
    except ImportError:
        raise UserError(f"{purpose} needs PyAV. Install it with: pip install 'sentis-host[video]'") from None
