"""Making, finding and destroying objects. Components derive from Object, so what needs them is imported late."""

from typing import TYPE_CHECKING, Any, TypeVar, overload

from engine.base.idioms import Disposable
from engine.frame.awaitable import as_seconds
from engine.objects.destruction import DestroyedError, destroy_component, destroy_objects
from engine.objects.world import World

if TYPE_CHECKING:
    from engine.loading.prefabs import Prefab
    from engine.maths.quaternion import Quaternion
    from engine.maths.vector import Triple
    from engine.objects.component import Component
    from engine.objects.game_object import GameObject
    from engine.objects.transform import Transform

T = TypeVar("T", bound="Object")


@overload
def Instantiate(
    original: "Prefab",
    position: "Triple | Transform | None" = None,
    rotation: "Quaternion | bool | None" = None,
    parent: "Transform | None" = None,
    *,
    instantiateInWorldSpace: bool = False,
) -> "GameObject": ...
@overload
def Instantiate(
    original: T,
    position: "Triple | Transform | None" = None,
    rotation: "Quaternion | bool | None" = None,
    parent: "Transform | None" = None,
    *,
    instantiateInWorldSpace: bool = False,
) -> T: ...
def Instantiate(
    original: "Prefab | Object",
    position: "Triple | Transform | None" = None,
    rotation: "Quaternion | bool | None" = None,
    parent: "Transform | None" = None,
    *,
    instantiateInWorldSpace: bool = False,
) -> "Object":
    """Copies a prefab or an object, with its children. Given a component, it copies the object and returns the twin.

    `position` and `rotation` are in the world. `Instantiate(original, parent, instantiateInWorldSpace)` also works.
    Awake and OnEnable have run when it returns.
    """
    from engine.loading.prefabs import Prefab
    from engine.objects.cloning import Copier
    from engine.objects.transform import Transform, as_placement

    if isinstance(position, Transform):
        if parent is not None or not isinstance(rotation, bool | None):
            raise TypeError("Instantiate takes a position before a rotation, not a Transform. Use its `position`.")
        instantiateInWorldSpace |= bool(rotation)
        position, rotation, parent = None, None, position
    source = original._template if isinstance(original, Prefab) else original
    root = _object_of(source, "Instantiate takes a Prefab, a GameObject or a component")
    position, rotation = as_placement(position, rotation, parent)

    copier = Copier()
    twin = copier.copy_family(root)
    twin.name = f"{root.name}(Clone)"
    result: Object = copier.copy_of(source)
    old, new = root.transform, twin.transform
    keeps_world_place = instantiateInWorldSpace or parent is None
    if keeps_world_place and old.parent is not None:
        new.localPosition, new.localRotation, new.localScale = old.position, old.rotation, old.lossyScale
    if parent is not None:
        new._reparent(parent, keeps_world_place)
    if position is not None:
        new.position = position
    if rotation is not None:
        new.rotation = rotation
    twin._refresh_family()
    return result


def Destroy(obj: object, t: float = 0.0) -> None:
    """Destroys an object with its children, or one component, after this frame's LateUpdate or `t` seconds later.

    A texture or a buffer is disposed then. None, and what is destroyed already, are ignored.
    """
    delay = as_seconds(t)
    if _needs_destroying(obj):
        World.current().put_off(lambda: DestroyImmediate(obj), delay)
        if delay <= 0 and isinstance(obj, Object):
            _keep_from_starting(obj)


def DestroyImmediate(obj: object) -> None:
    """As Destroy, but OnDisable and OnDestroy have run when it returns."""
    from engine.objects.component import Component
    from engine.objects.game_object import GameObject

    if not _needs_destroying(obj):
        return
    if isinstance(obj, GameObject):
        destroy_objects([obj])
    elif isinstance(obj, Component):
        destroy_component(obj._lifecycle)
    elif isinstance(obj, Disposable):
        obj.Dispose()


def DontDestroyOnLoad(target: "GameObject | Component") -> None:
    """Keeps an object that has no parent, with its children, when another scene is loaded."""
    owner = _object_of(target, "DontDestroyOnLoad takes a GameObject or a component")
    if owner.transform.parent is not None:
        raise ValueError(f"DontDestroyOnLoad takes an object with no parent. Give it the root of {owner.name!r}.")
    owner._world.persistent.add(owner)


def FindObjectsByType(kind: type[T], includeInactive: bool = False) -> list[T]:
    """Every component of this class, enabled or not, or every GameObject, depth-first. It looks through the scene."""
    if not (isinstance(kind, type) and issubclass(kind, Object)):
        raise TypeError(f"Objects are found by a component's class or by GameObject, not by {kind!r}.")
    owners = World.current().objects(includeInactive)
    return [each for owner in owners for each in (owner, *owner._components) if isinstance(each, kind)]


def FindObjectOfType(kind: type[T], includeInactive: bool = False) -> T | None:
    """The first of FindObjectsByType."""
    return next(iter(FindObjectsByType(kind, includeInactive)), None)


class Object:
    """The base of GameObject and Component. One that has been destroyed is falsy, and raises when used."""

    __slots__ = ()

    Instantiate = staticmethod(Instantiate)
    Destroy = staticmethod(Destroy)
    DestroyImmediate = staticmethod(DestroyImmediate)
    DontDestroyOnLoad = staticmethod(DontDestroyOnLoad)
    FindObjectsByType = staticmethod(FindObjectsByType)
    FindObjectsOfType = FindObjectsByType
    FindObjectOfType = staticmethod(FindObjectOfType)
    FindFirstObjectByType = FindObjectOfType
    FindAnyObjectByType = FindObjectOfType


def _object_of(thing: Any, expected: str) -> "GameObject":
    if not isinstance(thing, Object):
        advice = " Load the file with Prefab.Load, or through a Prefab field." if isinstance(thing, str) else ""
        raise TypeError(f"{expected}, not {thing!r}.{advice}")
    if _is_destroyed(thing):
        raise DestroyedError(thing)
    owner: GameObject = thing.gameObject  # type: ignore[attr-defined]
    return owner


def _is_destroyed(thing: Object) -> bool:
    """A behaviour may have a truth of its own."""
    lifecycle = getattr(thing, "_lifecycle", None)
    return bool(lifecycle.destroyed) if lifecycle else not thing


def _needs_destroying(thing: object) -> bool:
    from engine.loading.prefabs import Prefab
    from engine.objects.transform import Transform

    if isinstance(thing, Transform):
        raise TypeError("A Transform cannot be destroyed by itself. Destroy its `gameObject`.")
    if isinstance(thing, Prefab):
        raise TypeError("A Prefab cannot be destroyed. Destroy the object that Instantiate returned.")
    if isinstance(thing, Object):
        return not _is_destroyed(thing)
    if isinstance(thing, type) or not (thing is None or isinstance(thing, Disposable) or hasattr(thing, "Load")):
        raise TypeError(f"Destroy takes a GameObject, a component or an asset, not {thing!r}.")
    return isinstance(thing, Disposable)


def _keep_from_starting(thing: Any) -> None:
    """A script that is destroyed in its Awake, as the second of a singleton is, gets no Start and no Update."""
    is_component = hasattr(thing, "_lifecycle")
    for component in [thing] if is_component else [each for member in thing._family() for each in member._components]:
        if not (lifecycle := component._lifecycle).started:
            lifecycle.withdrawn = True
            if lifecycle.running:
                lifecycle.refresh()
