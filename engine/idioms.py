"""Python's protocols on top of Unity's conventions."""

from abc import ABC, abstractmethod
from enum import Enum
from typing import Self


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
