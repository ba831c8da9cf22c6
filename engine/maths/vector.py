"""Points and directions."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.base.idioms import explain_frozen

Triple = Iterable[float]
"""A Vector3, or any three numbers."""
V = TypeVar("V", bound="Vector")


class Vector:
    """What vectors of every length share."""

    __slots__ = ()
    __array_priority__ = 1  # A NumPy number times a vector is then a vector, not an array.

    def __iter__(self) -> Iterator[float]:
        raise NotImplementedError

    def __getitem__(self, axis: int) -> float:
        return tuple(self)[axis]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(tuple(self), dtype or float)

    def __add__(self, other: Iterable[float]) -> Self:
        return self.from_parts([mine + theirs for mine, theirs in zip(self, other, strict=True)])

    __radd__ = __add__

    def __sub__(self, other: Iterable[float]) -> Self:
        return self.from_parts([mine - theirs for mine, theirs in zip(self, other, strict=True)])

    def __rsub__(self, other: Iterable[float]) -> Self:
        return -self + other

    def __neg__(self) -> Self:
        return self.from_parts([-part for part in self])

    def __mul__(self, factor: float) -> Self:
        factor = float(factor)
        return self.from_parts([part * factor for part in self])

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        return self.from_parts([part / divisor for part in self])

    def __str__(self) -> str:
        return f"({', '.join(f'{part:z.2f}' for part in self)})"

    @property
    def magnitude(self) -> float:
        return math.hypot(*self)

    @property
    def sqrMagnitude(self) -> float:
        return self.Dot(self, self)

    @property
    def normalized(self) -> Self:
        """Of length 1, or zero if this vector has no direction."""
        return self / length if (length := self.magnitude) else self

    @staticmethod
    def Dot(a: V, b: V) -> float:
        return sum(a.Scale(a, b))

    @staticmethod
    def Scale(a: V, b: V) -> V:
        """Multiplies part by part."""
        return a.from_parts([mine * theirs for mine, theirs in zip(a, b, strict=True)])

    @staticmethod
    def Distance(a: V, b: V) -> float:
        return (a - b).magnitude

    @staticmethod
    def Angle(a: V, b: V) -> float:
        """In degrees, from 0 to 180."""
        return math.degrees(math.atan2(Vector3.Cross(Vector3(*a), Vector3(*b)).magnitude, a.Dot(a, b)))

    @staticmethod
    def Lerp(a: V, b: V, t: float) -> V:
        return a + (b - a) * clamp01(t)

    @staticmethod
    def MoveTowards(current: V, target: V, maxDistanceDelta: float) -> V:
        way = target - current
        return target if way.magnitude <= maxDistanceDelta else current + way.normalized * maxDistanceDelta

    @classmethod
    def from_parts(cls, parts: Iterable[float]) -> Self:
        return cls(*parts)


@explain_frozen
@dataclass(frozen=True, slots=True)
class Vector2(Vector):
    """A point or a direction in a plane. It is immutable."""

    x: float = 0.0
    y: float = 0.0

    zero: ClassVar["Vector2"]
    one: ClassVar["Vector2"]
    right: ClassVar["Vector2"]
    left: ClassVar["Vector2"]
    up: ClassVar["Vector2"]
    down: ClassVar["Vector2"]

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    @staticmethod
    def SignedAngle(a: "Vector2", b: "Vector2") -> float:
        """In degrees, from -180 to 180. A turn from x towards y is positive."""
        return math.degrees(math.atan2(a.x * b.y - a.y * b.x, Vector2.Dot(a, b)))

    @staticmethod
    def Perpendicular(direction: "Vector2") -> "Vector2":
        """Turned by 90 degrees, from x towards y."""
        return Vector2(-direction.y, direction.x)


@explain_frozen
@dataclass(frozen=True, slots=True)
class Vector3(Vector):
    """It is immutable, so that `transform.position.y = 1` is an error rather than a change to a copy."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    zero: ClassVar["Vector3"]
    one: ClassVar["Vector3"]
    right: ClassVar["Vector3"]
    left: ClassVar["Vector3"]
    up: ClassVar["Vector3"]
    down: ClassVar["Vector3"]
    forward: ClassVar["Vector3"]
    back: ClassVar["Vector3"]

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z))

    @staticmethod
    def Cross(a: "Vector3", b: "Vector3") -> "Vector3":
        return Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


Vector2.zero, Vector2.one = Vector2(0.0, 0.0), Vector2(1.0, 1.0)
Vector2.right, Vector2.left = Vector2(1.0, 0.0), Vector2(-1.0, 0.0)
Vector2.up, Vector2.down = Vector2(0.0, 1.0), Vector2(0.0, -1.0)
Vector3.zero, Vector3.one = Vector3(0.0, 0.0, 0.0), Vector3(1.0, 1.0, 1.0)
Vector3.right, Vector3.left = Vector3(1.0, 0.0, 0.0), Vector3(-1.0, 0.0, 0.0)
Vector3.up, Vector3.down = Vector3(0.0, 1.0, 0.0), Vector3(0.0, -1.0, 0.0)
Vector3.forward, Vector3.back = Vector3(0.0, 0.0, 1.0), Vector3(0.0, 0.0, -1.0)


def as_vector(value: Triple) -> Vector3:
    if isinstance(value, Vector3):
        return value
    try:
        x, y, z = value
        return Vector3(float(x), float(y), float(z))
    except (TypeError, ValueError):
        raise TypeError(f"Expected a Vector3 or three numbers, not {value!r}.") from None


def vector_from(arguments: tuple[Any, ...]) -> Vector3:
    """Serves Unity's pairs of overloads, which take either one vector or x, y and z."""
    return as_vector(arguments[0] if len(arguments) == 1 else arguments)


def clamp01(value: float) -> float:
    return min(max(value, 0.0), 1.0)
