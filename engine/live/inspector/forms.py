"""Which controls a field gets, by its declared type."""

from collections.abc import Sequence
from enum import Enum, Flag, auto
from typing import NamedTuple

from engine.base.ranges import Range
from engine.loading.editing.fields import hints_of
from engine.loading.editing.trees import scalar
from engine.loading.field_types import Translation
from engine.maths.color import Color
from engine.maths.quaternion import Quaternion
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, Vector3
from engine.objects.fields import once_per_class
from engine.objects.layers import LayerMask
from engine.physics.material import PhysicsMaterial

LONGEST_SLIDER = 1e6


class Kind(Enum):
    SWITCH = auto()
    NUMBER = auto()
    TEXT = auto()
    CHOICE = auto()
    VECTOR = auto()
    COLOR = auto()
    YAML = auto()


class Form(NamedTuple):
    kind: Kind
    names: Sequence[str] = ()
    """The choices, or the parts of a vector."""
    is_whole: bool = False
    slider: Range | None = None


AS_YAML = Form(Kind.YAML)
PLAIN_FORMS: dict[type, Form] = {
    bool: Form(Kind.SWITCH),
    int: Form(Kind.NUMBER, is_whole=True),
    float: Form(Kind.NUMBER),
    str: Form(Kind.TEXT),
    Vector2: Form(Kind.VECTOR, "xy"),
    Vector3: Form(Kind.VECTOR, "xyz"),
    Quaternion: Form(Kind.VECTOR, "xyz"),
    Rect: Form(Kind.VECTOR, "xywh"),
    Color: Form(Kind.COLOR),
    LayerMask: AS_YAML,
    PhysicsMaterial: AS_YAML,
}


class Forms(Translation[Form]):
    """References and assets have none, and are only shown."""

    def plain(self, kind: type) -> Form | None:
        if issubclass(kind, Enum):
            return AS_YAML if issubclass(kind, Flag) else self.choice([member.name for member in kind])
        return PLAIN_FORMS.get(kind)

    def choice(self, choices: Sequence[object]) -> Form:
        return Form(Kind.CHOICE, [scalar(str(choice)) for choice in choices])

    def within(self, number: Form, limits: Range) -> Form:
        return number._replace(slider=limits if limits.high - limits.low <= LONGEST_SLIDER else None)

    def any_of(self, parts: list[Form], *, may_be_empty: bool) -> Form:
        if all(part.kind is Kind.CHOICE for part in parts):
            return Form(Kind.CHOICE, [*["null"] * may_be_empty, *(name for part in parts for name in part.names)])
        return AS_YAML

    def any_number_of(self, item: Form, container: type) -> Form:
        return AS_YAML

    def one_of_each(self, parts: list[Form]) -> Form:
        return AS_YAML

    def mapping(self, key: Form, value: Form) -> Form:
        return AS_YAML


@once_per_class
def forms_of(kind: type) -> dict[str, Form | None]:
    return {name: Forms().of(hint) for name, hint in hints_of(kind).items()}
