"""A named holder of components."""

from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from engine.errors import suggest
from engine.objects.callbacks import check_class
from engine.objects.component import C, Component
from engine.objects.fields import annotated_names, field_names
from engine.objects.lifecycle import Lifecycle
from engine.objects.transform import Transform
from engine.objects.world import current_world

if TYPE_CHECKING:
    from engine.rendering.primitives import PrimitiveType

MUTABLE_DEFAULTS = (list, dict, set, np.ndarray)


class GameObject:
    # With slots, setting a misspelt or unsupported property is an error.
    __slots__ = ("__weakref__", "_active", "_components", "_transform", "_world", "name")

    def __init__(self, name: str = "New Game Object") -> None:
        """Joins the running scene, with no parent."""
        self.name = name
        self._world = current_world()
        self._active = True
        self._components: list[Component] = []
        self._transform: Transform = self._attach(Transform)
        self._world.roots.append(self._transform)
        self._transform._lifecycle.refresh()

    @staticmethod
    def CreatePrimitive(type: "PrimitiveType") -> "GameObject":
        from engine.rendering.components import MeshRenderer  # Rendering is built on this module.

        primitive = GameObject(str(type))
        primitive.AddComponent(MeshRenderer, mesh=type)
        return primitive

    @staticmethod
    def Find(name: str) -> "GameObject | None":
        """The first active object with this name, or at this path, such as "Boat/Sail"."""
        return next((each for each in current_world().objects() if each._is_at(name) and each.activeInHierarchy), None)

    @property
    def transform(self) -> Transform:
        return self._transform

    @property
    def activeSelf(self) -> bool:
        return self._active

    @property
    def activeInHierarchy(self) -> bool:
        parent = self._transform.parent
        return self._active and (parent is None or parent.gameObject.activeInHierarchy)

    def SetActive(self, active: bool) -> None:
        if bool(active) != self._active:
            self._active = bool(active)
            self._refresh_family()

    def AddComponent(self, kind: type[C], /, **fields: object) -> C:
        """Sets the given fields, then runs Awake and OnEnable. Start follows before the component's first update."""
        if not (isinstance(kind, type) and issubclass(kind, Component)):
            raise TypeError(f"AddComponent takes a class derived from MonoBehaviour, not {kind!r}.")
        if issubclass(kind, Transform):
            raise TypeError("Every GameObject already has a Transform. Use its `transform`.")
        known = [*field_names(kind), "enabled"]
        for name in fields:
            if name not in known:
                raise TypeError(f"{kind.__name__} has no field {name!r}. {suggest(name, known)}")
        component: C = self._attach(kind)
        component._lifecycle.enabled = bool(fields.pop("enabled", True))
        for name, value in fields.items():
            setattr(component, name, value)
        component._lifecycle.refresh()
        return component

    @overload
    def GetComponent(self, kind: type[C]) -> C | None: ...
    @overload
    def GetComponent(self, kind: str) -> Component | None: ...
    def GetComponent(self, kind: type[Component] | str) -> Component | None:
        """The first component of this class or of one derived from it. A class's name will do."""
        return next(iter(self.GetComponents(kind)), None)

    @overload
    def GetComponents(self, kind: type[C]) -> list[C]: ...
    @overload
    def GetComponents(self, kind: str) -> list[Component]: ...
    def GetComponents(self, kind: type[Component] | str) -> list[Any]:
        if isinstance(kind, str):
            return [each for each in self._components if any(base.__name__ == kind for base in type(each).__mro__)]
        return [each for each in self._components if isinstance(each, kind)]

    def _attach(self, kind: Any) -> Any:
        check_class(kind)
        # Built in two steps, so that an __init__ needs no call to super and can already use `self.transform`.
        component = kind.__new__(kind)
        component._lifecycle = Lifecycle(component, self)
        for name in annotated_names(kind):
            if isinstance(default := getattr(kind, name, None), MUTABLE_DEFAULTS):
                setattr(component, name, deepcopy(default))
        kind.__init__(component)
        self._components.append(component)
        return component

    def _family(self) -> Iterator["GameObject"]:
        yield self
        for child in self._transform:
            yield from child.gameObject._family()

    def _refresh_family(self) -> None:
        for component in [each for member in self._family() for each in member._components]:
            component._lifecycle.refresh()

    def _is_at(self, path: str) -> bool:
        """Whether its path from the top ends with `path`. A leading slash asks for the whole path."""
        if path == self.name:
            return True
        if not path.endswith(ending := f"/{self.name}"):
            return False
        parent = self._transform.parent
        return parent.gameObject._is_at(path.removesuffix(ending)) if parent else path == ending

    def __repr__(self) -> str:
        return f"GameObject({self.name!r})"
