"""Makes the objects that plans describe, and fills in their fields."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args
from weakref import ref

from engine.base.errors import UserError
from engine.base.failures import describe
from engine.graphics.mesh import Mesh
from engine.graphics.textures import RenderTexture, Texture
from engine.loading.assets import Assets
from engine.loading.document import Node, SceneError
from engine.loading.paths import read_existing_path
from engine.loading.plain_values import Reader, read_bool, read_coordinates, read_layer, read_rotation
from engine.loading.plans import ComponentPlan, ObjectPlan, Planner, Scope, Setting
from engine.loading.prefabs import Prefab
from engine.loading.values import Values
from engine.objects.attachment import lifecycle_of
from engine.objects.component import RESERVED_NAMES, Component
from engine.objects.fields import field_hints, field_names, has_value
from engine.objects.game_object import GameObject
from engine.objects.lifecycle import Lifecycle
from engine.objects.registry import BUILT_IN
from engine.objects.transform import Transform
from engine.objects.world import World
from engine.rendering.camera import Camera

PLACEMENT: dict[str, tuple[str, Reader]] = {
    "position": ("localPosition", read_coordinates),
    "rotation": ("localRotation", read_rotation),
    "scale": ("localScale", read_coordinates),
}
MADE_BY_SCRIPTS = (Texture, RenderTexture, Mesh)
"""A script that annotates one with no default often means to make it in Start, so a scene need not give it."""


class Made(NamedTuple):
    """What a build made of each plan, for live editing. It keeps none of that alive."""

    roots: list[ObjectPlan]
    lifecycles: dict[ObjectPlan | ComponentPlan, ref[Lifecycle]]
    """That of an object is its transform's."""

    @property
    def has_survivors(self) -> bool:
        return any(map(self.living, self.lifecycles))

    def living(self, plan: ObjectPlan | ComponentPlan) -> Lifecycle | None:
        lifecycle = self.lifecycles[plan]()
        return lifecycle if lifecycle and not lifecycle.destroyed else None


class Builder:
    """One load of a scene, with the prefabs that its fields name."""

    def __init__(
        self, scene: Scope | None, assets: Assets | None = None, made: Mapping[ObjectPlan, GameObject] | None = None
    ) -> None:
        """With `assets` and `made`, it reads new values for a scene that is there already."""
        self.planner, self.assets = Planner(), assets or Assets()
        self._scene = scene
        self._made: dict[ObjectPlan, GameObject] = dict(made or {})
        self._prefabs: dict[Path, Prefab] = {}
        self._hints: dict[type, dict[str, Any]] = {}
        self._readers: dict[tuple[type, Scope], dict[str, Reader | None]] = {}
        self._component_of: Callable[..., Any] = cache(GameObject.GetComponent)
        """Thousands of fields may name one crowded object."""
        self._unfilled: deque[tuple[Component, ComponentPlan]] = deque()

    def build(self, roots: list[ObjectPlan]) -> Made:
        """Makes every object and component before it reads any field, as a field can name one further down."""
        self._add(roots)
        parts: list[tuple[Component, ObjectPlan | ComponentPlan]] = list(self._unfilled)
        parts += [(owner.transform, plan) for plan, owner in self._made.items()]
        self._fill_all()
        return Made(roots, {plan: ref(lifecycle_of(component)) for component, plan in parts})

    def read(self, kind: type, plan: ComponentPlan, field: str) -> tuple[object, Node] | None:
        """A field's value and where that is written, or None if it is not given."""
        self._check_names(kind, plan)
        found = self._read(kind, field, plan.fields.get(field), plan.name)
        self._fill_all()
        return found

    def prefab(self, path: Path) -> Prefab:
        with World.set_aside():
            prefab = self._prefab(path, None)
            self._fill_all()
        return prefab

    def _prefab(self, path: Path, used_at: Node | None) -> Prefab:
        """Its object is built once, in a world that never plays, for Instantiate to copy.

        Its fields wait their turn, as they may name this prefab again, or the next of a long chain.
        """
        if (file := path.resolve()) not in self._prefabs:
            plan = self.planner.prefab(path, self._scene, used_at)
            with World.set_aside():
                self._add([plan])
            self._prefabs[file] = Prefab(self._made[plan])
        return self._prefabs[file]

    def _add(self, roots: list[ObjectPlan]) -> None:
        for component, plan in (each for root in roots for each in self._add_object(root, None)):
            self._unfilled.append((component, plan))
            for setting in plan.fields.values():
                self.assets.declare_targets(setting.value)

    def _fill_all(self) -> None:
        while self._unfilled:
            component, plan = self._unfilled.popleft()
            with _naming_the_use(plan):
                self._fill(component, plan)

    def _add_object(self, plan: ObjectPlan, parent: Transform | None) -> Iterator[tuple[Component, ComponentPlan]]:
        owner = self._made[plan] = GameObject(plan.name)
        if parent is not None:
            owner.transform.SetParent(parent, worldPositionStays=False)
        for key, (attribute, read) in PLACEMENT.items():
            if key in plan.keys:
                setattr(owner.transform, attribute, read(plan.keys[key]))
        if "tag" in plan.keys:
            owner.tag = plan.keys["tag"].text("a tag")
        if "layer" in plan.keys:
            owner.layer = read_layer(plan.keys["layer"])
        if "active" in plan.keys:
            owner.SetActive(read_bool(plan.keys["active"]))
        for component in plan.components:
            yield _add_component(component, owner), component
        for child in plan.children:
            yield from self._add_object(child, owner.transform)

    def _fill(self, component: Component, plan: ComponentPlan) -> None:
        kind: type = type(component)
        self._check_names(kind, plan)
        for field, read in self._readers_for(kind, plan.name, plan.scope).items():
            hint = self._hints[kind].get(field)
            if found := self._read(kind, field, plan.fields.get(field), plan.name):
                _set(component, field, *found)
            elif hint and read and not has_value(component, field) and not _is_made_by_scripts(hint):
                raise plan.name.error(
                    f"{kind.__name__} needs {field!r}. Give it a value here or with --set, or a default in the class."
                )
        if isinstance(component, Camera):
            try:
                component.check_lens()
            except UserError as error:
                raise plan.name.error(str(error)) from None

    def _check_names(self, kind: type, plan: ComponentPlan) -> None:
        readers = self._readers_for(kind, plan.name, plan.scope)
        for field, setting in plan.fields.items():
            if field not in readers:
                raise _no_such_field(kind, setting.key, setting.value, list(readers))

    def _read(self, kind: type, field: str, given: Setting | None, name: Node) -> tuple[object, Node] | None:
        """A value that is left blank counts as not given, unless the field's type has an empty value."""
        while given:
            if not (read := self._readers_for(kind, name, given.scope)[field]):
                raise _cannot_be_set(kind, field, self._hints[kind].get(field), given.value)
            try:
                return read(given.value), given.value
            except SceneError:
                if not given.value.is_blank:
                    raise
                given = given.earlier
        return None

    def _readers_for(self, kind: type, name: Node, scope: Scope) -> dict[str, Reader | None]:
        if (kind, scope) not in self._readers:
            values = Values(
                self.assets,
                lambda node: self._made[scope.find(node.text("an object's name"), node)],
                lambda node: self._prefab(read_existing_path(node), node),
                self._component_of,
            )
            try:
                if kind not in self._hints:
                    self._hints[kind] = _field_types(kind)
                readers = {field: values.of(hint) for field, hint in self._hints[kind].items()}
            except Exception as error:  # Annotations are the user's code.
                raise name.error(f"the fields of {name.quoted()} cannot be read: {error}.") from None
            self._readers[kind, scope] = readers | {"enabled": read_bool}
        return self._readers[kind, scope]


def _add_component(plan: ComponentPlan, owner: GameObject) -> Component:
    kind = plan.scope.classes.find(plan.name)
    try:
        return owner.AddComponent(kind)
    except UserError as error:
        raise plan.name.error(str(error)) from None
    except Exception as error:
        details = describe(error, f"{kind.__name__}.__init__", kind.__init__)
        raise plan.name.error(f"{plan.name.quoted()} could not be made.\n{details}") from None


def _set(component: Component, field: str, value: object, node: Node) -> None:
    try:
        setattr(component, field, value)
    except Exception as error:  # A component may check what it is given.
        raise node.error(f"{node.quoted()} was refused. {error}") from None


@contextmanager
def _naming_the_use(plan: ComponentPlan) -> Iterator[None]:
    """A prefab may be right in one place and lack something in another."""
    try:
        yield
    except SceneError as error:
        if not (used_at := plan.scope.used_at):
            raise
        raise SceneError(f"{error}\nThe prefab is used at {used_at.place}.") from None


def _field_types(kind: type) -> dict[str, Any]:
    for name in field_names(kind):
        if name in RESERVED_NAMES:
            raise TypeError(f"every component already has {name!r}. Give the field another name")
    return field_hints(kind)


def _is_made_by_scripts(hint: object) -> bool:
    return hint in MADE_BY_SCRIPTS or any(map(_is_made_by_scripts, get_args(hint)))


def _no_such_field(kind: type, key: Node, value: Node, known: list[str]) -> SceneError:
    field = key.text()
    default = None if hasattr(Component, field) or field.startswith("_") else getattr(kind, field, None)
    if not isinstance(default, int | float | str):
        return key.unknown(value, known, kind.__name__, "field")
    if kind in BUILT_IN.kinds.values():
        return key.error(f"a scene cannot set {kind.__name__}.{field}. Set it in a script.")
    example = f"{field}: {type(default).__name__} = {default!r}"
    return key.error(f"{field!r} is not a field of {kind.__name__}, as it has no annotation. Write `{example}`.")


def _cannot_be_set(kind: type, field: str, hint: object, value: Node) -> SceneError:
    named = hint.__name__ if isinstance(hint, type) else hint
    return value.error(
        f"a scene cannot set {kind.__name__}.{field}, whose type is {named}. "
        "Annotate it with a type such as float, list[str], Vector3 or Texture2D."
    )
