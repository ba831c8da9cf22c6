"""Copies of objects, whose references to each other lead into the copy."""

from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from engine.base.idioms import Disposable
from engine.graphics.textures import Texture
from engine.objects.component import Component, MonoBehaviour
from engine.objects.coroutines import Coroutine
from engine.objects.destruction import destroy_objects
from engine.objects.fields import field_names, has_value
from engine.objects.game_object import GameObject
from engine.objects.transform import Transform


class Copier:
    """Makes one copy. It runs no callback, so that the copy can be placed before its Awake."""

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        """By the original's id, as a behaviour may define its own equality."""

    def copy_of(self, value: Any) -> Any:
        """Containers are copied, and what is in them looked up. Assets and outside objects are shared."""
        if id(value) in self._copies:
            return self._copies[id(value)]
        if type(value) in (tuple, set):
            return type(value)(map(self.copy_of, value))
        if isinstance(value, np.ndarray):
            return value.copy()
        is_record = is_dataclass(value) and not (isinstance(value, type | Component) or _is_shared(value))
        if not (is_record or isinstance(value, list | dict)):
            return value
        twin = self._copies[id(value)] = copy(value)
        if isinstance(value, list):
            twin[:] = map(self.copy_of, value)
        elif isinstance(value, dict):
            twin.clear()
            twin.update({self.copy_of(key): self.copy_of(item) for key, item in value.items()})
        else:
            for part in fields(value):
                setattr(twin, part.name, self.copy_of(getattr(value, part.name)))
        return twin

    def copy_family(self, root: GameObject) -> GameObject:
        members = list(root._family())
        for member in members:
            self._copy_object(member, None if member is root else self._copies[id(member.transform.parent)])
        twin: GameObject = self._copies[id(root)]
        components = [each for member in members for each in member._components if not isinstance(each, Transform)]
        try:
            for component in components:
                self._copies[id(component)] = self._copies[id(component._lifecycle.owner)]._attach(type(component))
            for component in components:
                self._copy_fields(component, self._copies[id(component)])
        except Exception:
            destroy_objects([twin])
            raise
        return twin

    def _copy_object(self, original: GameObject, parent: Transform | None) -> None:
        twin = self._copies[id(original)] = GameObject(original.name)
        twin._active, twin._tag = original._active, original._tag
        source = original.transform
        place = self._copies[id(source)] = twin.transform
        place._position, place._rotation, place._scale = source._position, source._rotation, source._scale
        if parent is not None:
            place.SetParent(parent, worldPositionStays=False)

    def _copy_fields(self, original: Component, twin: Component) -> None:
        twin._lifecycle.enabled = original._lifecycle.enabled
        for name in field_names(type(original)):
            if has_value(original, name):
                value = getattr(original, name)
                is_default = value is getattr(twin, name, twin)
                if not (is_default or (isinstance(original, MonoBehaviour) and _is_working_state(value))):
                    setattr(twin, name, self.copy_of(value))


def _is_shared(value: Any) -> bool:
    """An asset, or a record that cannot change."""
    return hasattr(value, "Load") or bool(value.__dataclass_params__.frozen)


def _is_working_state(value: object) -> bool:
    """A worker, tensor or buffer belongs to the script that made it, and will dispose it."""
    return isinstance(value, Disposable | Coroutine) and not (isinstance(value, Texture) or hasattr(value, "Load"))
