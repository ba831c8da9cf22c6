"""Sequences, which are lists of values while tracing, and optionals, which are None where absent."""

from collections.abc import Sequence

from sentis import ir
from sentis.ir import Value
from sentis.ir.primitives import normal_axis
from sentis.ops.graph import Closure, Entry, Graph, Inline, Node
from sentis.ops.layout import parts
from sentis.ops.registry import operator


@operator("SequenceEmpty")
def empty(*, dtype: int | None = None) -> list[Value]:
    """`dtype` only declares the type that the tensors to come will bring with them."""
    return []


@operator("SequenceConstruct")
def construct(*tensors: Value) -> list[Value]:
    return list(tensors)


@operator("SequenceLength")
def length(sequence: list[Value]) -> Value:
    return ir.constant(len(sequence))


@operator("SequenceAt")
def at(sequence: list[Value], position: Value) -> Value:
    return sequence[_place(sequence, position, last=len(sequence) - 1)]


@operator("SequenceInsert")
def insert(sequence: list[Value], tensor: Value, position: Value | None = None) -> list[Value]:
    place = _place(sequence, position, last=len(sequence))
    return [*sequence[:place], tensor, *sequence[place:]]


@operator("SequenceErase")
def erase(sequence: list[Value], position: Value | None = None) -> list[Value]:
    place = _place(sequence, position, last=len(sequence) - 1)
    return [*sequence[:place], *sequence[place + 1 :]]


def _place(sequence: Sequence[Value], position: Value | None, last: int) -> int:
    place = last if position is None else int(position.item())
    if not -len(sequence) <= place <= last:
        raise ValueError(f"position {place} is outside a sequence of {len(sequence)}")
    return place + len(sequence) if place < 0 else place


@operator("SplitToSequence")
def split_to_sequence(x: Value, split: Value | None = None, *, axis: int = 0, keepdims: int = 1) -> list[Value]:
    total = x.shape[normal_axis(axis, x.rank)]
    if split is None:
        return [x.along(axis, slice(place, place + 1) if keepdims else place) for place in range(total)]
    if split.rank:
        return parts(x, split.ints(), axis)
    if (size := int(split.item())) < 1:
        raise ValueError(f"it cannot make parts of size {size}")
    return [x.along(axis, slice(start, start + size)) for start in range(0, total, size)]


@operator("ConcatFromSequence")
def concat_from_sequence(sequence: list[Value], *, axis: int, new_axis: int = 0) -> Value:
    if not sequence:
        raise ValueError("its sequence is empty")
    return ir.stack(sequence, axis) if new_axis else ir.concat(sequence, axis)


@operator("SequenceMap")
def sequence_map(first: list[Value], *others: Value | list[Value], body: Closure) -> Inline:
    """A graph with one node that inlines the body for each position, and one that collects each output."""
    if any(isinstance(other, list) and len(other) != len(first) for other in others):
        raise ValueError("its sequences differ in length")
    operands = (first, *others)
    inputs = tuple(f"in{place}" for place in range(len(operands) + len(body.captured)))
    outputs = tuple(f"out{place}" for place in range(len(body.graph.outputs)))

    def call_body(*entries: Entry, step: int) -> Inline:
        items = [entry[step] if isinstance(entry, list) else entry for entry in entries[: len(operands)]]
        return Inline(body.graph, [*items, *entries[len(operands) :]])

    steps = range(len(first))
    calls = [Node(call_body, inputs, tuple(f"{name}.{step}" for name in outputs), {"step": step}) for step in steps]
    collectors = [Node(construct, tuple(f"{name}.{step}" for step in steps), (name,)) for name in outputs]
    return Inline(Graph((*calls, *collectors), inputs, outputs), [*operands, *body.captured])


@operator("Optional")
def optional(x: Entry = None, *, type: object = None) -> Entry:
    """`type` only declares what an absent optional would have held."""
    return x


@operator("OptionalHasElement")
def has_element(x: Entry = None) -> Value:
    return ir.constant(x is not None)


@operator("OptionalGetElement")
def get_element(x: Entry) -> Entry:
    if x is None:
        raise ValueError("its optional is absent")
    return x
