"""Rewrites primitives into those that have kernels, and splits work that is too long for one invocation."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sentis import ir
from sentis.backends.gpu import winograd
from sentis.backends.gpu.packing import packing_of
from sentis.backends.gpu.primitives import PANEL_COLUMNS, Depthwise, Merge, PackedConv, PaddedMatMul, SortedScatter
from sentis.backends.gpu.tuning import MOST_LOOP_STEPS, Tuning
from sentis.ir import primitives as p
from sentis.ir.dtypes import INT32, INT64, held_as
from sentis.ir.sliding import neutral_element
from sentis.ir.symbols import typical
from sentis.ir.value import Value, apply
from sentis.memory.layout import CanHold, blocks
from sentis.plan.exactness import Exactness
from sentis.plan.fuse import VIEWS
from sentis.plan.rewrite import rewrite


def lower(
    outputs: Sequence[Value], tuning: Tuning, most_reads: int, most_patch_words: int, can_hold: CanHold
) -> list[Value]:
    exactness = Exactness(outputs)

    def rule(value: Value, original: Value) -> Value:
        x, *others = value.operands
        match value.primitive:
            case p.Conv() if winograd.pays(value, tuning, most_patch_words) and exactness.may_regroup(original):
                return winograd.convolve(value, partial(_matmul, can_hold=can_hold), _packed)
            case p.Conv(windows, groups):
                return _conv(x, others[0], windows, groups)
            case p.Pool(windows, reduction):
                return _pool(x, windows, reduction)
            case p.MatMul() if _is_one_row_by_a_view(x, others[0]):
                summed = (x.moveaxis(-1, -2) * others[0]).sum(-2, keepdims=True)
                return rule(summed, original) if isinstance(summed.primitive, p.Reduce) else summed
            case p.MatMul():
                return _matmul(x, others[0], can_hold)
            case p.Reduce(shape, reduction, box) if not _takes_one_pass(math.prod(box), tuning.reduce_steps):
                return _reduce(x, shape, reduction, tuning.reduce_steps)
            case p.Concat(axis):
                return _concat(value.operands, axis, most_reads)
            case p.Prefix(reduction, axis):
                return _prefix(x, reduction, axis)
            case p.Sort():
                return _sort(x)
            case p.Scatter(reduction):
                return _scatter(x, others[0], others[1], reduction)
            case p.Map("pow") if _is_just(others[0], 2):
                return (x * x).broadcast_to(value.shape)
            case p.Map("pow") if _is_just(others[0], 0.5):
                return x.sqrt().broadcast_to(value.shape)
            case p.Map("max" | "min" as function, dtype) if value.is_float and _is_just(others[0], 0):
                return apply(p.Map(f"{function}_with_zero", dtype), x).broadcast_to(value.shape)
            case p.Map("div" | "sqrt" as function, dtype) if value.is_float and not exactness.shows(original):
                return apply(p.Map(f"rough_{function}", dtype), *value.operands)  # It is far less code.
        return value

    return rewrite(outputs, rule)


def _is_just(value: Value, number: float) -> bool:
    return value.known and value.size == 1 and value.item() == number


def _conv(images: Value, weights: Value, windows: Sequence[p.Window], groups: int) -> Value:
    (filters, reads), taps = weights.shape[:2], math.prod(weights.shape[2:])
    writes, shape = filters // groups, p.Conv(tuple(windows), groups).result_shape(images.shape, weights.shape)
    if taps * blocks(reads) > MOST_LOOP_STEPS:
        return _conv_in_halves(images, weights, windows, groups)
    if reads == 1 and groups > 1:
        repeated = images.unsqueeze(2).broadcast_to(p.replaced(images.shape, 1, groups, writes))
        images = repeated.reshape(*p.replaced(images.shape, 1, filters))
        return apply(Depthwise(shape, tuple(windows)), images, _in_filter_blocks(weights.reshape(filters, taps)))
    if groups > 1 and (reads % 4 or writes % 4):
        weights = _groups_resized(_groups_resized(weights, 0, groups, 4 * blocks(writes)), 1, 1, 4 * blocks(reads))
        result = _conv(_groups_resized(images, 1, groups, 4 * blocks(reads)), weights, windows, groups)
        return _groups_resized(result, 1, groups, writes)
    return apply(PackedConv(shape, tuple(windows), groups), images, _packed(weights))


def _packed(weights: Value) -> Value:
    filters, reads = weights.shape[:2]
    weights = weights if reads < 4 else _groups_resized(weights, 1, 1, 4 * blocks(reads))
    return _in_filter_blocks(weights.moveaxis(1, -1).reshape(filters, -1))


def _in_filter_blocks(matrix: Value) -> Value:
    padded = _groups_resized(matrix, 0, 1, 4 * blocks(matrix.shape[0]))
    return padded.reshape(-1, 4, matrix.shape[1]).transpose(0, 2, 1)


def _groups_resized(x: Value, axis: int, groups: int, size: int) -> Value:
    """Cuts each of the groups along `axis` to `size`, or fills it up with zeros.

    What fills up weights meets zeros or is thrown away. So packed ones repeat their edge, which needs no more scales.
    """
    split = x.reshape(*p.replaced(x.shape, axis, groups, -1))
    amounts = [(0, size - old if other == axis + 1 else 0) for other, old in enumerate(split.shape)]
    return ir.pad(split, amounts, "edge" if packing_of(x) else "constant").reshape(*p.replaced(x.shape, axis, -1))


def _conv_in_halves(images: Value, weights: Value, windows: Sequence[p.Window], groups: int) -> Value:
    axis = max(range(1, weights.rank), key=weights.shape.__getitem__)
    half, parts = weights.shape[axis] // 2, []
    for part in (slice(0, half), slice(half, weights.shape[axis])):
        if axis == 1:
            grouped = images.reshape(*p.replaced(images.shape, 1, groups, -1)).along(2, part)
            parts.append(_conv(grouped.reshape(*p.replaced(images.shape, 1, -1)), weights[:, part], windows, groups))
        else:
            parts.append(_conv(images, weights.along(axis, part), _taps(windows, axis - 2, part), groups))
    return parts[0] + parts[1]


def _taps(windows: Sequence[p.Window], axis: int, part: slice) -> tuple[p.Window, ...]:
    whole = windows[axis]
    narrowed = replace(whole, size=part.stop - part.start, before=whole.before - part.start * whole.dilation)
    return (*windows[:axis], narrowed, *windows[axis + 1 :])


def _pool(images: Value, windows: tuple[p.Window, ...], reduction: p.Reduction) -> Value:
    if math.prod(window.size for window in windows) <= MOST_LOOP_STEPS:
        return apply(p.Pool(windows, reduction), images)
    size, axis = max((window.size, axis) for axis, window in enumerate(windows))
    halves = (slice(0, size // 2), slice(size // 2, size))
    return ir.elementwise(reduction, *(_pool(images, _taps(windows, axis, part), reduction) for part in halves))


def _matmul(left: Value, right: Value, can_hold: CanHold) -> Value:
    depth = left.shape[-1]
    if blocks(depth) > MOST_LOOP_STEPS:
        half = 4 * blocks(depth // 2)
        first, second = (_matmul(left[..., part], right[..., part, :], can_hold) for part in np.s_[:half, half:])
        return first + second
    shape = p.MatMul().result_shape(left.shape, right.shape)
    right, panels = _groups_resized(right, right.rank - 2, 1, 4 * blocks(depth)), -(-shape[-1] // PANEL_COLUMNS)
    panelled = (*right.shape[:-1], panels, PANEL_COLUMNS)
    if not (right.known and right.shape[-1] >= 2 * PANEL_COLUMNS and can_hold(panelled, right.rank)):
        return apply(PaddedMatMul(shape), left, right)
    # Down the columns of a wide matrix, each step would miss the cache. A panel's rows follow each other.
    right = _groups_resized(right, right.rank - 1, 1, panels * PANEL_COLUMNS).reshape(*panelled).moveaxis(-2, -3)
    return apply(PaddedMatMul(shape, in_panels=True), left, right)


def _is_one_row_by_a_view(left: Value, right: Value) -> bool:
    """As when a token attends to a cache. A tiled product would first copy the view, which costs more than it does."""
    return left.shape[-2] == 1 and not right.known and isinstance(right.primitive, (*VIEWS, p.Map))


def _takes_one_pass(count: int, most_steps: int) -> bool:
    """A plan that was built for a short text stays as it is while the text grows, as a new one takes seconds."""
    return typical(count) <= most_steps and count <= MOST_LOOP_STEPS // 2


def _reduce(x: Value, shape: Sequence[int], reduction: p.Reduction, most_steps: int) -> Value:
    while x.shape != shape:
        box, steps = [1] * x.rank, most_steps
        for axis in reversed(range(x.rank)):
            box[axis] = 1 if shape[axis] == x.shape[axis] else min(x.shape[axis], steps)
            steps //= box[axis]
        sizes = tuple(-(-size // side) for size, side in zip(x.shape, box, strict=True))
        x = apply(p.Reduce(sizes, reduction, tuple(box)), x)
    return x


def _concat(parts: Sequence[Value], axis: int, most_reads: int) -> Value:
    if len(parts) <= most_reads:
        return ir.concat(parts, axis)
    joined = [ir.concat(parts[start : start + most_reads], axis) for start in range(0, len(parts), most_reads)]
    return _concat(joined, axis, most_reads)


def _prefix(x: Value, reduction: p.Reduction, axis: int) -> Value:
    """Each pass doubles how far back an element has looked."""
    neutral = ir.constant(neutral_element(reduction, held_as(x.dtype)), x.dtype)
    for doubling in range((x.shape[axis] - 1).bit_length()):
        shift = [(2**doubling, -(2**doubling)) if other == axis else (0, 0) for other in range(x.rank)]
        x = ir.elementwise(reduction, ir.pad(x, shift, fill=neutral), x)
    return x


def _sort(x: Value) -> Value:
    if x.known:
        return ir.argsort(x)
    if x.is_float:  # With the lower bits of negative numbers flipped, floats order as integers do.
        bits = x.bitcast(INT32)
        keys = ir.where(ir.elementwise("isnan", x), 2**31 - 1, ir.where(bits < 0, -(bits & (2**31 - 1)), bits))
    else:
        keys = x.astype(INT32) ^ (-(2**31) if x.dtype in (np.uint32, np.uint64) else 0)
    positions = ir.arange(x.shape[-1]).broadcast_to(x.shape)
    for doubling in range((x.shape[-1] - 1).bit_length()):
        positions = apply(Merge(2**doubling), positions, keys, dtype=INT64)
    return positions


def _scatter(rows: Value, targets: Value, updates: Value, reduction: p.Reduction | None) -> Value:
    """Each row looks for its own updates, so no two invocations write one place and fragment shaders can do it."""
    is_short = reduction is None or targets.size <= MOST_LOOP_STEPS
    for start in [0] if is_short else range(0, targets.size, MOST_LOOP_STEPS):
        part = slice(None) if is_short else slice(start, start + MOST_LOOP_STEPS)
        order = _sort(targets[part])
        rows = apply(SortedScatter(reduction), rows, ir.take_unchecked(targets[part], order), order, updates[part])
    return rows
