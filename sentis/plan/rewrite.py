"""Walking and rebuilding the part of a traced graph that each run computes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sentis.ir import primitives as p
from sentis.ir.value import Value, apply, originating_in, walk


@dataclass(frozen=True)
class Store(p.Primitive):
    """Its operand, written to memory in blocks along `axis`. With a `place`, it is that output of the plan."""

    axis: int | None
    place: int | None = None


def stored(value: Value, axis: int | None, place: int | None = None) -> Value:
    """Unlike other primitives, a store is never folded, even if its operand is known."""
    with originating_in(value.origin):
        result = Value(Store(axis, place), value.shape, value.dtype, (value,))
    result.known = value.size == 0
    return result


def is_weight(value: Value) -> bool:
    """Known, and worth storing. A broadcast stays a view of its small source."""
    return value.known and not isinstance(value.primitive, p.Broadcast)


def is_computed(value: Value) -> bool:
    return bool(value.operands) and not is_weight(value)


def in_order(outputs: Sequence[Value]) -> list[Value]:
    return walk(outputs, is_weight)


def use_counts(outputs: Sequence[Value]) -> Counter[Value]:
    uses = Counter(outputs)
    uses.update(operand for value in in_order(outputs) if is_computed(value) for operand in value.operands)
    return uses


def rewrite(outputs: Sequence[Value], rule: Callable[[Value, Value], Value]) -> list[Value]:
    """Replaces each computed value by `rule(rebuilt, original)`, where `rebuilt` reads the replaced operands."""
    new: dict[Value, Value] = {}
    for value in in_order(outputs):
        if is_computed(value):
            with originating_in(value.origin):
                rebuilt = apply(value.primitive, *(new[operand] for operand in value.operands), dtype=value.dtype)
                new[value] = rule(rebuilt, value) if is_computed(rebuilt) else rebuilt
        else:
            new[value] = value
    return [new[output] for output in outputs]
