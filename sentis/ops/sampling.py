"""Operators that read images at positions which are themselves data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Literal

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, INT32
from sentis.ops.convolution import Ints, per_channel, sliding_windows
from sentis.ops.pooling import tap_positions
from sentis.ops.registry import operator
from sentis.ops.resizing import cubic_weight

FARTHEST = 2.0**30
"""Positions are held within this, so that they fit an integer."""


@dataclass(frozen=True)
class Tap:
    """One of the pixels along an axis from which a sample is blended. Where it is not `live` it adds nothing."""

    pixel: Value
    weight: Value
    live: Value | None = None


def pixels_at(x: Value, images: Value, pixels: Sequence[Value]) -> Value:
    """x[images, :, *pixels], with the channels in front. Pixels outside the image become the nearest inside."""
    place = images.astype(INT32)
    for pixel, size in zip(pixels, x.shape[2:], strict=True):
        place = place * size + ir.clip(pixel, 0, size - 1)
    return ir.take(x.moveaxis(1, 0).reshape(x.shape[1], x.shape[0] * math.prod(x.shape[2:])), place, 1)


def weighted_pixels(x: Value, images: Value, taps: Sequence[Sequence[Tap]]) -> Iterator[Value]:
    """A term for each way to choose one tap on every spatial axis."""
    for corner in product(*taps):
        weight = reduce(Value.__mul__, (tap.weight for tap in corner))
        term = pixels_at(x, images, [tap.pixel for tap in corner]) * weight
        conditions = [tap.live for tap in corner if tap.live is not None]
        yield ir.where(reduce(Value.__and__, conditions), term, 0) if conditions else term


def linear_taps(positions: Value) -> list[Tap]:
    pixel, fraction = _pixel(positions.floor()), positions - positions.floor()
    return [Tap(pixel, 1 - fraction), Tap(pixel + 1, fraction)]


@operator("GridSample")
def grid_sample(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["linear", "nearest", "cubic", "bilinear", "bicubic"] = "linear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
) -> Value:
    if x.rank < 3 or grid.rank != x.rank or (grid.shape[0], grid.shape[-1]) != (x.shape[0], x.rank - 2):
        raise ValueError(f"a grid shaped {grid.shape} does not fit the input {x.shape}")
    axes = []
    for axis, size in enumerate(x.shape[2:]):
        unit = grid[..., -1 - axis].astype(FLOAT) + 1
        positions = ir.clip(unit / 2 * (size - 1) if align_corners else (unit * size - 1) / 2, -FARTHEST, FARTHEST)
        if mode == "nearest":
            taps = [Tap(_pixel(positions.round()), ir.constant(1, x.dtype))]
        elif mode.endswith("linear"):
            taps = linear_taps(positions)
        else:
            first = linear_taps(positions)[0].pixel
            taps = [Tap(first + n, cubic_weight(abs(positions - positions.floor() - n), -0.75)) for n in range(-1, 3)]
        if padding_mode == "reflection":
            taps = [replace(tap, pixel=_reflected(tap.pixel, size, align_corners)) for tap in taps]
        axes.append(_zero_outside(taps, size) if padding_mode == "zeros" else taps)
    terms = weighted_pixels(x if mode == "nearest" else x.astype(FLOAT), ir.coordinate(grid.shape[:-1], 0), axes)
    return reduce(Value.__add__, terms).moveaxis(0, 1).astype(x.dtype)


@operator("AffineGrid")
def affine_grid(theta: Value, size: Value, *, align_corners: int = 0) -> Value:
    batch, _, *sizes = size.ints()
    rank = len(sizes)
    if theta.shape != (batch, rank, rank + 1):
        raise ValueError(f"matrices shaped {theta.shape} do not fit the size {size.ints()}")
    matrices = theta.reshape(batch, *[1] * rank, rank, rank + 1)
    grid = matrices[..., rank]
    for axis, count in enumerate(sizes):
        twice = 2 * ir.coordinate((*sizes, 1), axis, FLOAT)
        unit = twice / max(count - 1, 1) if align_corners else (twice + 1) / count
        grid = grid + matrices[..., rank - 1 - axis] * (unit - 1)
    return grid


@operator("DeformConv")
def deform_conv(
    x: Value,
    weights: Value,
    offsets: Value,
    bias: Value | None = None,
    mask: Value | None = None,
    *,
    dilations: Ints = None,
    group: int = 1,
    kernel_shape: Ints = None,
    offset_group: int = 1,
    pads: Ints = None,
    strides: Ints = None,
) -> Value:
    windows = sliding_windows(x, kernel_shape or weights.shape[2:], "NOTSET", pads, strides, dilations)
    kernel, sizes = [window.size for window in windows], [window.positions for window in windows]
    (batch, channels), rank, taps, area = x.shape[:2], len(windows), math.prod(kernel), math.prod(sizes)
    if offsets.shape != (batch, offset_group * taps * rank, *sizes) or channels != weights.shape[1] * group:
        raise ValueError(f"offsets {offsets.shape} and weights {weights.shape} do not fit the input {x.shape}")
    # Each group of channels with offsets of its own is sampled as an image of its own.
    count, axes = batch * offset_group, []
    for axis, window in enumerate(windows):
        own_axes = [size if place % rank == axis else 1 for place, size in enumerate([*kernel, *sizes])]
        regular = ir.constant(tap_positions(window), FLOAT).reshape(*own_axes).broadcast_to([*kernel, *sizes])
        positions = offsets.reshape(count, taps, rank, area)[:, :, axis] + regular.reshape(taps, area)
        axes.append(_zero_outside(linear_taps(positions), x.shape[2 + axis]))
    images = x.reshape(count, channels // offset_group, *x.shape[2:])
    samples = reduce(Value.__add__, weighted_pixels(images, ir.arange(count)[:, None, None], axes))
    samples = samples if mask is None else samples * mask.reshape(count, taps, area)
    columns = samples.moveaxis(0, 1).reshape(batch, group, channels // group * taps, area)
    result = (weights.reshape(group, -1, columns.shape[2]) @ columns).reshape(batch, weights.shape[0], *sizes)
    return result if bias is None else result + per_channel(bias, x.rank)


def _pixel(whole_numbers: Value) -> Value:
    return ir.clip(whole_numbers, -FARTHEST, FARTHEST).astype(INT32)


def _zero_outside(taps: Sequence[Tap], size: int) -> list[Tap]:
    return [replace(tap, live=(tap.pixel >= 0) & (tap.pixel < size)) for tap in taps]


def _reflected(pixel: Value, size: int, align_corners: int) -> Value:
    """The mirrors stand on the centres of the outer pixels, or else on their outer edges."""
    doubled = 0 if align_corners else 1
    period = max(2 * (size - 1 + doubled), 1)
    phase = ir.elementwise("fmod", ir.where(pixel < 0, -pixel - doubled, pixel), period)
    return ir.minimum(phase, period - doubled - phase)
