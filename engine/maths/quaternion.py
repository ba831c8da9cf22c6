"""Rotations. Angles are in degrees, clockwise when seen from the tip of the axis."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, overload

from engine.base.idioms import explain_frozen
from engine.maths.vector import Triple, Vector3, as_vector, clamp01, vector_from

NEGLIGIBLE = 1e-7


@explain_frozen
@dataclass(frozen=True, slots=True)
class Quaternion:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    identity: ClassVar["Quaternion"]

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z, self.w))

    @overload
    def __mul__(self, other: "Quaternion") -> "Quaternion": ...
    @overload
    def __mul__(self, other: Vector3) -> Vector3: ...
    def __mul__(self, other: "Quaternion | Vector3") -> "Quaternion | Vector3":
        """`a * b` turns by b and then by a; `a * vector` turns the vector."""
        x, y, z, w = self
        if isinstance(other, Quaternion):
            return Quaternion(
                w * other.x + x * other.w + y * other.z - z * other.y,
                w * other.y + y * other.w + z * other.x - x * other.z,
                w * other.z + z * other.w + x * other.y - y * other.x,
                w * other.w - x * other.x - y * other.y - z * other.z,
            )
        vector, axis = as_vector(other), Vector3(x, y, z)
        twice = Vector3.Cross(axis, vector) * 2
        return vector + twice * w + Vector3.Cross(axis, twice)

    @property
    def normalized(self) -> "Quaternion":
        length = math.hypot(*self)
        return Quaternion(*(part / length for part in self)) if length else Quaternion.identity

    @property
    def eulerAngles(self) -> Vector3:
        """Angles from 0 up to 360 that `Euler` turns back into this rotation."""
        right, up, forward = self.turned_axes()
        level = math.hypot(forward.x, forward.z)
        if level > NEGLIGIBLE:
            yaw, roll = math.atan2(forward.x, forward.z), math.atan2(right.y, up.y)
        else:  # Facing straight up or down, yaw and roll are the same turn.
            yaw, roll = math.atan2(-right.z, right.x), 0.0
        # Rounding keeps a tiny negative angle from becoming 360.
        return Vector3(*(round(math.degrees(angle), 9) % 360 for angle in (math.atan2(-forward.y, level), yaw, roll)))

    @staticmethod
    def Euler(*angles: float | Triple) -> "Quaternion":
        """From x, y and z, or a vector of them: turns about z, then about x, then about y."""
        x, y, z = vector_from(angles)
        turn = Quaternion.AngleAxis
        return turn(y, Vector3.up) * turn(x, Vector3.right) * turn(z, Vector3.forward)

    @staticmethod
    def AngleAxis(angle: float, axis: Triple) -> "Quaternion":
        if math.isinf(angle):
            raise ValueError(f"An angle is a finite number of degrees, not {angle}.")
        direction, half = as_vector(axis).normalized, math.radians(angle) / 2
        if direction == Vector3.zero:
            return Quaternion.identity
        x, y, z = direction * math.sin(half)
        return Quaternion(x, y, z, math.cos(half))

    @staticmethod
    def LookRotation(forward: Triple, upwards: Triple = Vector3.up) -> "Quaternion":
        """Points z along `forward`, with y as near to `upwards` as it can be."""
        x, y, z = as_vector(forward)
        aimed = Quaternion.Euler(math.degrees(math.atan2(-y, math.hypot(x, z))), math.degrees(math.atan2(x, z)), 0)
        up = Quaternion.Inverse(aimed) * as_vector(upwards).normalized
        roll = math.atan2(-up.x, up.y) if math.hypot(up.x, up.y) > NEGLIGIBLE else 0.0
        return aimed * Quaternion.AngleAxis(math.degrees(roll), Vector3.forward)

    @staticmethod
    def FromToRotation(fromDirection: Triple, toDirection: Triple) -> "Quaternion":
        """The shortest turn that takes one direction to the other."""
        start, end = as_vector(fromDirection).normalized, as_vector(toDirection).normalized
        axis = Vector3.Cross(start, end)
        angle = math.degrees(math.atan2(axis.magnitude, Vector3.Dot(start, end)))
        if axis.magnitude < NEGLIGIBLE:  # Between opposites, any axis at right angles will do.
            axis = Vector3.Cross(start, Vector3.right if abs(start.x) < 0.9 else Vector3.forward)
        return Quaternion.AngleAxis(angle, axis / axis.magnitude) if axis.magnitude else Quaternion.identity

    @staticmethod
    def RotateTowards(current: "Quaternion", target: "Quaternion", maxDegreesDelta: float) -> "Quaternion":
        """Turns towards `target`, and never past it."""
        angle = Quaternion.Angle(current, target)
        return Quaternion.Slerp(current, target, maxDegreesDelta / angle) if angle else target

    @staticmethod
    def Inverse(rotation: "Quaternion") -> "Quaternion":
        return Quaternion(-rotation.x, -rotation.y, -rotation.z, rotation.w)

    @staticmethod
    def Angle(a: "Quaternion", b: "Quaternion") -> float:
        x, y, z, w = Quaternion.Inverse(a) * b
        return math.degrees(2 * math.atan2(math.hypot(x, y, z), abs(w)))

    @staticmethod
    def Slerp(a: "Quaternion", b: "Quaternion", t: float) -> "Quaternion":
        """Goes the short way from `a` to `b`, at an even speed."""
        x, y, z, w = Quaternion.Inverse(a) * b
        return a * Quaternion.AngleAxis(math.copysign(Quaternion.Angle(a, b), w) * clamp01(t), (x, y, z))

    def turned_axes(self) -> tuple[Vector3, Vector3, Vector3]:
        """Where right, up and forward end up."""
        x, y, z, w = self
        return (
            Vector3(1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
            Vector3(2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
            Vector3(2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
        )


Quaternion.identity = Quaternion()
