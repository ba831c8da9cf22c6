"""Reading and writing `tensor[key]`."""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

from sentis.functional.emit import (
    Family,
    Operand,
    Size,
    broadcast,
    cast,
    count_to,
    filled_like,
    long,
    longs,
    node,
    rank_of,
    shape_of,
    size_of,
    sizes_of,
    tensor,
    with_shape,
)
from sentis.ir.dtypes import BOOL

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor

Part: TypeAlias = SupportsIndex | slice | EllipsisType | None
Key: TypeAlias = Part | tuple[Part, ...]

FAR = 2**63 - 1


def read(x: FunctionalTensor, key: Key) -> FunctionalTensor:
    cuts, dropped, added = _parsed(x, key)
    x = _sliced(x, cuts)
    x = node("Squeeze", x, longs(dropped)) if dropped else x
    return node("Unsqueeze", x, longs(added)) if added else x


def written(x: FunctionalTensor, key: Key, value: Operand) -> FunctionalTensor:
    """Each element picks its old or its new number. Unlike a scatter, that fuses with the arithmetic around it."""
    cuts, dropped, added = _parsed(x, key)
    stays_mask = x.value_source.is_mask and isinstance(value, int) and value in (0, 1)
    new = cast(bool(value) if stays_mask else value, x.value_source.dtype)
    is_scalar = rank_of(new) == 0
    if not is_scalar:
        sizes = sizes_of(read(x, key))
        while rank_of(new) > len(sizes) and shape_of(new)[0] == 1:
            new = new[0]
        new = broadcast(new, sizes)
        new = node("Squeeze", new, longs(added)) if added else new
        new = node("Unsqueeze", new, longs(dropped)) if dropped else new
    inside = None
    for axis, cut in cuts.items():
        positions = count_to(size_of(x, axis))
        picked = _sliced(positions, {0: cut})
        if shape_of(picked) == (0,):
            return x
        origins = filled_like(positions, -1).Scatter(0, picked, count_to(size_of(picked, 0)))
        if not is_scalar and axis not in dropped:
            # An open axis may turn out empty, and the positions outside the slice still need something to read.
            spare = [0, 0] * (rank_of(x) - 1 - axis) + [0, 1]
            new = (new.Pad(spare) if shape_of(picked) == (-1,) else new).IndexSelect(axis, origins.Max(0))
        hit = (origins >= 0)[(..., *[None] * (rank_of(x) - 1 - axis))]
        inside = hit if inside is None else inside & hit
    return with_shape(broadcast(new, sizes_of(x)) if inside is None else inside.Where(new, x), shape_of(x))


def _parsed(x: FunctionalTensor, key: Key) -> tuple[dict[int, slice], list[int], list[int]]:
    """The slice of each axis that has one, the axes that integers drop, and the result's axes that None adds."""
    parts, shape = list(key) if isinstance(key, tuple) else [key], shape_of(x)
    if any(isinstance(part, Family | bool) or not isinstance(part, Part) for part in parts):
        raise TypeError("an index is an integer, a slice, ... or None. With tensors, use IndexSelect, Gather or Where")
    spare = len(shape) - sum(part is not None and part is not ... for part in parts)
    ellipses = [place for place, part in enumerate(parts) if part is ...]
    if spare < 0 or len(ellipses) > 1:
        raise IndexError(f"there are too many indices for rank {len(shape)}")
    for place in ellipses:
        parts[place : place + 1] = [slice(None)] * spare
    cuts: dict[int, slice] = {}
    dropped: list[int] = []
    added: list[int] = []
    for place, part in enumerate(parts):
        axis = place - len(added)
        if isinstance(part, slice):
            part.indices(0)  # Refuses floats, and a step of 0.
            cuts |= {} if part == slice(None) else {axis: part}
        elif isinstance(part, SupportsIndex):
            index = operator.index(part)
            if shape[axis] >= 0 and not -shape[axis] <= index < shape[axis]:
                raise IndexError(f"index {index} is outside axis {axis}, whose size is {shape[axis]}")
            cuts[axis] = slice(index, index + 1 or None)
            dropped.append(axis)
        else:
            added.append(place - len(dropped))
    return cuts, dropped, added


def _sliced(x: FunctionalTensor, cuts: dict[int, slice]) -> FunctionalTensor:
    if not cuts:
        return x.Clone()
    bounds = [_bounds(x, axis, cut) for axis, cut in cuts.items()]
    starts, ends, steps = map(longs, zip(*bounds, strict=True))
    sizes = [len(range(n)[cuts.get(axis, slice(None))]) if n >= 0 else -1 for axis, n in enumerate(shape_of(x))]
    return with_shape(node("Slice", x, starts, ends, longs(cuts), steps), sizes)


def _bounds(x: FunctionalTensor, axis: int, cut: slice) -> tuple[Size, Size, Size]:
    step = cut.step or 1
    first, last = (0, FAR) if step > 0 else (-1, -FAR)
    start, stop = first if cut.start is None else cut.start, last if cut.stop is None else cut.stop
    if step < 0 and start < -1:  # Going backwards from before the first element, ONNX would take that element.
        return start, node("Where", cast(tensor(size_of(x, axis)) < -start, BOOL), long(0), long(stop)), step
    return start, stop, step
