"""Properties of Unity's static classes, such as `Screen.width`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from engine.base.errors import suggest

T = TypeVar("T")


@dataclass(frozen=True)
class _StaticProperty:
    read: Callable[[], Any]
    write: Callable[[Any], object] | None

    def __get__(self, instance: object, owner: type) -> Any:
        return self.read()


def static_property(read: Callable[[], T], write: Callable[[T], object] | None = None) -> T:
    """An attribute of a `StaticClass` that is computed on each use. Without `write` it is read-only."""
    return cast(T, _StaticProperty(read, write))


class StaticClass(type):
    def __setattr__(cls, name: str, value: object) -> None:
        properties = {key: each for key, each in vars(cls).items() if isinstance(each, _StaticProperty)}
        settable = {key: each.write for key, each in properties.items() if each.write}
        if name in settable:
            settable[name](value)
        elif name in properties:
            raise AttributeError(f"{cls.__name__}.{name} can only be read.")
        elif hasattr(cls, name):
            super().__setattr__(name, value)
        else:
            raise AttributeError(f"{cls.__name__}.{name} is not a setting. {suggest(name, settable)}")
