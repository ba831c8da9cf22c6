"""Reads a YAML node as the type that a field's annotation names."""

from enum import Enum
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from engine.errors import UserError, suggest
from engine.graphics.textures import RenderTexture, Texture
from engine.loading.assets import Assets
from engine.loading.document import Node
from engine.loading.plain_values import PLAIN_READERS, Reader, read_choice, read_enum, read_in_range, read_tuple
from engine.objects.component import Component
from engine.objects.fields import Range
from engine.objects.game_object import GameObject


class Values:
    """The readers for one scene, which also know its objects and the assets that it has loaded."""

    def __init__(self, objects: list[GameObject], assets: Assets) -> None:
        self._objects_by_name: dict[str, list[GameObject]] = {}
        for each in objects:
            self._objects_by_name.setdefault(each.name, []).append(each)
        self._assets = assets

    def reader(self, hint: Any) -> Reader | None:
        """None for a type that a scene file cannot give, such as a Worker."""
        if get_origin(hint):
            return self._compound_reader(get_origin(hint), get_args(hint))
        if not isinstance(hint, type):
            return None
        if issubclass(hint, Enum):
            return partial(read_enum, hint)
        if hint is GameObject:
            return self._read_object
        if issubclass(hint, Component):
            return partial(self._read_component, hint)
        if hint is RenderTexture:
            return self._assets.read_target
        if hint is Texture or (issubclass(hint, Texture) and hint.__module__.startswith("engine.media.")):
            return partial(self._assets.read_texture, hint)
        if callable(getattr(hint, "Load", None)):
            return partial(self._assets.read, hint)
        return PLAIN_READERS.get(hint)

    def _compound_reader(self, origin: object, arguments: tuple[Any, ...]) -> Reader | None:
        if origin is Literal:
            return partial(read_choice, {str(choice): choice for choice in arguments}, "one of the field's choices")
        readers = [read for argument in arguments if (read := self.reader(argument))]
        if not readers:
            return None
        first = readers[0]
        if origin is Annotated:
            limits = next((extra for extra in arguments if isinstance(extra, Range)), None)
            return partial(read_in_range, first, limits) if limits else first
        if origin in (Union, UnionType):
            return lambda node: None if node.is_empty and NoneType in arguments else _read_any(readers, node)
        if origin is list:
            return lambda node: [first(item) for item in node.items()]
        if origin is tuple and arguments[-1] is ...:
            return lambda node: tuple(first(item) for item in node.items())
        if len(readers) != len(arguments):
            return None
        if origin is dict:
            return lambda node: {first(key): readers[1](value) for key, value in node.entries().values()}
        return partial(read_tuple, readers) if origin is tuple else None

    def _read_object(self, node: Node) -> GameObject:
        path = node.text("an object's name")
        named = self._objects_by_name.get(path) or self._objects_by_name.get(path.rpartition("/")[2], [])
        found = [each for each in named if each._is_at(path)]
        if not found:
            raise node.error(f"the scene has no object {path!r}. {suggest(path, self._objects_by_name)}")
        if len(found) > 1:
            raise node.error(f"{len(found)} objects are called {path!r}. Rename one, or write 'Parent/{path}'.")
        return found[0]

    def _read_component(self, kind: type[Component], node: Node) -> Component:
        if (component := self._read_object(node).GetComponent(kind)) is None:
            raise node.error(f"{node.quoted()} has no {kind.__name__}. Add one to it, or name another object.")
        return component


def _read_any(readers: list[Reader], node: Node) -> Any:
    """The first of a union's types that fits."""
    errors = []
    for read in readers:
        try:
            return read(node)
        except UserError as error:
            errors.append(error)
    # In `PrimitiveType | Mesh`, 'Spere' was meant as the first and 'boat.glb' as the last.
    raise errors[0 if node.is_text and node.text().isidentifier() else -1]
