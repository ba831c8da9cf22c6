"""The base classes of what can be attached to a GameObject."""

from typing import TYPE_CHECKING, TypeVar, overload

if TYPE_CHECKING:
    from engine.objects.coroutines import Coroutine, Routine
    from engine.objects.game_object import GameObject
    from engine.objects.lifecycle import Lifecycle
    from engine.objects.transform import Transform

C = TypeVar("C", bound="Component")

COROUTINE_METHODS = ("StartCoroutine", "StopCoroutine", "StopAllCoroutines")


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

    Awake, OnEnable, Start; each frame FixedUpdate as often as is due, Update, LateUpdate and, beside a Camera,
    OnRenderImage(source, destination); and at the end OnApplicationQuit, OnDisable, OnDestroy.
    Those up to LateUpdate may be `async def`, and Start may be a generator.
    """

    def __init_subclass__(cls, **options: object) -> None:
        """Lets a mixin's own StartCoroutine win, even where the mixin is listed after MonoBehaviour."""
        super().__init_subclass__(**options)
        for name in COROUTINE_METHODS:
            bases = [base for base in cls.__mro__ if name in vars(base)]
            if bases[0] is MonoBehaviour and bases[1:]:
                setattr(cls, name, vars(bases[1])[name])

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
