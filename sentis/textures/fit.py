"""Where a texture's pixels lie in a tensor. Pixel i covers i to i + 1, so its centre is at i + 0.5."""

import math
from typing import NamedTuple

import numpy as np

from engine.base.idioms import NamedEnum
from engine.maths.rect import Rect
from sentis.ir.dtypes import Array


class TextureFit(NamedEnum):
    """How a picture goes into a tensor of other proportions. Drawing the tensor undoes it."""

    Stretch = 0
    """The whole picture fills the whole tensor."""
    Crop = 1
    """The picture keeps its proportions, and loses what sticks out."""
    Letterbox = 2
    """The picture keeps its proportions, and bars fill the rest of the tensor."""


class Span(NamedTuple):
    """A stretch along one axis of a picture that is `size` pixels long."""

    start: float
    length: float
    size: int

    def mirrored(self) -> "Span":
        return self._replace(start=self.size - self.start - self.length)


class Placement(NamedTuple):
    """The parts of two pictures that show the same thing, each along x and along y."""

    source: tuple[Span, Span]
    destination: tuple[Span, Span]

    def inverse(self) -> "Placement":
        return Placement(self.destination, self.source)

    def upside_down(self) -> "Placement":
        return Placement(*((x, y.mirrored()) for x, y in self))

    def mapped(self, points: Array, from_normalized: bool, to_normalized: bool) -> Array:
        """The last axis of `points` holds x and y."""
        (start, length, size), (new_start, new_length, new_size) = (np.transpose(spans) for spans in self)
        moved: Array = ((points * size if from_normalized else points) - start) * new_length / length + new_start
        return moved / new_size if to_normalized else moved


def place(
    region: Rect, texture: tuple[int, int], tensor: tuple[int, int], fit: TextureFit, alignment: tuple[float, ...]
) -> Placement:
    """From `region` of a texture to a tensor. Sizes are width and height."""
    ratios = (tensor[0] / region.width, tensor[1] / region.height)

    def along(axis: int) -> tuple[Span, Span]:
        start, length, size = region.position[axis], region.size[axis], tensor[axis]
        seen, filled = length, size
        if fit is TextureFit.Crop:
            seen = size / max(ratios)
        elif fit is TextureFit.Letterbox:
            filled = max(1, round(length * min(ratios)))  # Bars are whole pixels, as they are in training.
        return (
            Span(start + (length - seen) * alignment[axis], seen, texture[axis]),
            Span(math.floor((size - filled) * alignment[axis]), filled, size),
        )

    return Placement(*zip(along(0), along(1), strict=True))


def taps(source: Span, destination: Span) -> tuple[Array, Array]:
    """Two tables with a column for each destination pixel.

    One holds the two source pixels to blend. The other holds the weight of the second, and 1 where the source covers
    the pixel or else 0.
    """
    along = np.arange(destination.size) + 0.5 - destination.start
    centres = source.start + along * source.length / destination.length
    covered = (along >= 0) & (along < destination.length) & (centres >= 0) & (centres < source.size)
    # Rounding keeps a neighbour out where arithmetic missed a whole number by a hair.
    ends = math.floor(round(source.start, 6)), math.ceil(round(source.start + source.length, 6)) - 1
    first, last = np.clip(ends, 0, source.size - 1)
    positions = (centres - 0.5).clip(first, last)
    low = positions.astype(int)
    return np.stack([low, np.minimum(low + 1, last)]), np.stack([positions - low, covered])
