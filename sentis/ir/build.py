"""The primitives that are not methods of Value, and a few small combinations of them."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sentis.ir import primitives as p
from sentis.ir.dtypes import FLOAT, INT32, INT64
from sentis.ir.limits import check_size
from sentis.ir.symbols import always_equal, is_symbolic, tape_of
from sentis.ir.value import Operand, Value, apply, constant, elementwise


def full(shape: Sequence[int], fill: float, dtype: DTypeLike = FLOAT) -> Value:
    return constant(fill, dtype).broadcast_to(shape)


def table(function: Callable[..., ArrayLike], *arguments: Hashable, shape: Sequence[int], dtype: DTypeLike) -> Value:
    """What a NumPy function gives for some sizes. Where those are symbols, it is called again for each new length."""
    check_size(*shape)
    if tape_of(*arguments):
        return apply(p.Table(tuple(shape), function, arguments), dtype=np.dtype(dtype))
    return constant(function(*arguments), dtype).reshape(*shape)


def arange(count: int, dtype: DTypeLike = INT64) -> Value:
    return table(np.arange, count, shape=[count], dtype=dtype)


def coordinate(shape: Sequence[int], axis: int, dtype: DTypeLike = INT64) -> Value:
    """Each element's position along `axis`, in a shape that broadcasts to `shape`."""
    axis = p.normal_axis(axis, len(shape))
    return arange(shape[axis], dtype).reshape(*p.replaced((1,) * len(shape), axis, shape[axis]))


def where(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    return elementwise("where", condition, if_true, if_false)


def maximum(a: Operand, b: Operand) -> Value:
    return elementwise("max", a, b)


def minimum(a: Operand, b: Operand) -> Value:
    return elementwise("min", a, b)


def clip(x: Value, low: Operand, high: Operand) -> Value:
    return minimum(maximum(x, low), high)


def concat(parts: Sequence[Value], axis: int) -> Value:
    filled = [part for part in parts if part.size] or list(parts)
    if any(part.is_float != filled[0].is_float for part in filled):
        raise ValueError("floats and integers cannot be joined without a Cast")
    primitive = p.Concat(p.normal_axis(axis, filled[0].rank))
    return filled[0] if len(filled) == 1 else apply(primitive, *(part.astype(filled[0].dtype) for part in filled))


def stack(parts: Sequence[Value], axis: int = 0) -> Value:
    return concat([part.unsqueeze(axis) for part in parts], axis)


def pad(
    x: Value, amounts: Sequence[tuple[int, int]], mode: p.PadMode | Literal["wrap"] = "constant", fill: Operand = 0
) -> Value:
    """`amounts` holds (before, after) for each axis. Negative ones crop, before anything is added."""
    sizes = list(zip(amounts, x.shape, strict=True))
    if any(before < 0 or after < 0 for before, after in amounts):
        x = x[tuple(slice(max(0, -before), max(size + min(0, after), 0)) for (before, after), size in sizes)]
        # A crop that is longer than the axis goes on into the padding at the other end.
        amounts = [(max(a + min(0, size + b), 0), max(b + min(0, size + a), 0)) for (a, b), size in sizes]
    sizes = list(zip(amounts, x.shape, strict=True))
    shape = tuple(size + sum(amount) for amount, size in sizes)
    check_size(*shape)
    if mode == "wrap" or (mode == "reflect" and any(a >= size or b >= size for (a, b), size in sizes)):
        for axis, (amount, size) in enumerate(sizes):
            places = table(_padded_places, size, *amount, mode, shape=[shape[axis]], dtype=INT64)
            x = take_unchecked(x, places, axis) if any(amount) else x
        return x
    filler = fill.reshape().astype(x.dtype) if isinstance(fill, Value) else constant(fill, x.dtype)
    if all(map(always_equal, shape, x.shape)):
        return x
    if x.size == 0 and mode == "constant":
        return filler.broadcast_to(shape)
    return apply(p.Pad(shape, tuple(before for before, _ in amounts), mode), x, filler)


def _padded_places(size: int, before: int, after: int, mode: Literal["wrap", "reflect"]) -> ArrayLike:
    return np.pad(np.arange(size), (before, after), mode)


def checked(indices: Value, size: int) -> Value:
    """The same indices. It is an error if one lies outside an axis of this size, where negative ones count back."""
    if indices.is_float:
        raise ValueError("indices must be integers")
    if not indices.known:
        return elementwise("checked", indices.astype(INT64), size)
    numbers = indices.numpy()
    for index in (int(numbers.min()), int(numbers.max())) if numbers.size else ():
        if not -size <= index < size:
            raise ValueError(f"index {index} is outside an axis of size {size}")
    return indices.astype(INT64)


def position(indices: Value, size: int) -> Value:
    """Checked indices, none of them negative."""
    indices = checked(indices, size)
    if indices.known and (indices.numpy() >= 0).all():
        return indices
    return where(indices < 0, indices + size, indices)


def take(x: Value, indices: Value, axis: int = 0) -> Value:
    """As numpy.take."""
    return take_unchecked(x, checked(indices, x.shape[p.normal_axis(axis, x.rank)]), axis)


def take_unchecked(x: Value, indices: Value, axis: int = 0) -> Value:
    """For indices that cannot be out of range. Known ones that step evenly become a view."""
    axis = p.normal_axis(axis, x.rank)
    size = x.shape[axis]
    if size == 0 and indices.size:
        raise ValueError(f"nothing can be taken from axis {axis} of {x.shape}")
    if indices.known and indices.size == 1:
        return x.along(axis, int(indices.item())).reshape(*p.replaced(x.shape, axis, *indices.shape))
    if indices.known and indices.size and not is_symbolic(size):
        picked = indices.numpy().ravel().astype(INT64) % size
        step = int(picked[1] - picked[0])
        if step and (np.diff(picked) == step).all():
            view = x.along(axis, slice(int(picked[0]), None, step)).along(axis, slice(picked.size))
            return view.reshape(*p.replaced(x.shape, axis, *indices.shape))
    return apply(p.Gather(axis), x, indices)


def take_along(x: Value, indices: Value, axis: int) -> Value:
    """As ONNX's GatherElements: the result has the shape of `indices`."""
    axis = p.normal_axis(axis, x.rank)
    flat = position(indices, x.shape[axis]) * math.prod(x.shape[axis + 1 :])
    for other in range(x.rank):
        if other != axis and indices.shape[other] > 1:
            flat = flat + coordinate(indices.shape, other) * math.prod(x.shape[other + 1 :])
    return take_unchecked(x.reshape(-1), flat)


def scatter(rows: Value, positions: Value, updates: Value, reduction: p.Reduction | None = None) -> Value:
    """`rows` with row positions[i] replaced by, or combined with, updates[i]. Each is what `position` gives."""
    if positions.size == 0:
        return rows
    if rows.shape[0] == 0:
        raise ValueError(f"nothing can be written into {rows.shape}")
    return apply(p.Scatter(reduction), rows, positions, updates.astype(rows.dtype))


def prefix(x: Value, reduction: p.Reduction, axis: int) -> Value:
    axis = p.normal_axis(axis, x.rank)
    return x if x.shape[axis] == 1 else apply(p.Prefix(reduction, axis), x)


def argsort(x: Value, axis: int = -1) -> Value:
    """The positions that put `axis` in rising order. Equals keep their order, and NaN comes last."""
    return apply(p.Sort(), x.moveaxis(axis, -1), dtype=INT64).moveaxis(-1, axis)


def conv(images: Value, weights: Value, windows: Sequence[p.Window], groups: int = 1) -> Value:
    if images.is_float != weights.is_float or groups < 1:
        raise ValueError(f"{images.dtype.name} cannot be convolved with {weights.dtype.name} in {groups} group(s)")
    return apply(p.Conv(_checked_windows(images, windows), groups), images, weights.astype(images.dtype))


def pool(images: Value, windows: Sequence[p.Window], reduction: p.Reduction) -> Value:
    return apply(p.Pool(_checked_windows(images, windows), reduction), images)


def depth_to_space(images: Value, down: int, across: int) -> Value:
    """Spreads the channels over blocks of pixels. They are ordered by row in the block, then column, then channel."""
    batch, depth, height, width = images.shape
    channels = depth // (down * across)
    blocks = images.reshape(batch, down, across, channels, height, width).transpose(0, 3, 4, 1, 5, 2)
    return blocks.reshape(batch, channels, height * down, width * across)


def space_to_depth(images: Value, side: int) -> Value:
    batch, channels, height, width = *images.shape[:2], images.shape[2] // side, images.shape[3] // side
    blocks = images.reshape(batch, channels, height, side, width, side).transpose(0, 3, 5, 1, 2, 4)
    return blocks.reshape(batch, channels * side**2, height, width)


def uniform(shape: Sequence[int], seed: int | None = None) -> Value:
    """Fresh floats strictly between 0 and 1 on every run, and the same ones on every backend."""
    key = Value(p.Entropy(seed), (2,), INT32).astype(np.uint32)
    bits = _scrambled(_scrambled(arange(math.prod(shape), np.uint32) + key[0]) ^ key[1])
    return (((bits >> 9).astype(FLOAT) + 0.5) * 2.0**-23).reshape(*shape)


def _scrambled(bits: Value) -> Value:
    """The finalizer of MurmurHash3, which is in the public domain."""
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)


def _checked_windows(images: Value, windows: Sequence[p.Window]) -> tuple[p.Window, ...]:
    if not windows or any(window.before < 0 for window in windows):
        raise ValueError("a window needs at least one axis, and pads of 0 or more")
    check_size(*images.shape[:2], *(max(window.span, window.before) for window in windows))  # The padded images.
    check_size(*(window.stride for window in windows))
    check_size(*(window.dilation for window in windows))
    return tuple(windows)
