"""Choosing among boxes, and pooling what lies inside them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal

import numpy as np

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, INT32, INT64, Array
from sentis.ops.control import recur
from sentis.ops.graph import Deferred, on_host
from sentis.ops.registry import operator
from sentis.ops.sampling import Tap, linear_taps, pixels_at, weighted_pixels


@operator("NonMaxSuppression")
def non_max_suppression(
    boxes: Value,
    scores: Value,
    limit: Value | None = None,
    iou_threshold: Value | None = None,
    score_threshold: Value | None = None,
    *,
    center_point_box: Literal[0, 1] = 0,
) -> tuple[Value, ...] | Deferred:
    if scores.rank != 3 or boxes.shape != (scores.shape[0], scores.shape[2], 4):
        raise ValueError(f"boxes shaped {boxes.shape} do not fit scores {scores.shape}")

    def select(boxes: Array, scores: Array, limit: Array, overlap: Array, lowest: Array) -> list[Array]:
        first, second = boxes[..., :2], boxes[..., 2:]
        corners = [first - second / 2, first + second / 2] if center_point_box else np.sort([first, second], 0)
        eligible = scores > lowest.item() if lowest.size else np.ones(scores.shape, bool)
        rows = []
        for image, kind in np.argwhere(eligible.any(2)):
            ranked = np.flatnonzero(eligible[image, kind])
            ranked = ranked[np.argsort(-scores[image, kind, ranked], kind="stable")]
            kept = _survivors(corners[0][image, ranked], corners[1][image, ranked], limit.sum(), overlap.sum())
            rows += [(image, kind, box) for box in ranked[kept]]
        return [np.array(rows, INT64).reshape(-1, 3)]

    settings = (ir.constant([]) if given is None else given for given in (limit, iou_threshold, score_threshold))
    return on_host(select, boxes, scores, *settings)


@operator("RoiAlign", since=16)
def roi_align(
    x: Value,
    boxes: Value,
    images: Value,
    *,
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"] = "half_pixel",
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> tuple[Value, ...] | Deferred:
    if x.rank != 4 or boxes.shape != (images.size, 4):
        raise ValueError(f"boxes shaped {boxes.shape} do not fit {images.size} indices into an input {x.shape}")
    half_pixel = coordinate_transformation_mode == "half_pixel"
    corners = boxes.astype(FLOAT) * spatial_scale - (0.5 if half_pixel else 0)

    def samples(start: Value, end: Value, bins: int) -> list[Value]:
        """Positions as [samples, boxes, bins], and each one's share of its bin, which is 0 beyond a box's own count."""
        step = (end - start if half_pixel else ir.maximum(end - start, 1))[:, None] / bins
        counts = ir.full(step.shape, sampling_ratio) if sampling_ratio > 0 else step.ceil()
        numbers = _up_to(counts)
        positions = start[:, None] + ir.arange(bins, FLOAT) * step + (numbers + 0.5) * step / ir.maximum(counts, 1)
        return [positions, ir.where(numbers < counts, 1 / counts, 0)]

    def taps(positions: Value, size: int) -> list[Tap]:
        live = (positions >= -1) & (positions <= size)
        return [replace(tap, live=live) for tap in linear_taps(ir.clip(positions, 0, size - 1))]

    def pool_row(x: Value, images: Value, down: Sequence[Value], across: Sequence[Value]) -> Value:
        terms = weighted_pixels(x, images, [taps(down[0], x.shape[2]), taps(across[0], x.shape[3])])
        share = down[1] * across[1]
        if mode == "avg":
            return ir.where(share > 0, reduce(Value.__add__, terms) * share, 0).sum(1)
        # ONNX takes the largest of a sample's four weighted pixels, not their sum.
        return ir.where(share > 0, reduce(ir.maximum, terms), -math.inf).max(1)

    down = samples(corners[:, 1], corners[:, 3], output_height)
    across = samples(corners[:, 0], corners[:, 2], output_width)
    return _pooled(x, images, down, across, pool_row, Value.__add__ if mode == "avg" else ir.maximum)


@operator("RoiAlign")
def old_roi_align(
    x: Value,
    boxes: Value,
    images: Value,
    *,
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> tuple[Value, ...] | Deferred:
    return roi_align(
        x,
        boxes,
        images,
        coordinate_transformation_mode="output_half_pixel",
        mode=mode,
        output_height=output_height,
        output_width=output_width,
        sampling_ratio=sampling_ratio,
        spatial_scale=spatial_scale,
    )


@operator("MaxRoiPool")
def max_roi_pool(
    x: Value, boxes: Value, *, pooled_shape: Sequence[int], spatial_scale: float = 1.0
) -> tuple[Value, ...] | Deferred:
    if x.rank != 4 or boxes.shape[1:] != (5,) or len(pooled_shape) != 2:
        raise ValueError(f"boxes shaped {boxes.shape} cannot pool an input {x.shape} to {pooled_shape}")
    scaled = boxes[:, 1:, None].astype(FLOAT) * spatial_scale
    corners = ir.elementwise("sign", scaled) * (abs(scaled) + 0.5).floor()

    def pixels(start: Value, end: Value, bins: int, size: int) -> list[Value]:
        """Pixels as [samples, boxes, bins], and whether each is in its bin."""
        edges = ir.arange(bins + 1, FLOAT) * (ir.maximum(end - start + 1, 1) / bins)
        first, stop = (ir.clip(start + edge, 0, size) for edge in (edges[:, :-1].floor(), edges[:, 1:].ceil()))
        positions = first + _up_to(stop - first)
        return [positions.astype(INT32), positions < stop]

    def pool_row(x: Value, images: Value, down: Sequence[Value], across: Sequence[Value]) -> Value:
        return ir.where(down[1] & across[1], pixels_at(x, images, [down[0], across[0]]), -math.inf).max(1)

    down = pixels(corners[:, 1], corners[:, 3], pooled_shape[0], x.shape[2])
    across = pixels(corners[:, 0], corners[:, 2], pooled_shape[1], x.shape[3])
    return _pooled(x, boxes[:, 0], down, across, pool_row, ir.maximum)


def _up_to(counts: Value) -> Value:
    """0, 1, ... along a new first axis, as far as the largest count. That one number becomes part of the plan's key."""
    return ir.arange(int(ir.maximum(counts.max(), 1).astype(INT32).item()), FLOAT)[:, None, None]


def _pooled(
    x: Value,
    images: Value,
    down: Sequence[Value],
    across: Sequence[Value],
    pool_row: Callable[[Value, Value, Sequence[Value], Sequence[Value]], Value],
    combine: Callable[[Value, Value], Value],
) -> tuple[Value, ...] | Deferred:
    """Pools one row of samples of every bin at a time, which bounds the memory. A bin without samples gives 0."""
    shape = (x.shape[1], images.size, down[0].shape[2], across[0].shape[2])
    nothing = ir.full(shape, -math.inf if combine is ir.maximum else 0, x.dtype)

    def step(state: Sequence[Value], row: Sequence[Value], shared: Sequence[Value]) -> tuple[list[Value], Value]:
        return [combine(state[0], pool_row(shared[0], shared[1], row, shared[2:]))], row[0]

    def finish(state: Sequence[Value], _: Value) -> tuple[Value]:
        return (ir.where(state[0].equals(-math.inf), 0, state[0]).moveaxis(0, 1),)

    shared = [x, images.reshape(images.size, 1, 1), *(table.unsqueeze(2) for table in across)]
    return recur(step, [nothing], [table.unsqueeze(3) for table in down], shared, finish)


def _survivors(lows: Array, highs: Array, limit: int, threshold: float) -> list[int]:
    """Of boxes in falling order of score, those that no earlier survivor overlaps by more than `threshold`."""
    areas, left = (highs - lows).prod(1), np.arange(len(lows))
    kept: list[int] = []
    while left.size and len(kept) < limit:
        best, left = left[0], left[1:]
        kept.append(best)
        shared = (np.minimum(highs[left], highs[best]) - np.maximum(lows[left], lows[best])).clip(0).prod(1)
        with np.errstate(all="ignore"):
            left = left[~(shared / (areas[left] + areas[best] - shared) > threshold)]
    return kept
