"""Points and directions."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.idioms import explain_frozen

Triple = Iterable[float]
"""A Vector3, or any three numbers."""


@explain_frozen
@dataclass(frozen=True, slots=True)
class Vector3:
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

    __array_priority__ = 1  # A NumPy number times a vector is then a vector, not an array.

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z))

    def __getitem__(self, axis: int) -> float:
        return (self.x, self.y, self.z)[axis]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array((self.x, self.y, self.z), dtype or float)

    def __add__(self, other: Triple) -> "Vector3":
        x, y, z = other
        return Vector3(self.x + x, self.y + y, self.z + z)

    __radd__ = __add__

    def __sub__(self, other: Triple) -> "Vector3":
        x, y, z = other
        return Vector3(self.x - x, self.y - y, self.z - z)

    def __rsub__(self, other: Triple) -> "Vector3":
        return -self + other

    def __neg__(self) -> "Vector3":
        return Vector3(-self.x, -self.y, -self.z)

    def __mul__(self, factor: float) -> "Vector3":
        factor = float(factor)
        return Vector3(self.x * factor, self.y * factor, self.z * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Vector3":
        return Vector3(self.x / divisor, self.y / divisor, self.z / divisor)

    def __str__(self) -> str:
        return f"({self.x:z.2f}, {self.y:z.2f}, {self.z:z.2f})"

    @property
    def magnitude(self) -> float:
        return math.hypot(self.x, self.y, self.z)

    @property
    def sqrMagnitude(self) -> float:
        return Vector3.Dot(self, self)

    @property
    def normalized(self) -> "Vector3":
        """Of length 1, or zero if this vector has no direction."""
        return self / length if (length := self.magnitude) else self

    @staticmethod
    def Dot(a: "Vector3", b: "Vector3") -> float:
        return a.x * b.x + a.y * b.y + a.z * b.z

    @staticmethod
    def Cross(a: "Vector3", b: "Vector3") -> "Vector3":
        return Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)

    @staticmethod
    def Scale(a: "Vector3", b: "Vector3") -> "Vector3":
        return Vector3(a.x * b.x, a.y * b.y, a.z * b.z)

    @staticmethod
    def Distance(a: "Vector3", b: "Vector3") -> float:
        return (a - b).magnitude

    @staticmethod
    def Angle(a: "Vector3", b: "Vector3") -> float:
        """In degrees, from 0 to 180."""
        return math.degrees(math.atan2(Vector3.Cross(a, b).magnitude, Vector3.Dot(a, b)))

    @staticmethod
    def Lerp(a: "Vector3", b: "Vector3", t: float) -> "Vector3":
        return a + (b - a) * clamp01(t)

    @staticmethod
    def MoveTowards(current: "Vector3", target: "Vector3", maxDistanceDelta: float) -> "Vector3":
        way = target - current
        return target if way.magnitude <= maxDistanceDelta else current + way.normalized * maxDistanceDelta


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
