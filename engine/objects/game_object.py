"""A named holder of components."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from engine.base.errors import suggest
from engine.base.spelling import composed
from engine.objects.callbacks import check_class
from engine.objects.component import C, Component
from engine.objects.destruction import destroy_component
from engine.objects.fields import annotated_names, field_names
from engine.objects.hierarchy import attach
from engine.objects.lifecycle import Lifecycle
from engine.objects.transform import Transform
from engine.objects.unity_object import Object
from engine.objects.world import World

if TYPE_CHECKING:
    from engine.graphics.primitives import PrimitiveType

MUTABLE_DEFAULTS = (list, dict, set, np.ndarray)


class GameObject(Object):
    """A named place in the scene, which holds components."""

    # With slots, setting a misspelt or unsupported property is an error.
    __slots__ = ("__weakref__", "_active", "_components", "_name", "_tag", "_transform", "_world")

    def __init__(self, name: str = "New Game Object") -> None:
        """Joins the running scene, with no parent."""
        self._name, self._tag = name, "Untagged"
        self._world = World.current()
        self._active = True
        self._components: list[Component] = []
        self._transform: Transform = self._attach(Transform)
        attach(self._transform, None)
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
        path = composed(name)
        return next((each for each in World.current().objects(inactive_too=False) if each._is_at(path)), None)

    @staticmethod
    def FindWithTag(tag: str) -> "GameObject | None":
        """The first active object with this tag."""
        return next((each for each in World.current().objects(inactive_too=False) if each.CompareTag(tag)), None)

    FindGameObjectWithTag = FindWithTag

    @staticmethod
    def FindGameObjectsWithTag(tag: str) -> list["GameObject"]:
        """Every active object with this tag, depth-first."""
        return [each for each in World.current().objects(inactive_too=False) if each.CompareTag(tag)]

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def tag(self) -> str:
        """Any text, and "Untagged" at first."""
        return self._tag

    @tag.setter
    def tag(self, tag: str) -> None:
        if not isinstance(tag, str):
            raise TypeError(f"A tag is text, not {tag!r}.")
        self._tag = tag

    def CompareTag(self, tag: str) -> bool:
        return composed(self._tag) == composed(tag)

    @property
    def gameObject(self) -> "GameObject":
        """Itself, so that one line serves an object and a component."""
        return self

    @property
    def transform(self) -> Transform:
        return self._transform

    @property
    def activeSelf(self) -> bool:
        return self._active

    @property
    def activeInHierarchy(self) -> bool:
        owner = self
        while owner._active and (parent := owner._transform._parent) is not None:
            owner = parent._lifecycle.owner
        return owner._active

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
        try:
            for name, value in fields.items():
                setattr(component, name, value)
        except Exception:
            destroy_component(component._lifecycle)
            raise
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

    def TryGetComponent(self, kind: type[C] | str) -> C | None:
        """As GetComponent, for `if light := thing.TryGetComponent(Light):`."""
        return next(_components_on([self], kind), None)

    def GetComponentInChildren(self, kind: type[C] | str, includeInactive: bool = False) -> C | None:
        """The first of GetComponentsInChildren."""
        return next(_components_on(self._downwards(includeInactive), kind), None)

    def GetComponentsInChildren(self, kind: type[C] | str, includeInactive: bool = False) -> list[C]:
        """Those on this object and on its active descendants, depth-first."""
        return list(_components_on(self._downwards(includeInactive), kind))

    def GetComponentInParent(self, kind: type[C] | str, includeInactive: bool = False) -> C | None:
        """The first of GetComponentsInParent."""
        return next(_components_on(self._upwards(includeInactive), kind), None)

    def GetComponentsInParent(self, kind: type[C] | str, includeInactive: bool = False) -> list[C]:
        """Those on this object and on its active ancestors, nearest first."""
        return list(_components_on(self._upwards(includeInactive), kind))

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

    def _family(self, inactive_too: bool = True) -> Iterator["GameObject"]:
        """Itself and its descendants, depth-first."""
        waiting = [self]
        while waiting:
            if (member := waiting.pop())._active or inactive_too:
                yield member
                if children := member._transform._children:
                    waiting += [child._lifecycle.owner for child in reversed(children)]

    def _downwards(self, inactive_too: bool) -> Iterable["GameObject"]:
        return self._family(inactive_too) if inactive_too or self.activeInHierarchy else [self]

    def _upwards(self, inactive_too: bool) -> Iterator["GameObject"]:
        yield self
        above = self._transform.parent
        while above is not None:
            if inactive_too or above.gameObject.activeInHierarchy:
                yield above.gameObject
            above = above.parent

    def _refresh_family(self) -> None:
        for component in [each for member in self._family() for each in member._components]:
            component._lifecycle.refresh()

    def _is_at(self, path: str) -> bool:
        """Whether its path from the top ends with `path`. A leading slash asks for the whole path."""
        owner = self
        while path != (name := composed(owner._name)):
            if not path.endswith(ending := f"/{name}"):
                return False
            if (parent := owner._transform._parent) is None:
                return path == ending
            owner, path = parent._lifecycle.owner, path.removesuffix(ending)
        return True

    def __repr__(self) -> str:
        return f"GameObject({self._name!r})"


def _components_on(owners: Iterable[GameObject], kind: type[C] | str) -> Iterator[Any]:
    return (component for owner in owners for component in owner.GetComponents(kind))
