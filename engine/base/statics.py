"""Properties of Unity's static classes, such as `Screen.width`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from engine.base.errors import suggest

T = TypeVar("T")


@dataclass(frozen=True)
class StaticProperty:
    read: Callable[[], Any]
    write: Callable[[Any], object] | None

    def __get__(self, instance: object, owner: type) -> Any:
        return self.read()


def static_property(read: Callable[[], T], write: Callable[[T], object] | None = None) -> T:
    """An attribute of a `StaticClass` that is computed on each use. Without `write` it is read-only."""
    return cast(T, StaticProperty(read, write))


class StaticClass(type):
    def __setattr__(cls, name: str, value: object) -> None:
        if isinstance(member := vars(cls).get(name), StaticProperty):
            if member.write is None:
                raise AttributeError(f"{cls.__name__}.{name} can only be read.")
            member.write(value)
        elif hasattr(cls, name):
            super().__setattr__(name, value)
        else:
            settable = [key for key, each in vars(cls).items() if isinstance(each, StaticProperty) and each.write]
            advice = suggest(name, settable) if settable else ""
            raise AttributeError(f"{cls.__name__}.{name} is not supported, so setting it would do nothing. {advice}")
