"""Rectangles."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from engine.base.idioms import explain_frozen
from engine.maths.vector import Vector2, clamp01


@explain_frozen
@dataclass(frozen=True, slots=True)
class Rect:
    """The corner with the lowest x and y, and a size. It is immutable."""

    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0

    zero: ClassVar["Rect"]

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.width, self.height))

    def __str__(self) -> str:
        return f"(x:{self.x:z.2f}, y:{self.y:z.2f}, width:{self.width:z.2f}, height:{self.height:z.2f})"

    @staticmethod
    def MinMaxRect(xmin: float, ymin: float, xmax: float, ymax: float) -> "Rect":
        return Rect(xmin, ymin, xmax - xmin, ymax - ymin)

    @property
    def xMin(self) -> float:
        return self.x

    @property
    def yMin(self) -> float:
        return self.y

    @property
    def xMax(self) -> float:
        return self.x + self.width

    @property
    def yMax(self) -> float:
        return self.y + self.height

    @property
    def position(self) -> Vector2:
        return Vector2(self.x, self.y)

    @property
    def size(self) -> Vector2:
        return Vector2(self.width, self.height)

    @property
    def min(self) -> Vector2:
        return self.position

    @property
    def max(self) -> Vector2:
        return self.position + self.size

    @property
    def center(self) -> Vector2:
        return self.position + self.size / 2

    def Contains(self, point: Iterable[float]) -> bool:
        """The edges at xMin and yMin belong to it, and the other two do not."""
        x, y, *_ = point
        return self.xMin <= x < self.xMax and self.yMin <= y < self.yMax

    def Overlaps(self, other: "Rect") -> bool:
        """Touching is not overlapping."""
        return other.xMax > self.xMin and other.xMin < self.xMax and other.yMax > self.yMin and other.yMin < self.yMax

    @staticmethod
    def NormalizedToPoint(rectangle: "Rect", normalized: Iterable[float]) -> Vector2:
        """The point that lies these fractions, clamped to 0..1, across the rectangle."""
        return rectangle.position + Vector2.Scale(rectangle.size, Vector2(*map(clamp01, normalized)))

    @staticmethod
    def PointToNormalized(rectangle: "Rect", point: Iterable[float]) -> Vector2:
        """How far across the rectangle the point lies, clamped to 0..1."""
        parts = zip(Vector2(*point) - rectangle.position, rectangle.size, strict=True)
        return Vector2(*(clamp01(part / size) if size else 0.0 for part, size in parts))


Rect.zero = Rect()
