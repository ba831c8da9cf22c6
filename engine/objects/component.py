"""The base classes of what can be attached to a GameObject."""

from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any, TypeVar, cast

from engine.base.hints import Found, MaybeNone
from engine.base.switches import as_switch
from engine.objects.invocations import Invocation
from engine.objects.unity_object import Object

if TYPE_CHECKING:
    from engine.objects.coroutines import Coroutine, Routine
    from engine.objects.game_object import GameObject
    from engine.objects.lifecycle import Lifecycle
    from engine.objects.transform import Transform

C = TypeVar("C", bound="Component")

RESERVED_NAMES = ("gameObject", "transform", "name", "enabled", "isActiveAndEnabled", "GetComponent")
"""No field may have one of these. Every other member gives way to a script's own of that name."""


class _ObjectsTag:
    """Unlike a property, it lets a script keep a `tag` of its own."""

    def __get__(self, component: "Component | None", kind: type) -> str:
        return "Untagged" if component is None else component.gameObject.tag


class Component(Object):
    """Its annotated class attributes are its fields, which a scene file or AddComponent fills in."""

    __slots__ = ()

    if TYPE_CHECKING:
        _lifecycle: "Lifecycle"

    tag = cast(Any, _ObjectsTag())  # A script's own may be of any type.
    """Its object's tag. To change that, set `gameObject.tag`."""

    def __init_subclass__(cls, **options: object) -> None:
        """Lets a mixin's own members win, even where the mixin is listed after MonoBehaviour."""
        super().__init_subclass__(**options)
        ours = [base for base in cls.__mro__ if base.__module__ in (__name__, Object.__module__)]
        names = {name for base in ours for name in vars(base) if name == "__bool__" or not name.startswith("_")}
        for name in names.difference(RESERVED_NAMES):
            bases = [base for base in cls.__mro__ if name in vars(base)]
            if bases[0] in ours and bases[1:]:
                setattr(cls, name, vars(bases[1])[name])

    def __bool__(self) -> bool:
        return not self._lifecycle.destroyed and (not isinstance(self, Sized) or len(self) > 0)

    @property
    def gameObject(self) -> "GameObject":
        return self._lifecycle.living_owner()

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
        self._lifecycle.living_owner()
        if (enabled := as_switch(enabled, "`enabled`")) != self._lifecycle.enabled:
            self._lifecycle.enabled = enabled
            self._lifecycle.refresh()

    @property
    def isActiveAndEnabled(self) -> bool:
        return self._lifecycle.running

    def GetComponent(self, kind: type[Found] | str) -> Found | MaybeNone:
        return self.gameObject.GetComponent(kind)

    def GetComponents(self, kind: type[Found] | str) -> list[Found]:
        return self.gameObject.GetComponents(kind)

    def TryGetComponent(self, kind: type[Found] | str) -> Found | None:
        """As GetComponent, for `if light := self.TryGetComponent(Light):`."""
        return self.gameObject.TryGetComponent(kind)

    def GetComponentInChildren(self, kind: type[Found] | str, includeInactive: bool = False) -> Found | MaybeNone:
        return self.gameObject.GetComponentInChildren(kind, includeInactive)

    def GetComponentsInChildren(self, kind: type[Found] | str, includeInactive: bool = False) -> list[Found]:
        return self.gameObject.GetComponentsInChildren(kind, includeInactive)

    def GetComponentInParent(self, kind: type[Found] | str, includeInactive: bool = False) -> Found | MaybeNone:
        return self.gameObject.GetComponentInParent(kind, includeInactive)

    def GetComponentsInParent(self, kind: type[Found] | str, includeInactive: bool = False) -> list[Found]:
        return self.gameObject.GetComponentsInParent(kind, includeInactive)

    def CompareTag(self, tag: str) -> bool:
        return self.gameObject.CompareTag(tag)

    def __repr__(self) -> str:
        return f"{type(self).__name__} on {self._lifecycle.owner.plain_name!r}"


class MonoBehaviour(Component):
    """A script. It defines only the callbacks it needs, which are called in this order:

    Awake, OnEnable, Start; each frame FixedUpdate as often as is due, Update, LateUpdate and, beside a Camera,
    OnRenderImage(source, destination), then OnGUI; and at the end OnApplicationQuit, OnDisable, OnDestroy.
    OnValidate comes when the inspector or a saved scene has changed one of its fields.
    Those up to LateUpdate may be `async def`, and Start may be a generator.
    """

    def StartCoroutine(self, routine: "Routine | str", *arguments: object) -> "Coroutine":
        """Runs a generator, an iterator or a call of an `async def` to its first wait, and the rest on later frames.

        A method's name will do, followed by its arguments.
        """
        if isinstance(routine, str):
            routine = getattr(self, routine)(*arguments)
        elif arguments:
            raise TypeError("Put the arguments in the call, as in StartCoroutine(self.Fade(2)).")
        return self._lifecycle.start_coroutine(routine)

    def StopCoroutine(self, routine: "Coroutine | Routine | str") -> None:
        """Takes what StartCoroutine returned or was given. Its `with` and `finally` blocks are left properly."""
        self._lifecycle.stop_coroutine(routine)

    def StopAllCoroutines(self) -> None:
        """Stops every coroutine of this behaviour, and its callbacks that are waiting."""
        self._lifecycle.stop_coroutines()

    def Invoke(self, method: str | Callable[[], object], time: float) -> None:
        """Calls a method, or the method of this name, `time` seconds later, and on the next frame at the soonest."""
        Invocation(self._lifecycle, method, time)

    def InvokeRepeating(self, method: str | Callable[[], object], time: float, repeatRate: float) -> None:
        """As Invoke, and then every `repeatRate` seconds, but at most once a frame."""
        Invocation(self._lifecycle, method, time, repeatRate)

    def CancelInvoke(self, method: str | Callable[[], object] | None = None) -> None:
        """Cancels the pending calls of this method, or all of them."""
        self._lifecycle.invocations -= {each for each in self._lifecycle.invocations if each.is_of(method)}

    def IsInvoking(self, method: str | Callable[[], object] | None = None) -> bool:
        return any(each.is_of(method) for each in self._lifecycle.invocations)
