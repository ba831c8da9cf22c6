"""How a tensor's elements are arranged in memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from sentis.ir.dtypes import Array, Shape
from sentis.ir.primitives import replaced
from sentis.ir.symbols import always_divides, typical


def blocks(size: int) -> int:
    return -(-size // 4)


@dataclass(frozen=True)
class Layout:
    """Row-major texels. Each holds four neighbours along `axis`, or one element where that is None.

    A `texture` wraps its texels into rows as Unity does. A `picture` is a plain height x width x 4 texture.
    """

    medium: Literal["host", "buffer", "texture", "picture"]
    axis: int | None = None
    tile: Shape = ()
    """Only inside a GPUPixel plan: the texels of each box of these sides lie at one place in successive layers."""
    shift: int | None = None
    """Only inside a plan: the texture is 2 ** shift texels wide, at whatever size the plan runs."""

    def texel_shape(self, shape: Shape) -> Shape:
        return shape if self.axis is None else replaced(shape, self.axis, blocks(shape[self.axis]))

    def block_axis(self, shape: Shape) -> int | None:
        """The axis along which memory holds whole blocks. Row-major rows of whole fours are blocks already."""
        if self == ROW_MAJOR_BUFFER and shape and always_divides(4, shape[-1]):
            return len(shape) - 1
        return self.axis

    def tile_counts(self, shape: Shape) -> Shape:
        texels = self.texel_shape(shape)
        return tuple(-(-size // side) for size, side in zip(texels, self.tile, strict=True)) if self.tile else texels

    def axis_order(self, rank: int) -> list[int]:
        """From slowest to fastest. Boxes lie with the blocked axis last, so that all channels of a pixel are near."""
        return sorted(range(rank), key=lambda axis: bool(self.tile) and axis == self.axis)

    def texel_count(self, shape: Shape) -> int:
        """In one layer."""
        return math.prod(self.tile_counts(shape))

    def buffer_words(self, shape: Shape) -> int:
        return self.texel_count(shape) * (1 if self.axis is None else 4)

    def width_shift(self, shape: Shape) -> int:
        if self.shift is not None:
            return self.shift
        bits = self.texel_count(shape).bit_length()
        if not self.tile or bits > 20:
            return bits // 2
        # Most stacks get one width, so that they can share memory. Small ones keep some rows, as pixels run in quads.
        return max(bits - 10, min(bits - 3, 7), 0)

    def texture_size(self, shape: Shape) -> tuple[int, int]:
        width = 1 << self.width_shift(shape)
        return width, max(1, -(-self.texel_count(shape) // width))

    def pack(self, array: Array) -> Array:
        """The array as a list of texels, with zeros in the padding lanes."""
        if self.axis is None:
            return array.reshape(-1, 1)
        size = array.shape[self.axis]
        if size % 4:
            array = np.pad(array, [(0, -size % 4 if axis == self.axis else 0) for axis in range(array.ndim)])
        split = array.reshape(replaced(array.shape, self.axis, blocks(size), 4))
        return np.moveaxis(split, self.axis + 1, -1).reshape(-1, 4)

    def from_words(self, words: Array, shape: Shape) -> Array:
        """The array that flat memory in this layout starts with."""
        lanes = 1 if self.axis is None and self.medium != "texture" else 4
        return self.unpack(words[: lanes * self.texel_count(shape)].reshape(-1, lanes), shape)

    def unpack(self, texels: Array, shape: Shape) -> Array:
        texels = texels[: self.texel_count(shape)]
        if self.axis is None:
            return texels[:, 0].reshape(shape)
        split = np.moveaxis(texels.reshape(*self.texel_shape(shape), 4), -1, self.axis + 1)
        padded = split.reshape(replaced(shape, self.axis, 4 * blocks(shape[self.axis])))
        return padded[tuple(map(slice, shape))]


HOST, ROW_MAJOR_BUFFER, PICTURE = Layout("host"), Layout("buffer"), Layout("picture", 2)

CanHold: TypeAlias = Callable[[Shape, int | None], bool]
"""Whether a device has room for one tensor that is blocked along an axis. A rewrite must add none that it lacks."""


def default_axis(shape: Shape) -> int | None:
    """The axis to block when nothing asks for one: the last, unless padding it would waste much."""
    return len(shape) - 1 if shape and (always_divides(4, shape[-1]) or typical(shape[-1]) > 16) else None
