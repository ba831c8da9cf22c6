"""Functions that move, cut, join and pick elements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from sentis.functional.emit import (
    Family,
    Ints,
    Operand,
    Size,
    axis_of,
    broadcast,
    cast,
    chosen,
    count_to,
    ints,
    long,
    longs,
    node,
    nodes,
    promoted,
    rank_of,
    reshaped,
    shape_of,
    size_of,
    sizes_of,
    source_of,
    spread,
    tensor,
    whole,
)
from sentis.functional.slicing import written
from sentis.ir.dtypes import INT32, INT64

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor

PadMode = Literal["constant", "reflect", "replicate", "circular"]
PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _along(input: Operand, dim: int, part: int | slice) -> tuple[int | slice, ...]:
    rank_of(input)
    return (*[slice(None)] * axis_of(input, dim), part)


def _listed(first: Ints, others: Sequence[int]) -> list[int]:
    return [*ints(first), *ints(others)]


def _at_least(keys: Sequence[tuple[slice | None, ...]], given: Sequence[Operand]) -> Any:
    raised = [tensor(x)[keys[rank_of(x)] if rank_of(x) < len(keys) else ()] for x in spread(given)]
    return raised[0] if len(raised) == 1 else raised


def _scattered(input: Operand, dim: int, index: Operand, src: Operand, reduction: str | None) -> FunctionalTensor:
    updates, sizes = cast(src, source_of(input).dtype), sizes_of(index)
    if rank_of(updates, 0, len(sizes)) == 0:
        updates = broadcast(updates, sizes)
    elif shape_of(updates) != shape_of(index) or -1 in shape_of(index):  # PyTorch ignores what `src` has to spare.
        updates = node("Slice", updates, longs([0] * len(sizes)), longs(sizes), longs(range(len(sizes))))
    return node("ScatterElements", input, whole(index, INT64), updates, axis=axis_of(input, dim), reduction=reduction)


class Layout(Family):
    def Clone(input: Operand) -> FunctionalTensor:
        """The same numbers, which assignments to slices of `input` leave alone."""
        return tensor(input)

    def Reshape(input: Operand, shape: Ints, *more: int) -> FunctionalTensor:
        """One size may be -1. The sizes come in a list or one by one."""
        return reshaped(input, _listed(shape, more))

    def Ravel(input: Operand) -> FunctionalTensor:
        return reshaped(input, [-1])

    def Squeeze(input: Operand, dim: Ints | None = None) -> FunctionalTensor:
        """Drops those of the axes that have size 1. An open size is dropped only if `dim` names it."""
        shape = shape_of(input)
        named = range(len(shape)) if dim is None else [axis_of(input, axis) for axis in ints(dim)]
        axes = [axis for axis in named if shape[axis] == 1 or (shape[axis] == -1 and dim is not None)]
        return node("Squeeze", input, longs(axes)) if axes else tensor(input)

    def Unsqueeze(input: Operand, dim: int) -> FunctionalTensor:
        return node("Unsqueeze", input, longs([dim]))

    def AtLeast1D(input: Operand, *others: Operand) -> Any:
        """Several tensors give a list."""
        return _at_least([(None,)], [input, *others])

    def AtLeast2D(input: Operand, *others: Operand) -> Any:
        """(N) becomes (1, N). Several tensors give a list."""
        return _at_least([(None, None), (None,)], [input, *others])

    def AtLeast3D(input: Operand, *others: Operand) -> Any:
        """(N) becomes (1, N, 1), and (M, N) becomes (M, N, 1). Several tensors give a list."""
        every = slice(None)
        return _at_least([(None, None, None), (None, every, None), (every, every, None)], [input, *others])

    def BroadcastTo(input: Operand, shape: Ints, *more: int) -> FunctionalTensor:
        """A size of -1 stays as it is."""
        sizes = _listed(shape, more)
        return broadcast(input, [size_of(input, at - len(sizes)) if n == -1 else n for at, n in enumerate(sizes)])

    def Tile(input: Operand, dims: Ints, *more: int) -> FunctionalTensor:
        """Repeats the last axes, each as often as `dims` says."""
        repeats = _listed(dims, more)
        missing = rank_of(input) - len(repeats)
        return node("Tile", tensor(input)[(None,) * -missing], longs([1] * missing + repeats))

    def Permute(input: Operand, dims: Ints, *more: int) -> FunctionalTensor:
        order = [axis_of(input, dim) for dim in _listed(dims, more)]
        if sorted(order) != list(range(rank_of(input))):
            raise ValueError("it needs every axis once")
        return node("Transpose", input, perm=order or None)

    def Transpose(input: Operand, dim0: int, dim1: int) -> FunctionalTensor:
        swaps = {axis_of(input, dim0): dim1, axis_of(input, dim1): dim0}
        return tensor(input).Permute([swaps.get(axis, axis) for axis in range(rank_of(input))])

    def MoveDim(input: Operand, source: Ints, destination: Ints) -> FunctionalTensor:
        sources = [axis_of(input, dim) for dim in ints(source)]
        moved = dict(zip([axis_of(input, dim) for dim in ints(destination, len(sources))], sources, strict=True))
        if len(set(moved.values())) < len(sources):
            raise ValueError("it names an axis twice")
        others = [axis for axis in range(rank_of(input)) if axis not in sources]
        return tensor(input).Permute([moved[at] if at in moved else others.pop(0) for at in range(rank_of(input))])

    def Flip(input: Operand, dims: Ints, *more: int) -> FunctionalTensor:
        axes = [axis_of(input, dim) for dim in _listed(dims, more)]
        return tensor(input)[tuple(slice(None, None, -1 if axis in axes else None) for axis in range(rank_of(input)))]

    def FlipLR(input: Operand) -> FunctionalTensor:
        """Reverses axis 1."""
        return tensor(input).Flip(1)

    def FlipUD(input: Operand) -> FunctionalTensor:
        """Reverses axis 0."""
        return tensor(input).Flip(0)

    def TriL(input: Operand, diagonal: int = 0) -> FunctionalTensor:
        """Zeroes what lies above a diagonal of the last two axes."""
        return node("Trilu", input, long(diagonal), upper=0)

    def TriU(input: Operand, diagonal: int = 0) -> FunctionalTensor:
        """Zeroes what lies below a diagonal of the last two axes."""
        return node("Trilu", input, long(diagonal), upper=1)

    def Diagonal(input: Operand, offset: int = 0, dim1: int = 0, dim2: int = 1) -> FunctionalTensor:
        """Drops the two axes, and appends one along their diagonal."""
        x = tensor(input).MoveDim([dim1, dim2], [-2, -1])[..., max(-offset, 0) :, max(offset, 0) :]
        *others, rows, columns = sizes_of(x)
        steps = count_to(tensor(rows).Min(columns))
        return reshaped(x, [*others, rows * columns]).IndexSelect(-1, steps * (columns + 1))

    def AsStrided(input: Operand, size: Ints, stride: Ints, storageOffset: int = 0) -> FunctionalTensor:
        """Element (i, j, ...) is the flat input's element storageOffset + i * stride[0] + j * stride[1] + ..."""
        places = tensor(storageOffset)
        for count, step in zip(ints(size), ints(stride, len(ints(size))), strict=True):
            places = places[..., None] + count_to(count) * step
        return tensor(input).Take(places)

    def Pad(input: Operand, pad: Ints, mode: PadMode | float = "constant", value: float = 0) -> FunctionalTensor:
        """`pad` holds (before, after) pairs, starting from the last axis. A number in place of `mode` is the value."""
        mode, value = (mode, value) if isinstance(mode, str) else ("constant", mode)
        amounts = ints(pad)
        if len(amounts) % 2 or len(amounts) > 2 * rank_of(input):
            raise ValueError("it needs a (before, after) pair for each of the last axes")
        amounts += [0] * (2 * rank_of(input) - len(amounts))
        value = bool(value) if isinstance(value, int) and value in (0, 1) else value  # So that a mask stays one.
        fill = cast(value, source_of(input).dtype) if mode == "constant" else None
        return node("Pad", input, longs(amounts[-2::-2] + amounts[::-2]), fill, mode=chosen(mode, PAD_MODES))

    def Narrow(input: Operand, dim: int, start: Size, length: Size) -> FunctionalTensor:
        """`length` elements along an axis. `start` and `length` may be Int tensors of one element."""
        size = size_of(input, dim)
        if isinstance(length, int) and length < 0:
            raise ValueError("the length must be 0 or more")
        if isinstance(start, int) and isinstance(size, int) and not -size <= start <= size:
            raise ValueError(f"the start is outside axis {dim}, whose size is {size}")
        first = whole(start).Reshape([])
        first = (first < 0).Where(first + size, first)
        return tensor(input).IndexSelect(dim, count_to(whole(length).Reshape([])) + first)

    def Select(input: Operand, dim: int, index: Size) -> FunctionalTensor:
        """Indexes one axis, which is dropped. `index` may be an Int tensor of one element."""
        return tensor(input).IndexSelect(dim, whole(index).Reshape([]))

    def Split(input: Operand, sections: Ints, dim: int = 0) -> list[FunctionalTensor]:
        """`sections` lists the sizes of the parts. One number is the size of each, and the last may be smaller."""
        axis, sizes = axis_of(input, dim), ints(sections)
        if not isinstance(sections, Iterable):
            if (length := shape_of(input)[axis]) < 0 or sizes[0] < 1:
                raise ValueError("one size must be above 0, and needs an axis of known size. List the sizes")
            sizes = [min(sizes[0], length - start) for start in range(0, length or 1, sizes[0])]
        return nodes("Split", len(sizes), input, longs(sizes), axis=axis)

    def IndexSelect(input: Operand, dim: int, index: Operand) -> FunctionalTensor:
        """Picks whole slices along an axis, as numpy.take."""
        return node("Gather", input, whole(index, INT64), axis=axis_of(input, dim))

    def Gather(input: Operand, dim: int, index: Operand) -> FunctionalTensor:
        """Picks an element along an axis for each element of `index`, whose shape the result has."""
        rank_of(index, rank_of(input))
        return node("GatherElements", input, whole(index, INT64), axis=axis_of(input, dim))

    def Take(input: Operand, index: Operand) -> FunctionalTensor:
        """Picks from the flattened input."""
        return tensor(input).Ravel().IndexSelect(0, index)

    def NonZero(input: Operand) -> FunctionalTensor:
        """A row of indices for each element that is not 0. The shape depends on data, so this runs on the CPU."""
        return cast(node("NonZero", input), INT32).Transpose(0, 1)

    def Scatter(input: Operand, dim: int, index: Operand, src: Operand) -> FunctionalTensor:
        """A copy with `src` written where Gather would read."""
        return _scattered(input, dim, index, src, None)

    def ScatterAdd(input: Operand, dim: int, index: Operand, src: Operand) -> FunctionalTensor:
        """A copy with `src` added where Gather would read."""
        return _scattered(input, dim, index, src, "add")

    def SelectScatter(input: Operand, src: Operand, dim: int, index: int) -> FunctionalTensor:
        """A copy with `src` written where Select would read."""
        return written(tensor(input), _along(input, dim, index), src)

    def SliceScatter(
        input: Operand, src: Operand, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
    ) -> FunctionalTensor:
        """A copy with `src` written to a slice of one axis."""
        return written(tensor(input), _along(input, dim, slice(start, end, step)), src)


class Joins(Family):
    @staticmethod
    def Concat(tensors: Sequence[Operand], dim: int = 0) -> FunctionalTensor:
        if not isinstance(tensors, Sequence) or not tensors:
            raise ValueError("it needs a list of tensors first")
        return node("Concat", *promoted(*tensors), axis=axis_of(tensors[0], dim))

    @staticmethod
    def Stack(tensors: Sequence[Operand], dim: int = 0) -> FunctionalTensor:
        return Joins.Concat([tensor(x).Unsqueeze(dim) for x in tensors], dim)
