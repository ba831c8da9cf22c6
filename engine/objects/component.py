"""The base classes of what can be attached to a GameObject."""

from typing import TYPE_CHECKING, TypeVar, overload

if TYPE_CHECKING:
    from engine.objects.game_object import GameObject
    from engine.objects.lifecycle import Lifecycle
    from engine.objects.transform import Transform

C = TypeVar("C", bound="Component")


class Component:
    """Its annotated class attributes are its fields, which a scene file or AddComponent fills in."""

    __slots__ = ()

    if TYPE_CHECKING:
        # All of the engine's state is behind this one name, which leaves every other name to subclasses.
        _lifecycle: "Lifecycle"

    @property
    def gameObject(self) -> "GameObject":
        return self._lifecycle.owner

    @property
    def transform(self) -> "Transform":
        return self.gameObject.transform

    @property
    def name(self) -> str:
        return self.gameObject.name

    @name.setter
    def name(self, name: str) -> None:
        self.gameObject.name = name

    @property
    def enabled(self) -> bool:
        return self._lifecycle.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if bool(enabled) != self._lifecycle.enabled:
            self._lifecycle.enabled = bool(enabled)
            self._lifecycle.refresh()

    @property
    def isActiveAndEnabled(self) -> bool:
        return self._lifecycle.running

    @overload
    def GetComponent(self, kind: type[C]) -> C | None: ...
    @overload
    def GetComponent(self, kind: str) -> "Component | None": ...
    def GetComponent(self, kind: "type[Component] | str") -> "Component | None":
        return self.gameObject.GetComponent(kind)

    def __repr__(self) -> str:
        return f"{type(self).__name__} on {self.gameObject.name!r}"


class MonoBehaviour(Component):
    """A script. It defines only the callbacks it needs, which are called in this order:

    Awake, OnEnable, Start; each frame Update, LateUpdate and, beside a Camera, OnRenderImage(source, destination);
    and at the end OnApplicationQuit, OnDisable, OnDestroy.
    """
