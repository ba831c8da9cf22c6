"""The way from a component to the engine's state for it."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.objects.component import Component
    from engine.objects.game_object import GameObject
    from engine.objects.lifecycle import Lifecycle

ATTRIBUTE = "_lifecycle"
"""All of that state is behind this one name, which leaves every other name to scripts."""

lifecycle_of: Callable[["Component"], "Lifecycle"] = attrgetter(ATTRIBUTE)


def set_lifecycle(component: "Component", lifecycle: "Lifecycle") -> None:
    setattr(component, ATTRIBUTE, lifecycle)


def lifecycles_on(owners: Iterable["GameObject"]) -> list["Lifecycle"]:
    return [lifecycle_of(component) for owner in owners for component in owner.component_list]
