"""What one scene run shares with `sentis`. Standard library only, so that importing it costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class RunState:
    forced_backend: str | None = None
    """The name of the backend that every worker must use."""
    seed: int | None = None
    fixed_clock: bool = False
    next_frame: list[Callable[[], None]] = field(default_factory=list)
    """Calls that the frame loop makes, in order, on the next frame."""


_current = RunState()


def current() -> RunState:
    return _current


def reset(*, forced_backend: str | None = None, seed: int | None = None, fixed_clock: bool = False) -> None:
    global _current
    _current = RunState(forced_backend, seed, fixed_clock)
