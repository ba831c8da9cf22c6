"""The components that a scene can name with no script, which the floors above this one define."""

from typing import TypeVar

from engine.objects.component import Component

Kind = TypeVar("Kind", bound=type[Component])

BUILT_IN: dict[str, type[Component]] = {}


def built_in(kind: Kind) -> Kind:
    BUILT_IN[kind.__name__] = kind
    return kind
