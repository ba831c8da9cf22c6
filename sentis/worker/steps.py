"""A run in steps, as a command buffer holds it."""

from collections.abc import Callable, Iterator

from engine.base.idioms import Steps
from sentis.errors import TensorStateError


class RecordedSteps:
    """Executing the first step starts the run anew."""

    def __init__(self, begin: Callable[[], Iterator[None]], count: int) -> None:
        self._begin, self._count = begin, count
        self._pauses = Steps(iter(()))
        self._next = 0

    def take(self, step: int) -> None:
        if step == 0:
            self._pauses = Steps(self._begin())
        elif step != self._next:
            raise TensorStateError(
                f"Step {step + 1} of a recorded run cannot follow step {self._next}. Execute each once, in order, "
                "and Clear a command buffer only after it was executed."
            )
        self._next = step + 1
        # The last step also takes whatever recording could not foresee.
        while self._pauses.MoveNext() and self._next == self._count:
            pass
