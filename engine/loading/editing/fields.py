"""One value of a living object, to read and to set with the checks of loading."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from engine.audio.source import AudioSource
from engine.base.errors import UserError
from engine.gui.fonts import read_font
from engine.loading.assignments import read_loose
from engine.loading.builder import PLACEMENT
from engine.loading.document import Node
from engine.loading.editing.trees import Tree, as_yaml
from engine.loading.parsing import parse
from engine.loading.plain_values import Reader, read_bool, read_layer
from engine.maths.quaternion import Quaternion
from engine.maths.vector import Vector3
from engine.objects.fields import field_hints, once_per_class
from engine.objects.game_object import MUTABLE_DEFAULTS
from engine.objects.lifecycle import Lifecycle
from engine.objects.transform import Transform
from engine.rendering.camera import Camera
from engine.rendering.flat import TextMesh

OWN_DEFAULTS = {
    "active": True,
    "position": Vector3.zero,
    "rotation": Quaternion.identity,
    "scale": Vector3.one,
    "tag": "Untagged",
    "layer": 0,
}
OWN_READERS: dict[str, Reader] = {"active": read_bool, "tag": Node.text, "layer": read_layer}
OWN_READERS |= {key: read for key, (_, read) in PLACEMENT.items()}


@once_per_class
def hints_of(kind: type) -> dict[str, Any]:
    """An object's own keys count as the fields of its transform."""
    if kind is Transform:
        return {key: type(default) for key, default in OWN_DEFAULTS.items()}
    return {"enabled": bool} | field_hints(kind)


class Field(NamedTuple):
    lifecycle: Lifecycle
    name: str

    @property
    def is_own(self) -> bool:
        return self.lifecycle.component is self.lifecycle.owner.transform

    @property
    def is_switch(self) -> bool:
        return self.name == ("active" if self.is_own else "enabled")

    @property
    def hint(self) -> Any:
        return hints_of(type(self.lifecycle.component))[self.name]

    def default(self) -> Any:
        """It raises an AttributeError if there is none."""
        if self.is_own or self.is_switch:
            return OWN_DEFAULTS.get(self.name, True)
        if hasattr(default := getattr(type(self.lifecycle.component), self.name), "__set__"):
            raise AttributeError(self.name)
        return deepcopy(default) if isinstance(default, MUTABLE_DEFAULTS) else default

    def get(self) -> Any:
        """None if it has no value yet."""
        return getattr(*self._place(), None)

    def set(self, value: Any) -> None:
        if self.is_own and self.is_switch:
            self.lifecycle.owner.SetActive(value)
        elif isinstance(source := self.lifecycle.component, AudioSource) and self.name == "clip":
            plays = source.isPlaying or (source.playOnAwake and source.isActiveAndEnabled)
            source.clip = value  # That stops it.
            if plays:
                source.Play()
        else:
            setattr(*self._place(), value)

    def read(self, tree: Tree) -> Any:
        """For a value that names no object."""
        raw = parse(f"- {as_yaml(tree)}").value[0]  # type: ignore[union-attr]
        if self.is_own:
            return OWN_READERS[self.name](Node(Path(), raw, self.name))
        return read_loose(raw, self.hint, self.name)

    def _place(self) -> tuple[object, str]:
        if not self.is_own:
            return self.lifecycle.component, self.name
        if self.name in PLACEMENT:
            return self.lifecycle.component, PLACEMENT[self.name][0]
        return self.lifecycle.owner, "activeSelf" if self.name == "active" else self.name


def assign(values: Sequence[tuple[Field, Any]]) -> None:
    """Sets all of them, or else none and raises a UserError. Switches come last, as they run callbacks."""
    earlier: dict[Field, Any] = {}
    try:
        for field, value in values:
            if not field.is_switch:
                earlier[field] = field.get()
                field.set(value)
        for field in earlier:
            if isinstance(component := field.lifecycle.component, Camera):
                component.check_lens()
            elif isinstance(component, TextMesh) and component.font:
                read_font(component.font)
    except Exception as error:  # A component may check what it is given.
        for each, value in earlier.items():
            with suppress(Exception):
                each.set(value)
        raise UserError(f"{field.name}: the value was refused. {error}") from None
    for field, value in values:
        if field.is_switch and not field.lifecycle.destroyed:
            field.set(value)
