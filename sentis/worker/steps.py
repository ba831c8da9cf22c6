"""The iterator of a run that is made in steps."""

from collections.abc import Callable, Iterator
from typing import Self

from sentis.errors import TensorStateError


class Steps:
    """A Python iterator that also has C#'s MoveNext. After an error it stays failed, and never seems finished."""

    def __init__(self, steps: Iterator[None]) -> None:
        self._steps = steps
        self._failure: Exception | None = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> None:
        if not self.MoveNext():
            raise StopIteration

    def MoveNext(self) -> bool:
        """Takes one step. False means that there was none left."""
        if self._failure:
            raise self._failure
        try:
            return next(self._steps, False) is None
        except Exception as error:
            self._failure = error
            raise


class RecordedSteps:
    """The calls that a command buffer holds of a run in steps. Executing the first one starts the run anew."""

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
