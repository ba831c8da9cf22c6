"""Colours, as the values that an 8-bit texture stores, from 0 to 1."""

import colorsys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from engine.base.idioms import explain_frozen
from engine.maths.vector import clamp01


@explain_frozen
@dataclass(frozen=True, slots=True)
class Color:
    r: float
    g: float
    b: float
    a: float = 1.0

    black: ClassVar["Color"]
    gray: ClassVar["Color"]
    white: ClassVar["Color"]
    red: ClassVar["Color"]
    green: ClassVar["Color"]
    blue: ClassVar["Color"]
    cyan: ClassVar["Color"]
    magenta: ClassVar["Color"]
    yellow: ClassVar["Color"]
    grey: ClassVar["Color"]
    clear: ClassVar["Color"]

    def __iter__(self) -> Iterator[float]:
        return iter((self.r, self.g, self.b, self.a))

    def __add__(self, other: "Color") -> "Color":
        return Color(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def __mul__(self, other: "Color | float") -> "Color":
        factors = other if isinstance(other, Color) else Color(other, other, other, other)
        return Color(*(mine * factor for mine, factor in zip(self, factors, strict=True)))

    __rmul__ = __mul__

    @staticmethod
    def Lerp(a: "Color", b: "Color", t: float) -> "Color":
        return a * (1 - clamp01(t)) + b * clamp01(t)

    @staticmethod
    def HSVToRGB(H: float, S: float, V: float) -> "Color":
        """Hue, saturation and value run from 0 to 1, and the hue wraps round."""
        return Color(*colorsys.hsv_to_rgb(H % 1, S, V))


Color.black, Color.gray, Color.white = Color(0.0, 0.0, 0.0), Color(0.5, 0.5, 0.5), Color(1.0, 1.0, 1.0)
Color.red, Color.green, Color.blue = Color(1.0, 0.0, 0.0), Color(0.0, 1.0, 0.0), Color(0.0, 0.0, 1.0)
Color.cyan, Color.magenta, Color.yellow = Color(0.0, 1.0, 1.0), Color(1.0, 0.0, 1.0), Color(1.0, 0.92, 0.016)
Color.grey = Color.gray
Color.clear = Color(0.0, 0.0, 0.0, 0.0)
