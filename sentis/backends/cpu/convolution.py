"""Two-dimensional convolutions by fixed float weights, with all that depends only on shapes worked out beforehand.

Each takes [batch, channels, height, width] in any memory order, and returns such a view of channels-last memory.
`by_tap` is the weights as [filters, height, width, channels].
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sentis.ir import primitives as p
from sentis.ir.dtypes import FLOAT, Array, held_as
from sentis.ir.symbols import is_symbolic
from sentis.ir.value import Value, placeholder

BAND_ELEMENTS = 2**17
"""Rows are copied out about this many numbers at a time, so that they are still in cache when they are used."""
FEW_CHANNELS = 4


def arranged(value: Value, filters: Array) -> Array:
    """A copy that lies in memory as this convolution reads it, so that no plan needs a copy of its own."""
    order = (2, 3, 1, 0) if _way(value) is RowByRow else (0, *range(2, value.rank), 1)
    return filters.transpose(order).copy().transpose(np.argsort(order))


def prepared(value: Value, filters: Array) -> Callable[..., Array] | None:
    """None means that there is no quick way for this convolution."""
    if (way := _way(value)) is None:
        return None
    if not p.tape_in(value.primitive) and not is_symbolic(value.size):
        return way(value, filters.transpose(0, 2, 3, 1))
    return lambda images, weights: way(_as_it_stands(value), filters.transpose(0, 2, 3, 1))(images, weights)


def _as_it_stands(value: Value) -> Value:
    """The same convolution, with plain sizes in the place of symbols."""
    conv, (images, weights) = value.primitive, value.operands
    assert isinstance(conv, p.Conv)
    windows = tuple(p.Window(*map(int, vars(window).values())) for window in conv.windows)
    plain = placeholder(tuple(map(int, images.shape)), images.dtype)
    return Value(p.Conv(windows, conv.groups), tuple(map(int, value.shape)), value.dtype, (plain, weights))


def _way(value: Value) -> Callable[[Value, Array], Callable[..., Array]] | None:
    conv, (images, weights) = value.primitive, value.operands
    assert isinstance(conv, p.Conv)
    if value.rank != 4 or held_as(weights.dtype) != FLOAT:
        return None
    channels, filters = images.shape[1], weights.shape[0]
    if conv.groups == channels == filters > 1:
        return Depthwise
    if conv.groups > 1:
        return None
    if conv.windows == tuple(p.Window(1, size) for size in images.shape[2:]):
        return Pointwise
    if channels <= FEW_CHANNELS:
        return Planar
    down, _ = conv.windows
    return RowByRow if down.stride == 1 < down.size and filters <= 2 * channels else Dense


class Pointwise:
    def __init__(self, value: Value, by_tap: Array) -> None:
        self._matrix = by_tap[:, 0, 0].T

    def __call__(self, images: Array, weights: Array) -> Array:
        pixels = images.transpose(0, 2, 3, 1)
        result: Array = pixels.reshape(-1, len(self._matrix)) @ self._matrix
        return result.reshape(*pixels.shape[:3], -1).transpose(0, 3, 1, 2)


class Span(NamedTuple):
    """What a copy reads along one axis, and where that goes. The rest of its target is padding."""

    source: slice
    target: slice


def _span(first: int, count: int, step: int, size: int) -> Span:
    start, stop = min(count, max(0, -(first // step))), min(count, max(0, -((first - size) // step)))
    if stop <= start:
        return Span(slice(0, 0), slice(0, 0))
    return Span(slice(first + start * step, first + (stop - 1) * step + 1, step), slice(start, stop))


class Banded:
    """Pads a band of rows at a time."""

    def __init__(self, value: Value, numbers_per_row: int) -> None:
        assert isinstance(value.primitive, p.Conv)
        self._down, self._across = down, across = value.primitive.windows
        _, self._channels, height, self._width = value.operands[0].shape
        self._result_shape = (value.shape[0], down.positions, across.positions, value.shape[1])
        self._rows = min(down.positions, max(1, BAND_ELEMENTS // numbers_per_row))
        self._rows_read = p.Window(down.size, self._rows, down.stride, down.dilation).span
        self._bands = [
            (slice(top, top + self._rows), _span(top * down.stride - down.before, self._rows_read, 1, height))
            for top in range(0, down.positions, self._rows)
        ]
        self._columns = _span(-across.before, across.span, 1, self._width)

    def _columns_by_tap(self) -> list[Span]:
        across = self._across
        firsts = (tap * across.dilation - across.before for tap in range(across.size))
        return [_span(first, across.positions, across.stride, self._width) for first in firsts]

    def _each_band(self, pixels: Array, padded: Array, result: Array) -> Iterator[tuple[Array, Array, Array]]:
        """The rows to copy, where they go, and the band of the result. `padded` has rows first, and starts as zeros."""
        written = slice(0, 0)
        for image, output in zip(pixels, result, strict=True):
            for rows, (source, target) in self._bands:
                # What the last band left must not show through this one's padding.
                if written.stop and (target.start > written.start or target.stop < written.stop):
                    padded[: target.start] = padded[target.stop :] = 0
                written = target
                yield image[source], padded[target], output[rows]


class Depthwise(Banded):
    """A row's pixels and channels follow each other in memory, so that einsum's inner loop runs over the whole row."""

    def __init__(self, value: Value, by_tap: Array) -> None:
        assert isinstance(value.primitive, p.Conv)
        down, across = value.primitive.windows
        super().__init__(value, down.stride * across.span * value.shape[1])
        self._filters = np.tile(by_tap[..., 0].transpose(1, 2, 0), across.positions)
        # With a stride, each tap gets a copy of its own columns.
        self._copies = self._columns_by_tap() if across.stride > 1 else [self._columns]

    def __call__(self, images: Array, weights: Array) -> Array:
        down, across, is_strided = self._down, self._across, self._across.stride > 1
        columns = across.positions if is_strided else across.span
        padded = np.zeros((self._rows_read, len(self._copies), columns, self._channels), FLOAT)
        row, copy, pixel, number = padded.strides
        steps = (down.stride * row, down.dilation * row, copy if is_strided else across.dilation * pixel, number)
        patches: Array = np.ndarray((self._rows, *self._filters.shape), FLOAT, padded, 0, steps)
        result = np.empty(self._result_shape, FLOAT)
        for rows, room, band in self._each_band(images.transpose(0, 2, 3, 1), padded, result):
            for place, (source, target) in enumerate(self._copies):
                room[:, place, target] = rows[:, source]
            np.einsum("hijc,ijc->hc", patches[: len(band)], self._filters, out=band.reshape(len(band), -1))
        return result.transpose(0, 3, 1, 2)


class Dense(Banded):
    """One matrix product for each band, of a copy that has a row for each position."""

    def __init__(self, value: Value, by_tap: Array) -> None:
        self._matrix = by_tap.reshape(len(by_tap), -1).T
        super().__init__(value, len(self._matrix) * value.shape[3] // 2 or 1)

    def __call__(self, images: Array, weights: Array) -> Array:
        down, across, (source, target) = self._down, self._across, self._columns
        padded = np.zeros((self._rows_read, across.span, self._channels), FLOAT)
        row, pixel, channel = padded.strides
        shape = (self._rows, across.positions, down.size, across.size, self._channels)
        steps = (down.stride * row, across.stride * pixel, down.dilation * row, across.dilation * pixel, channel)
        patches: Array = np.ndarray(shape, FLOAT, padded, 0, steps)
        result, (depth, filters) = np.empty(self._result_shape, FLOAT), self._matrix.shape
        for rows, room, band in self._each_band(images.transpose(0, 2, 3, 1), padded, result):
            room[:, target] = rows[:, source]
            np.matmul(patches[: len(band)].reshape(-1, depth), self._matrix, out=band.reshape(-1, filters))
        return result.transpose(0, 3, 1, 2)


class Planar(Dense):
    """A few channels make short runs to copy, so a picture is kept in planes, whose rows are long."""

    def __call__(self, images: Array, weights: Array) -> Array:
        down, across, copies = self._down, self._across, self._columns_by_tap()
        planes = np.zeros((across.size, self._channels, self._rows_read, across.positions), FLOAT)
        tap, plane, row, pixel = planes.strides
        shape = (down.size, across.size, self._channels, self._rows, across.positions)
        patches: Array = np.ndarray(
            shape, FLOAT, planes, 0, (down.dilation * row, tap, plane, down.stride * row, pixel)
        )
        result, (depth, filters) = np.empty(self._result_shape, FLOAT), self._matrix.shape
        for rows, room, band in self._each_band(images.transpose(0, 2, 3, 1), planes.transpose(2, 0, 3, 1), result):
            for place, (source, target) in enumerate(copies):
                room[:, place, target] = rows[:, source]
            np.matmul(patches[..., : len(band), :].reshape(depth, -1).T, self._matrix, out=band.reshape(-1, filters))
        return result.transpose(0, 3, 1, 2)


class RowByRow(Banded):
    """Copies out only the taps along a row. Each row of the filters multiplies that copy, and the results add up."""

    def __init__(self, value: Value, by_tap: Array) -> None:
        filters, height = by_tap.shape[:2]
        self._matrices = np.ascontiguousarray(by_tap.reshape(filters, height, -1).transpose(1, 2, 0))
        super().__init__(value, self._matrices.shape[1] * value.shape[3] // 2 or 1)
        self._tops = range(0, height * self._down.dilation, self._down.dilation)

    def __call__(self, images: Array, weights: Array) -> Array:
        across, copies, (_, depth, filters) = self._across, self._columns_by_tap(), self._matrices.shape
        table = np.zeros((self._rows_read, across.positions, across.size, self._channels), FLOAT)
        result = np.empty(self._result_shape, FLOAT)
        for rows, room, band in self._each_band(images.transpose(0, 2, 3, 1), table, result):
            for place, (source, target) in enumerate(copies):
                room[:, target, place] = rows[:, source]
            total = band.reshape(-1, filters)
            first, *others = (table[top:][: len(band)].reshape(-1, depth) for top in self._tops)
            np.matmul(first, self._matrices[0], out=total)
            for taps, matrix in zip(others, self._matrices[1:], strict=True):
                total += taps @ matrix
        return result.transpose(0, 3, 1, 2)
