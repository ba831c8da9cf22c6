"""Elementwise arithmetic."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from sentis.functional.emit import (
    Family,
    Operand,
    chosen,
    is_real,
    node,
    promoted,
    real,
    tensor,
)

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _rounded(name: str, input: Operand) -> FunctionalTensor:
    return node(name, input) if is_real(input) else tensor(input)


class Arithmetic(Family):
    def Add(input: Operand, other: Operand) -> FunctionalTensor:
        return node("Add", *promoted(input, other))

    def Sub(input: Operand, other: Operand) -> FunctionalTensor:
        return node("Sub", *promoted(input, other))

    def Mul(input: Operand, other: Operand) -> FunctionalTensor:
        return node("Mul", *promoted(input, other))

    def Div(input: Operand, other: Operand, roundingMode: Literal["trunc", "floor"] | None = None) -> FunctionalTensor:
        """True division, in Float. With a `roundingMode`, Int operands give Int."""
        if roundingMode is None:
            return node("Div", real(input), real(other))
        a, b = promoted(input, other)
        if chosen(roundingMode, {"trunc": False, "floor": True}):
            return a.FloorDivide(b)
        return node("Div", a, b).Trunc()

    def FloorDivide(input: Operand, other: Operand) -> FunctionalTensor:
        a, b = promoted(input, other)
        # Flooring a rounded quotient would disagree with Remainder next to whole numbers.
        quotient = node("Div", a - a % b, b)
        return b.Equals(0).Where(a / b, quotient.Round()) if is_real(a) else quotient

    def FMod(input: Operand, other: Operand) -> FunctionalTensor:
        """The remainder with the sign of `input`."""
        return node("Mod", *promoted(input, other), fmod=1)

    def Remainder(input: Operand, other: Operand) -> FunctionalTensor:
        """The remainder with the sign of `other`, as Python's `%`."""
        a, b = promoted(input, other)
        if not is_real(a):
            return node("Mod", a, b)
        rest = a.FMod(b)
        return (rest.Sign() * b < 0).Where(rest + b, rest)

    def Pow(input: Operand, exponent: Operand) -> FunctionalTensor:
        return node("Pow", *promoted(input, exponent))

    def FloatPower(input: Operand, exponent: Operand) -> FunctionalTensor:
        return real(input).Pow(exponent)

    def Max(input: Operand, other: Operand) -> FunctionalTensor:
        """The larger of each pair. ReduceMax works along axes."""
        return node("Max", *promoted(input, other))

    def Min(input: Operand, other: Operand) -> FunctionalTensor:
        """The smaller of each pair. ReduceMin works along axes."""
        return node("Min", *promoted(input, other))

    def Clamp(input: Operand, min: Operand | None = None, max: Operand | None = None) -> FunctionalTensor:
        raised = tensor(input) if min is None else tensor(input).Max(min)
        return raised if max is None else raised.Min(max)

    def Lerp(input: Operand, end: Operand, weight: Operand) -> FunctionalTensor:
        return real(input) + (real(end) - input) * weight

    def Positive(input: Operand) -> FunctionalTensor:
        return tensor(input)

    def Neg(input: Operand) -> FunctionalTensor:
        return node("Neg", input)

    def Abs(input: Operand) -> FunctionalTensor:
        return node("Abs", input)

    def Sign(input: Operand) -> FunctionalTensor:
        return node("Sign", input)

    def Square(input: Operand) -> FunctionalTensor:
        return tensor(input) * input

    def Floor(input: Operand) -> FunctionalTensor:
        return _rounded("Floor", input)

    def Ceil(input: Operand) -> FunctionalTensor:
        return _rounded("Ceil", input)

    def Round(input: Operand, decimals: int = 0) -> FunctionalTensor:
        """Halves go to the even neighbour."""
        if decimals == 0 or (decimals > 0 and not is_real(input)):
            return _rounded("Round", input)
        x, unit = tensor(input), int(10 ** abs(decimals))
        if is_real(x):
            return (x * unit).Round() / unit if decimals > 0 else (x / unit).Round() * unit
        steps = x // unit
        return (steps + (x % unit + steps % 2 > unit // 2)) * unit

    def Trunc(input: Operand) -> FunctionalTensor:
        x = tensor(input)
        return (x < 0).Where(x.Ceil(), x.Floor()) if is_real(x) else x

    def Frac(input: Operand) -> FunctionalTensor:
        """The part after the point, with the sign of `input`."""
        return real(input) - real(input).Trunc()

    def Reciprocal(input: Operand) -> FunctionalTensor:
        return node("Reciprocal", real(input))

    def Sqrt(input: Operand) -> FunctionalTensor:
        return node("Sqrt", real(input))

    def RSqrt(input: Operand) -> FunctionalTensor:
        return real(input).Sqrt().Reciprocal()

    def Exp(input: Operand) -> FunctionalTensor:
        return node("Exp", real(input))

    def Log(input: Operand) -> FunctionalTensor:
        return node("Log", real(input))

    def Erf(input: Operand) -> FunctionalTensor:
        return node("Erf", real(input))

    def Expm1(input: Operand) -> FunctionalTensor:
        """exp(input) - 1, which keeps its precision near 0."""
        x = real(input)
        return (x / 2).Tanh() * (x.Exp() + 1)

    def Log1P(input: Operand) -> FunctionalTensor:
        """log(1 + input), which keeps its precision near 0."""
        x = real(input)
        return (abs(x) < 0.5).Where(2 * (x / (x + 2)).Atanh(), (x + 1).Log())

    def Log2(input: Operand) -> FunctionalTensor:
        return real(input).Log() / math.log(2)

    def Log10(input: Operand) -> FunctionalTensor:
        return real(input).Log() / math.log(10)

    def LogAddExp(input: Operand, other: Operand) -> FunctionalTensor:
        a, b = real(input), real(other)
        return a.Max(b) + a.Equals(b).Where(0, -abs(a - b)).Softplus()

    def Sin(input: Operand) -> FunctionalTensor:
        return node("Sin", real(input))

    def Cos(input: Operand) -> FunctionalTensor:
        return node("Cos", real(input))

    def Tan(input: Operand) -> FunctionalTensor:
        return node("Tan", real(input))

    def Asin(input: Operand) -> FunctionalTensor:
        return node("Asin", real(input))

    def Acos(input: Operand) -> FunctionalTensor:
        return node("Acos", real(input))

    def Atan(input: Operand) -> FunctionalTensor:
        return node("Atan", real(input))

    def Sinh(input: Operand) -> FunctionalTensor:
        return node("Sinh", real(input))

    def Cosh(input: Operand) -> FunctionalTensor:
        return node("Cosh", real(input))

    def Tanh(input: Operand) -> FunctionalTensor:
        return node("Tanh", real(input))

    def Asinh(input: Operand) -> FunctionalTensor:
        return node("Asinh", real(input))

    def Acosh(input: Operand) -> FunctionalTensor:
        return node("Acosh", real(input))

    def Atanh(input: Operand) -> FunctionalTensor:
        return node("Atanh", real(input))

    def Atan2(input: Operand, other: Operand) -> FunctionalTensor:
        """The angle of the point (x=other, y=input), from -pi to pi."""
        y, x = real(input), real(other)
        # The quotient of two zeros, or of two infinities, is not a number.
        angle = abs(y).Equals(abs(x)).Where(abs(y).Sign(), abs(y / x)).Atan()
        angle = (x < 0).Where(math.pi - angle, angle)
        return (y < 0).Where(-angle, angle)

    def Deg2Rad(input: Operand) -> FunctionalTensor:
        return real(input) * math.radians(1)

    def Rad2Deg(input: Operand) -> FunctionalTensor:
        return real(input) * math.degrees(1)
