"""How a part of the engine keeps its state, and joins a run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from typing import Self, TypeAlias, cast

from engine.frame import run_state


class Phase(Enum):
    """A moment in a frame. `Clock.phases` has their order."""

    PREPARE = auto()
    AWAKE = auto()
    INPUT = auto()
    LOAD_SCENES = auto()
    MEDIA = auto()
    START = auto()
    MOUSE = auto()
    FIXED_UPDATE = auto()
    PHYSICS = auto()
    AFTER_FIXED_UPDATE = auto()
    UPDATE = auto()
    AFTER_UPDATE = auto()
    LATE_UPDATE = auto()
    DESTROY = auto()
    RENDER = auto()
    GUI = auto()
    END_OF_FRAME = auto()


PhaseSteps: TypeAlias = Mapping[Phase, Callable[[], object]]


class Subsystem:
    """Each run makes its own, so there is nothing to reset. Outside a scene, one is made when it is first used."""

    @classmethod
    def current(cls) -> Self:
        subsystems = run_state.current().subsystems
        if cls not in subsystems:
            subsystems[cls] = cls()
        return cast(Self, subsystems[cls])

    @classmethod
    @contextmanager
    def set_aside(cls, spare: Self | None = None) -> Iterator[Self]:
        """Meanwhile `spare` or a new one stands in, so that nothing in the block can touch the running one."""
        subsystems, running = run_state.current().subsystems, cls.current()
        subsystems[cls] = spare = spare or cls()
        try:
            yield spare
        finally:
            subsystems[cls] = running

    def steps(self) -> PhaseSteps:
        """What it does in each phase that concerns it."""
        return {}

    def end(self) -> None:
        """Lets go of whatever must not wait for the garbage collector. If interrupted, it is called again."""
