"""Convolution and pooling in NumPy. Results are [batch, channels, ...] views of channels-last memory."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sentis.ir.dtypes import Array, DType
from sentis.ir.primitives import Reduction, Window

BAND_ELEMENTS = 2**18
"""Patches are copied out this many numbers at a time, so that they are still in cache for the product."""


def neutral_element(reduction: Reduction, dtype: DType) -> float:
    if reduction in ("add", "mul"):
        return int(reduction == "mul")
    if dtype.kind == "f":
        return -math.inf if reduction == "max" else math.inf
    if dtype.kind == "b":
        return reduction == "min"
    return np.iinfo(dtype).min if reduction == "max" else np.iinfo(dtype).max


def convolve(images: Array, weights: Array, windows: Sequence[Window], groups: int) -> Array:
    patches = _patches(images, windows, 0)
    filters = np.moveaxis(weights, 1, -1)
    result = np.zeros((*patches.shape[: images.ndim - 1], len(weights)), images.dtype)
    if groups == images.shape[1] == len(weights) > 1:
        _depthwise(patches, np.moveaxis(filters[..., 0], 0, -1), windows[-1], result)
    else:
        reads, writes = weights.shape[1], len(weights) // groups
        for group in range(groups):
            outputs = slice(group * writes, (group + 1) * writes)
            _dense(patches[..., group * reads : (group + 1) * reads], filters[outputs], result[..., outputs])
    return np.moveaxis(result, -1, 1)


def pool(images: Array, windows: Sequence[Window], combine: np.ufunc, neutral: float) -> Array:
    """One axis at a time, the outermost first, which touches each number less often and in longer runs."""
    result = _padded(np.moveaxis(images, 1, -1), windows, neutral)
    for axis, window in enumerate(windows, 1):
        lines = result.swapaxes(0, axis)
        starts = range(0, window.size * window.dilation, window.dilation)
        first, *others = (lines[start :: window.stride][: window.positions] for start in starts)
        combined = combine(first, others[0]) if others else first.copy("K")
        for tap in others[1:]:
            combine(combined, tap, out=combined)
        result = combined.swapaxes(0, axis)
    return np.moveaxis(result, -1, 1)


def _patches(images: Array, windows: Sequence[Window], fill: float) -> Array:
    """A view shaped [batch, positions..., taps..., channels]."""
    padded = _padded(np.moveaxis(images, 1, -1), windows, fill)
    steps = list(zip(windows, padded.strides[1:-1], strict=True))
    return as_strided(
        padded,
        (len(padded), *(w.positions for w in windows), *(w.size for w in windows), padded.shape[-1]),
        (padded.strides[0], *(w.stride * s for w, s in steps), *(w.dilation * s for w, s in steps), padded.itemsize),
    )


def _padded(pixels: Array, windows: Sequence[Window], fill: float) -> Array:
    sizes = list(zip(windows, pixels.shape[1:-1], strict=True))
    if all(window.before == 0 and window.span <= size for window, size in sizes):
        return np.ascontiguousarray(pixels)
    shape = (len(pixels), *(max(window.span, window.before + size) for window, size in sizes), pixels.shape[-1])
    padded = np.empty(shape, pixels.dtype)
    for axis, (window, size) in enumerate(sizes, 1):
        lines = padded.swapaxes(0, axis)
        lines[: window.before] = lines[window.before + size :] = fill
    padded[(slice(None), *(slice(window.before, window.before + size) for window, size in sizes))] = pixels
    return padded


def _dense(patches: Array, filters: Array, result: Array) -> None:
    matrix = filters.reshape(len(filters), -1).T
    rows = max(1, BAND_ELEMENTS // patches[0, 0].size)
    for image, output in zip(patches, result, strict=True):
        for top in range(0, len(image), rows):
            band = output[top : top + rows].reshape(-1, len(filters))
            np.matmul(image[top : top + rows].reshape(-1, len(matrix)), matrix, out=band)


def _depthwise(patches: Array, filters: Array, last: Window, result: Array) -> None:
    rank = filters.ndim - 1
    if last.stride == 1:
        # A row's pixels and channels follow each other in memory, so einsum's inner loop can run over the whole row.
        row = last.positions * filters.shape[-1]
        shape = (*patches.shape[:rank], 1, *patches.shape[rank + 1 : -1], row)
        patches, filters = as_strided(patches, shape, patches.strides), np.tile(filters, last.positions)
        result = result.reshape(*result.shape[:rank], 1, row)
    taps = "ijklmn"[:rank]
    np.einsum(f"...{taps}c,{taps}c->...c", patches, filters, out=result)
