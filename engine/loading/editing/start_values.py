"""Finds the scripts that may go on with a field's old value, because their code reads that field at the start."""

import dis
from collections.abc import Iterable, Iterator
from functools import cache
from inspect import unwrap
from types import CodeType, FunctionType

from engine.loading.editing.fields import Field
from engine.objects.callbacks import SET_UP_CALLBACKS
from engine.objects.component import MonoBehaviour
from engine.objects.fields import once_per_class
from engine.objects.game_object import GameObject
from engine.objects.world import World

PLACEMENT_IN_CODE = {
    "position": {"position", "localPosition"},
    "rotation": {"rotation", "localRotation", "eulerAngles", "localEulerAngles"},
    "scale": {"localScale", "lossyScale"},
}


def early_reads(fields: Iterable[Field]) -> list[tuple[type, str]]:
    """Each such script, with the field's name. It goes by names alone, so it asks only the likely scripts."""
    everyone = cache(lambda: _scripts_on(World.current().objects()))
    found = []
    for field in fields:
        lifecycle, name = field
        if field.is_switch or lifecycle.destroyed:
            continue
        if not isinstance(lifecycle.component, MonoBehaviour):
            suspects = _scripts_on([lifecycle.owner])
        elif any(name in read for read in _reads_by_method(type(lifecycle.component)).values()):
            suspects = [type(lifecycle.component)]
        else:  # It holds the value for others.
            suspects = everyone()
        spellings = PLACEMENT_IN_CODE.get(name, {name}) if field.is_own else {name}
        found += [(each, name) for each in suspects if spellings & _read_early(each)]
    return list(dict.fromkeys(found))


def _scripts_on(owners: Iterable[GameObject]) -> list[type]:
    parts = (each for owner in owners for each in owner.component_list)
    return list(dict.fromkeys(type(each) for each in parts if isinstance(each, MonoBehaviour)))


@once_per_class
def _read_early(kind: type) -> set[str]:
    """What OnValidate reads again is left out."""
    return _reached(kind, SET_UP_CALLBACKS) - _reached(kind, ["OnValidate"])


def _reached(kind: type, methods: Iterable[str]) -> set[str]:
    """The attributes that these read, and that the methods and properties among those read in turn."""
    reads, found, waiting = _reads_by_method(kind), set[str](), list(methods)
    while waiting:
        new = reads.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


@once_per_class
def _reads_by_method(kind: type) -> dict[str, set[str]]:
    reads: dict[str, set[str]] = {}
    for base in set(kind.__mro__) - set(MonoBehaviour.__mro__):
        for name, member in vars(base).items():
            function = member.fget if isinstance(member, property) else member
            if isinstance(function, FunctionType) and isinstance(function := unwrap(function), FunctionType):
                reads.setdefault(name, set()).update(_attributes_read(function.__code__))
    return reads


def _attributes_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _attributes_read(instruction.argval)
