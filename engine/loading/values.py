"""Reads a YAML node as the type that a field's annotation names."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from engine.base.errors import UserError
from engine.base.ranges import Range
from engine.graphics.textures import RenderTexture
from engine.loading.assets import Assets, is_texture_source
from engine.loading.document import Node
from engine.loading.plain_values import (
    PLAIN_READERS,
    Reader,
    read_choice,
    read_enum,
    read_in_range,
    read_list,
    read_tuple,
)
from engine.loading.prefabs import Prefab
from engine.objects.component import Component
from engine.objects.game_object import GameObject


@dataclass(frozen=True)
class Values:
    """The readers for the fields in one file, whose objects they know."""

    assets: Assets
    read_object: Callable[[Node], GameObject]
    read_prefab: Callable[[Node], Prefab]
    component_of: Callable[[GameObject, type[Component]], Component | None]

    def reader(self, hint: Any) -> Reader | None:
        """None for a type that a scene file cannot give, such as a Worker."""
        if get_origin(hint):
            return self._compound_reader(get_origin(hint), get_args(hint))
        if not isinstance(hint, type):
            return None
        if issubclass(hint, Enum):
            return partial(read_enum, hint)
        if hint is GameObject:
            return self.read_object
        if issubclass(hint, Component):
            return partial(self._read_component, hint)
        if hint is Prefab:
            return self.read_prefab
        if hint is RenderTexture:
            return self.assets.read_target
        if is_texture_source(hint):
            return partial(self.assets.read_texture, hint)
        if callable(getattr(hint, "Load", None)):
            return partial(self.assets.read, hint)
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
            return partial(read_list, first)
        if origin is tuple and arguments[-1] is ...:
            return lambda node: tuple(read_list(first, node))
        if len(readers) != len(arguments):
            return None
        if origin is dict:
            return lambda node: {first(key): readers[1](value) for key, value in node.entries().values()}
        return partial(read_tuple, readers) if origin is tuple else None

    def _read_component(self, kind: type[Component], node: Node) -> Component:
        if (component := self.component_of(self.read_object(node), kind)) is None:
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
