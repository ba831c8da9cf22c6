"""Reductions along axes, and products of matrices."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from sentis.functional.emit import (
    Family,
    Ints,
    Operand,
    axis_of,
    cast,
    ints,
    long,
    longs,
    node,
    nodes,
    promoted,
    rank_of,
    real,
    size_of,
    spread,
)
from sentis.ir.dtypes import INT32

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _reduced(name: str, input: Operand, dim: Ints | None, keepdim: bool) -> FunctionalTensor:
    axes = [] if dim is None else [axis_of(input, axis) for axis in ints(dim)]
    if len(set(axes)) < len(axes):
        raise ValueError("it names an axis twice")
    return node(name, input, longs(axes) if axes else None, keepdims=int(keepdim))


class Reductions(Family):
    """`dim` is an axis or several. Without it, all are reduced."""

    def ReduceMax(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceMax", input, dim, keepdim)

    def ReduceMin(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceMin", input, dim, keepdim)

    def ReduceSum(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceSum", input, dim, keepdim)

    def ReduceProd(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceProd", input, dim, keepdim)

    def ReduceSumSquare(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceSumSquare", input, dim, keepdim)

    def ReduceL1(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceL1", input, dim, keepdim)

    def ReduceL2(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceL2", real(input), dim, keepdim)

    def ReduceLogSumExp(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceLogSumExp", real(input), dim, keepdim)

    def ReduceMean(input: Operand, dim: Ints | None = None, keepdim: bool = False) -> FunctionalTensor:
        return _reduced("ReduceMean", real(input), dim, keepdim)

    def ReduceVariance(
        input: Operand, dim: Ints | None = None, correction: float = 1, keepdim: bool = False
    ) -> FunctionalTensor:
        """The squared deviations, summed and divided by their count less `correction`."""
        x, axes = real(input), ([] if dim is None else ints(dim)) or range(rank_of(input))
        count = real(math.prod(size_of(x, axis) for axis in axes))
        return (x - x.ReduceMean(axes, keepdim=True)).ReduceSumSquare(axes, keepdim) / (count - correction).Max(0)

    def ArgMax(input: Operand, dim: int = 0, keepdim: bool = False) -> FunctionalTensor:
        return cast(node("ArgMax", input, axis=axis_of(input, dim), keepdims=int(keepdim)), INT32)

    def ArgMin(input: Operand, dim: int = 0, keepdim: bool = False) -> FunctionalTensor:
        return cast(node("ArgMin", input, axis=axis_of(input, dim), keepdims=int(keepdim)), INT32)

    def TopK(
        input: Operand, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
    ) -> list[FunctionalTensor]:
        """The values, and their indices."""
        axis = axis_of(input, dim)
        values, indices = nodes("TopK", 2, input, longs([k]), axis=axis, largest=int(largest), sorted=int(sorted))
        return [values, cast(indices, INT32)]

    def CumSum(input: Operand, dim: int) -> FunctionalTensor:
        return node("CumSum", input, long(axis_of(input, dim)))

    def MatMul(input: Operand, other: Operand) -> FunctionalTensor:
        return node("MatMul", *promoted(input, other))

    def AddBMM(input: Operand, batch1: Operand, batch2: Operand, beta: float = 1, alpha: float = 1) -> FunctionalTensor:
        """beta * input + alpha * the sum of the products of two batches of matrices."""
        rank_of(batch1, 3)
        rank_of(batch2, 3)
        total = Reductions.MatMul(batch1, batch2).ReduceSum(0) * alpha
        return total + node("Mul", *promoted(input, beta)) if beta else total


class Contractions(Family):
    @staticmethod
    def Einsum(equation: str, *operands: Operand) -> FunctionalTensor:
        tensors = promoted(*spread(operands))
        if not tensors or equation.count(",") + 1 != len(tensors):
            raise ValueError(f"the equation has {equation.count(',') + 1} term(s) for {len(tensors)} tensor(s)")
        return node("Einsum", *tensors, equation=equation.replace(" ", ""))
