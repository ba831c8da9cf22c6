"""Python's protocols on top of Unity's conventions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NoReturn, Protocol, Self, TypeVar, runtime_checkable

T = TypeVar("T")


class NamedEnum(Enum):
    """Prints as its name alone, as a C# enum does."""

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Disposable(ABC):
    """Gives `with` to whatever has Dispose."""

    @abstractmethod
    def Dispose(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.Dispose()


@runtime_checkable
class Loadable(Protocol):
    """An asset. A field of its class takes a path."""

    @staticmethod
    def Load(path: Path) -> Any: ...


@runtime_checkable
class Compilable(Protocol):
    """An asset whose mistakes show only when a driver reads it."""

    def compile_now(self) -> None: ...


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


def explain_frozen(kind: type[T]) -> type[T]:
    """Makes a frozen dataclass say what to write in place of C#'s `position.y = 1`."""

    def refuse(self: object, name: str, value: object) -> NoReturn:
        parts = ", ".join("value" if part == name else f"old.{part}" for part in vars(kind)["__match_args__"])
        raise AttributeError(f"A {kind.__name__} cannot be changed. Make a new one, as in {kind.__name__}({parts}).")

    kind.__setattr__ = refuse  # type: ignore[method-assign]
    return kind
