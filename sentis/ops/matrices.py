"""Matrix products and determinants."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, INT64
from sentis.ops.control import recur
from sentis.ops.graph import Deferred
from sentis.ops.registry import operator

Term: TypeAlias = tuple[Value, list[str]]
"""An operand of Einsum, with a label for each axis."""


@operator("MatMul")
def matmul(a: Value, b: Value) -> Value:
    return a @ b


@operator("Gemm")
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    if b.rank != 2:
        raise ValueError(f"its second operand is shaped {b.shape}, and not a matrix")
    dtype = a.dtype if a.is_float or alpha % 1 == beta % 1 == 0 else FLOAT

    def scaled(x: Value, factor: float) -> Value:
        return x.astype(dtype) if factor == 1 else x.astype(dtype) * factor

    result = scaled((a.moveaxis(-1, -2) if transA and a.rank > 1 else a) @ (b.transpose(1, 0) if transB else b), alpha)
    if c is not None and beta:
        c.broadcast_to(result.shape)  # Refuses an addend that would make the result grow.
        result = result + scaled(c, beta)
    return result.astype(a.dtype)


@operator("GroupedMatMul")
def grouped_matmul(x: Value, weights: Value, groups: Value, bias: Value | None = None, *, transB: int = 0) -> Value:
    if (x.rank, weights.rank, groups.rank) != (2, 3, 2) or x.shape[0] != groups.shape[0]:
        raise ValueError(f"the input {x.shape}, weights {weights.shape} and indices {groups.shape} do not fit")
    weights = weights.transpose(0, 2, 1) if transB else weights
    if groups.size <= weights.shape[0]:
        result = (x[:, None, None] @ ir.take(weights, groups))[:, :, 0]
    else:
        # A copy of the weights for each choice would outgrow them, so every group multiplies every token.
        products = (x @ weights).reshape(weights.shape[0] * x.shape[0], weights.shape[2])
        result = ir.take(products, groups * x.shape[0] + ir.coordinate(groups.shape, 0))
    return result if bias is None else result + ir.take(bias, groups)


@operator("Einsum")
def einsum(*operands: Value, equation: str) -> Value:
    inputs, output = _parsed(equation, operands)
    terms = [_diagonal(x, labels) for x, labels in zip(operands, inputs, strict=True)]
    while len(terms) > 1:
        # A term that shares labels with the first goes next, which puts off outer products.
        first = terms.pop(0)
        second = terms.pop(max(range(len(terms)), key=lambda place: len({*first[1]} & {*terms[place][1]})))
        terms.insert(0, _contracted(first, second, {*output, *(label for _, labels in terms for label in labels)}))
    x, labels = _summed(terms[0], {*output})
    return x.transpose(*map(labels.index, output))


@operator("Det")
def determinant(x: Value) -> tuple[Value, ...] | Deferred:
    """Gaussian elimination with partial pivoting, a column to a step."""
    if x.rank < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"an input shaped {x.shape} does not hold square matrices")
    size, one = x.shape[-1], ir.full((*x.shape[:-2], 1, 1), 1, x.dtype)
    if x.size == 0:
        return (one[..., 0, 0],)
    rows, columns = ir.arange(size)[:, None], ir.arange(size)

    def eliminate(state: Sequence[Value], steps: Sequence[Value], _: Sequence[Value]) -> tuple[list[Value], Value]:
        (matrix, product), (step,) = state, steps

        def picked(mask: Value, values: Value, axis: int) -> Value:
            return ir.where(mask, values, 0).sum(axis, keepdims=True)

        strength = ir.where(rows >= step, abs(picked(columns.equals(step), matrix, -1)), -1)
        best = ir.where(strength < strength.max(-2, keepdims=True), size, rows).min(-2, keepdims=True)
        pivot_row = picked(rows.equals(best), matrix, -2)
        pivot = picked(columns.equals(step), pivot_row, -1)
        swapped = ir.where(rows.equals(best), picked(rows.equals(step), matrix, -2), matrix)
        ratios = ir.where((rows > step) & ~pivot.equals(0), picked(columns.equals(step), swapped, -1) / pivot, 0)
        return [swapped - ratios * pivot_row, product * ir.where(best.equals(step), pivot, -pivot)], pivot

    return recur(eliminate, [x, one], [ir.arange(size, INT64)], [], lambda state, _: (state[1][..., 0, 0],))


def _parsed(equation: str, operands: Sequence[Value]) -> tuple[list[list[str]], list[str]]:
    """The labels of each operand and of the result. An ellipsis becomes digits that count axes from its right end."""

    def labels(term: str, hidden: int) -> list[str]:
        head, dots, tail = term.partition("...")
        if not all(letter.isalpha() for letter in head + tail):
            raise ValueError(f"{equation!r} is not an equation")
        return [*head, *(map(str, reversed(range(hidden))) if dots else ()), *tail]

    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    hidden = [x.rank - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=False)]
    inputs = list(map(labels, terms, hidden))
    if len(terms) != len(operands) or any(len(term) != x.rank for term, x in zip(inputs, operands, strict=True)):
        raise ValueError(f"{equation!r} does not fit operands shaped {[x.shape for x in operands]}")
    uses = Counter(label for term in inputs for label in term)
    once = "".join(sorted(label for label, count in uses.items() if count == 1 and label.isalpha()))
    output = labels(right if arrow else f"...{once}", max(hidden))
    if len({*output} & {*uses}) != len(output):
        raise ValueError(f"the result of {equation!r} repeats a label, or has one that no operand has")
    return inputs, output


def _diagonal(x: Value, labels: list[str]) -> Term:
    for first, label in enumerate(labels):
        if label in labels[first + 1 :]:
            second, size = labels.index(label, first + 1), x.shape[first]
            if x.shape[second] != size:
                raise ValueError(f"the label {label!r} names axes of different sizes in {x.shape}")
            others = [axis for axis in range(x.rank) if axis not in (first, second)]
            flat = x.transpose(*others, first, second).reshape(*(x.shape[axis] for axis in others), size * size)
            return _diagonal(flat[..., :: size + 1], [*(labels[axis] for axis in others), label])
    return x, labels


def _summed(term: Term, kept: set[str]) -> Term:
    x, labels = term
    axes = [axis for axis, label in enumerate(labels) if label not in kept]
    return x.sum(axes), [label for label in labels if label in kept]


def _contracted(first: Term, second: Term, kept: set[str]) -> Term:
    (a, left), (b, right) = _summed(first, kept | {*second[1]}), _summed(second, kept | {*first[1]})
    sizes = dict(zip(left, a.shape, strict=True))
    sizes |= {label: size for label, size in zip(right, b.shape, strict=True) if sizes.get(label, 1) == 1}
    batch = [label for label in left if label in right and label in kept]
    inner = [label for label in left if label not in kept]
    rows, columns = [label for label in left if label not in right], [label for label in right if label not in left]

    def matrices(x: Value, labels: list[str], down: list[str], across: list[str]) -> Value:
        x = x.transpose(*map(labels.index, batch + down + across))
        leading = x.shape[: len(batch)]
        x = x.broadcast_to([*leading, *(sizes[label] for label in down + across)])
        return x.reshape(*leading, *(math.prod(sizes[label] for label in group) for group in (down, across)))

    a, b, labels = matrices(a, left, rows, inner), matrices(b, right, inner, columns), batch + rows + columns
    return (a @ b if inner else a * b).reshape(*(sizes[label] for label in labels)), labels
