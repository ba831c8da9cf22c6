"""Convolutions, and the geometry of sliding windows that pooling shares."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from sentis import ir
from sentis.ir import Value, Window
from sentis.ir.primitives import replaced
from sentis.ops.registry import operator

AutoPad: TypeAlias = Literal["NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""]
Ints: TypeAlias = Sequence[int] | None


def per_axis(name: str, given: Ints, count: int, default: int) -> Sequence[int]:
    if given and len(given) != count:
        raise ValueError(f"{name} has {len(given)} numbers where the input needs {count}")
    return given or [default] * count


def split_padding(total: int, auto_pad: AutoPad) -> tuple[int, int]:
    return (total // 2, total - total // 2) if auto_pad == "SAME_UPPER" else (total - total // 2, total // 2)


def sliding_windows(
    x: Value, kernel: Sequence[int], auto_pad: AutoPad, pads: Ints, strides: Ints, dilations: Ints, ceil_mode: int = 0
) -> list[Window]:
    rank = x.rank - 2
    kernel, pads = per_axis("the kernel", kernel, rank, 1), per_axis("pads", pads, 2 * rank, 0)
    strides, dilations = per_axis("strides", strides, rank, 1), per_axis("dilations", dilations, rank, 1)
    windows = []
    for axis, (length, size, stride, dilation) in enumerate(zip(x.shape[2:], kernel, strides, dilations, strict=True)):
        reach = Window(size, 1, stride, dilation).span
        before, after = (0, 0) if auto_pad == "VALID" else (pads[axis], pads[axis + rank])
        if auto_pad.startswith("SAME"):
            before, after = split_padding(max(0, (math.ceil(length / stride) - 1) * stride + reach - length), auto_pad)
        room = length + before + after - reach
        positions = (math.ceil(room / stride) if ceil_mode else room // stride) + 1
        if ceil_mode and (positions - 1) * stride >= length + before:
            positions -= 1  # A window never starts in the padding at the end.
        windows.append(Window(size, positions, stride, dilation, before))
    return windows


def per_channel(values: Value, rank: int) -> Value:
    """Shapes one number per channel so that it broadcasts over [batch, channels, ...]."""
    return values.reshape(values.size, *[1] * (rank - 2))


@operator("Conv")
def conv(
    x: Value,
    weights: Value,
    bias: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = None,
    group: int = 1,
    kernel_shape: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Value:
    windows = sliding_windows(x, kernel_shape or weights.shape[2:], auto_pad, pads, strides, dilations)
    result = ir.conv(x, weights, windows, group)
    return result if bias is None else result + per_channel(bias, x.rank)


@operator("ConvTranspose")
def conv_transpose(
    x: Value,
    weights: Value,
    bias: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = None,
    group: int = 1,
    kernel_shape: Ints = None,
    output_padding: Ints = None,
    output_shape: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Value:
    rank = x.rank - 2
    if weights.rank != x.rank or (kernel_shape and tuple(kernel_shape) != weights.shape[2:]):
        raise ValueError(f"weights shaped {weights.shape} do not fit the input {x.shape} or kernel_shape")
    strides, pads = per_axis("strides", strides, rank, 1), per_axis("pads", pads, 2 * rank, 0)
    for axis, dilation in enumerate(per_axis("dilations", dilations, rank, 1), 2):
        weights = _dilated(weights, axis, dilation)
    result = _spread(x, weights, strides, group)
    amounts = [(0, 0), (0, 0)]
    for axis, extra in enumerate(per_axis("output_padding", output_padding, rank, 0)):
        whole = (x.shape[2 + axis] - 1) * strides[axis] + weights.shape[2 + axis] + extra
        before, after = (0, 0) if auto_pad == "VALID" else (pads[axis], pads[rank + axis])
        if output_shape or auto_pad.startswith("SAME"):
            wanted = output_shape[axis - rank] if output_shape else x.shape[2 + axis] * strides[axis]
            before = split_padding(max(whole - wanted, 0), auto_pad)[0]
            after = whole - wanted - before
        amounts.append((-before, whole - after - result.shape[2 + axis]))
    result = ir.pad(result, amounts)
    return result if bias is None else result + per_channel(bias, x.rank)


def _dilated(weights: Value, axis: int, dilation: int) -> Value:
    amounts = [(0, dilation - 1 if other == axis + 1 else 0) for other in range(weights.rank + 1)]
    shape = replaced(weights.shape, axis, weights.shape[axis] * dilation)
    spaced = ir.pad(weights.unsqueeze(axis + 1), amounts).reshape(*shape)
    return spaced.along(axis, slice((weights.shape[axis] - 1) * dilation + 1))


def _spread(x: Value, weights: Value, strides: Sequence[int], groups: int) -> Value:
    """An uncropped transposed convolution, as a plain one with a filter for each phase of the stride.

    That multiplies no inserted zeros. The phases are then interleaved.
    """
    rank, reads, writes = len(strides), weights.shape[0] // groups, weights.shape[1]
    taps = [math.ceil(size / stride) for size, stride in zip(weights.shape[2:], strides, strict=True)]
    growth = [(0, count * stride - size) for count, stride, size in zip(taps, strides, weights.shape[2:], strict=True)]
    by_phase = ir.pad(weights, [(0, 0), (0, 0), *growth]).reshape(groups, reads, writes, *_paired(taps, strides))
    tap_axes, phase_axes = range(3, 3 + 2 * rank, 2), range(4, 4 + 2 * rank, 2)
    filters = by_phase.transpose(0, *phase_axes, 2, 1, *tap_axes)
    filters = filters.reshape(groups * math.prod(strides) * writes, reads, *taps)
    lengths = [length + count - 1 for length, count in zip(x.shape[2:], taps, strict=True)]
    windows = [Window(count, length, before=count - 1) for count, length in zip(taps, lengths, strict=True)]
    phases = ir.conv(x, filters[(..., *[slice(None, None, -1)] * rank)], windows, groups)
    phases = phases.reshape(x.shape[0], groups, *strides, writes, *lengths)
    interleaved = phases.transpose(0, 1, 2 + rank, *_paired(range(3 + rank, 3 + 2 * rank), range(2, 2 + rank)))
    return interleaved.reshape(x.shape[0], groups * writes, *(n * s for n, s in zip(lengths, strides, strict=True)))


def _paired(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [number for pair in zip(first, second, strict=True) for number in pair]
