"""The scene format."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from engine.errors import UserError
from engine.failures import describe
from engine.loading.assets import Assets
from engine.loading.classes import Classes
from engine.loading.document import Node, SceneError, read_document
from engine.loading.plain_values import (
    read_bool,
    read_existing_path,
    read_in_range,
    read_int,
    read_rotation,
    read_vector,
)
from engine.loading.values import Values
from engine.objects.component import Component
from engine.objects.fields import Range, field_hints, field_names
from engine.objects.game_object import GameObject
from engine.objects.transform import Transform
from engine.rendering.components import Camera

VERSION = 1
DEFAULT_WINDOW = {"width": 640, "height": 360}
WINDOW_SIDE = Range(1, 16384)
SCENE_KEYS = ("version", "window", "scripts", "objects")
OBJECT_KEYS = ("name", "active", "position", "rotation", "scale", "components", "children")


class SceneFile:
    """Reading one runs no script, so that the window can open before any of them touches the GPU."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._refusing_endless_nesting():
            root = read_document(path)
            _check_version(root)
            self._keys = root.keys_among(SCENE_KEYS, "a scene")
            sides = self._keys["window"].keys_among(DEFAULT_WINDOW, "`window`") if "window" in self._keys else {}
        window = DEFAULT_WINDOW | {key: read_in_range(read_int, WINDOW_SIDE, side) for key, side in sides.items()}
        self.size: tuple[int, int] = window["width"], window["height"]

    def build(self) -> None:
        """Adds the scene's objects to the current world, with their fields filled in. No callback runs."""
        scripts = [_read_script_path(node) for node in _items(self._keys, "scripts")]
        builder = _Builder(Classes(self.path.parent, scripts))
        with self._refusing_endless_nesting():
            for node in _items(self._keys, "objects"):
                builder.add_object(node, None)
            builder.fill_fields()

    @contextmanager
    def _refusing_endless_nesting(self) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise SceneError(f"{self.path}: the scene nests too deeply. Does an alias contain itself?") from None


class _Builder:
    """Makes every object and component before it reads any field, as a field can name one further down."""

    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._objects: list[GameObject] = []
        self._components: list[tuple[Component, Node, Node | None]] = []

    def add_object(self, node: Node, parent: Transform | None) -> None:
        keys = node.keys_among(OBJECT_KEYS, "an object")
        owner = GameObject(keys["name"].text("a name")) if "name" in keys else GameObject()
        self._objects.append(owner)
        owner.transform.SetParent(parent, worldPositionStays=False)
        for key, attribute, read in (
            ("position", "localPosition", read_vector),
            ("rotation", "localRotation", read_rotation),
            ("scale", "localScale", read_vector),
        ):
            if key in keys:
                setattr(owner.transform, attribute, read(keys[key]))
        if "active" in keys:
            owner.SetActive(read_bool(keys["active"]))
        for component in _items(keys, "components"):
            self._add_component(component, owner)
        for child in _items(keys, "children"):
            self.add_object(child, owner.transform)

    def _add_component(self, node: Node, owner: GameObject) -> None:
        match list(node.entries().values()) if node.is_mapping else [(node, None)]:
            case [(name, fields)]:
                kind = self._classes.find(name)
            case _:
                advice = "Indent fields further than the name, and begin each component with '- '."
                raise node.mismatch("one component's name with its fields", advice)
        try:
            self._components.append((owner.AddComponent(kind), name, fields))
        except UserError as error:
            raise name.error(str(error)) from None
        except Exception as error:
            details = describe(error, f"{kind.__name__}.__init__", kind.__init__)
            raise name.error(f"{name.quoted()} could not be made.\n{details}") from None

    def fill_fields(self) -> None:
        assets = Assets()
        values = Values(self._objects, assets)
        for _, _, fields in self._components:
            if fields:
                assets.declare_targets(fields)
        for component, name, fields in self._components:
            _fill(component, name, fields, values)
            if isinstance(component, Camera):
                try:
                    component._check_lens()
                except UserError as error:
                    raise name.error(str(error)) from None


def _fill(component: Component, name: Node, fields: Node | None, values: Values) -> None:
    kind: type = type(component)
    try:
        readers = {field: values.reader(hint) for field, hint in _field_types(kind).items()} | {"enabled": read_bool}
    except Exception as error:  # Annotations are the user's code.
        raise name.error(f"the fields of {name.quoted()} cannot be read: {error}.") from None
    for field, (key, _) in (fields.entries(f"`field: value` pairs for {kind.__name__}") if fields else {}).items():
        if field not in readers and isinstance(getattr(kind, field, None), int | float | str) and field[0] != "_":
            example = f"{field}: {type(getattr(kind, field)).__name__} = {getattr(kind, field)!r}"
            raise key.error(f"{field!r} is not a field of {kind.__name__}, as it has no annotation. Write `{example}`.")
    given = fields.keys_among(readers, kind.__name__, "field") if fields else {}
    for field, read in readers.items():
        if field in given and read:
            setattr(component, field, read(given[field]))
        elif field in given:
            hint = _field_types(kind)[field]
            named = hint.__name__ if isinstance(hint, type) else hint
            raise given[field].error(
                f"a scene cannot set {kind.__name__}.{field}, whose type is {named}. "
                "Annotate it with a type such as float, list[str], Vector3 or Texture2D."
            )
        elif read and not hasattr(component, field):
            raise name.error(f"{kind.__name__} needs {field!r}. Give it a value here, or a default in the class.")


@cache
def _field_types(kind: type[Component]) -> dict[str, Any]:
    for name in field_names(kind):
        if hasattr(Component, name):
            raise TypeError(f"every component already has {name!r}. Give the field another name")
    return field_hints(kind)


def _check_version(root: Node) -> None:
    if entry := root.entries("a scene, which begins with `objects:`").get("version"):
        _, version = entry
        if read_int(version) != VERSION:
            raise version.mismatch(f"version {VERSION}", "A newer scene needs a newer sentis-host.")


def _read_script_path(node: Node) -> Path:
    path = read_existing_path(node)
    if not (path.is_dir() or path.suffix == ".py"):
        raise node.mismatch("a .py file or a folder")
    return path


def _items(keys: dict[str, Node], key: str) -> list[Node]:
    return keys[key].items(f"a list of {key}") if key in keys else []
