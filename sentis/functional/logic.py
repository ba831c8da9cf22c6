"""Comparisons, logic, bits and types."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from sentis.enums import DataType
from sentis.functional.emit import (
    Family,
    Operand,
    cast,
    dtype_of,
    node,
    promoted,
    real,
    tensor,
    whole,
    wrap,
)
from sentis.ir.dtypes import BOOL, INT32

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _test(name: str, *operands: Operand) -> FunctionalTensor:
    return cast(node(name, *operands), INT32)


class Logic(Family):
    """Tests give Int 0 or 1, and take any number but 0 as true."""

    def Equals(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("Equal", *promoted(input, other))

    def Greater(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("Greater", *promoted(input, other))

    def GreaterEqual(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("GreaterOrEqual", *promoted(input, other))

    def Less(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("Less", *promoted(input, other))

    def LessEqual(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("LessOrEqual", *promoted(input, other))

    def NotEqual(input: Operand, other: Operand) -> FunctionalTensor:
        return tensor(input).Equals(other).LogicalNot()

    def IsInf(input: Operand) -> FunctionalTensor:
        return _test("IsInf", real(input))

    def IsNaN(input: Operand) -> FunctionalTensor:
        return _test("IsNaN", real(input))

    def IsFinite(input: Operand) -> FunctionalTensor:
        return (real(input).IsInf() | real(input).IsNaN()).LogicalNot()

    def LogicalNot(input: Operand) -> FunctionalTensor:
        return _test("Not", cast(input, BOOL))

    def LogicalAnd(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("And", cast(input, BOOL), cast(other, BOOL))

    def LogicalOr(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("Or", cast(input, BOOL), cast(other, BOOL))

    def LogicalXor(input: Operand, other: Operand) -> FunctionalTensor:
        return _test("Xor", cast(input, BOOL), cast(other, BOOL))

    def BitwiseNot(input: Operand) -> FunctionalTensor:
        return node("BitwiseNot", whole(input))

    def BitwiseAnd(input: Operand, other: Operand) -> FunctionalTensor:
        return node("BitwiseAnd", whole(input), whole(other))

    def BitwiseOr(input: Operand, other: Operand) -> FunctionalTensor:
        return node("BitwiseOr", whole(input), whole(other))

    def BitwiseXor(input: Operand, other: Operand) -> FunctionalTensor:
        return node("BitwiseXor", whole(input), whole(other))

    def Where(condition: Operand, input: Operand, other: Operand) -> FunctionalTensor:
        """`input` where the condition is not 0, and `other` elsewhere."""
        return node("Where", cast(condition, BOOL), *promoted(input, other))

    def Type(input: Operand, dataType: DataType) -> FunctionalTensor:
        """Converts to Float or Int. Floats are cut towards zero."""
        return wrap(replace(cast(input, dtype_of(dataType)).value_source, is_mask=False))

    def Int(input: Operand) -> FunctionalTensor:
        return tensor(input).Type(DataType.Int)

    def Float(input: Operand) -> FunctionalTensor:
        return real(input)
