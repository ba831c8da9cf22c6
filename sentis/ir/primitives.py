"""The primitives, each with its shape rule. Only these are written twice, in NumPy and in GLSL."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from sentis.ir.dtypes import DType, Shape

Reduction: TypeAlias = Literal["add", "mul", "max", "min"]
PadMode: TypeAlias = Literal["constant", "edge", "reflect"]


class Primitive:
    def result_shape(self, *operands: Shape) -> Shape:
        return operands[0]


@dataclass(frozen=True)
class Shaped(Primitive):
    shape: Shape

    def result_shape(self, *operands: Shape) -> Shape:
        return self.shape


@dataclass(frozen=True)
class Constant(Primitive):
    """Numbers that are known while tracing."""


@dataclass(frozen=True)
class Input(Primitive):
    """Numbers that each run brings."""


@dataclass(frozen=True)
class Entropy(Primitive):
    """Two random words that each run draws anew, from the stream that `seed` starts or else from the global one."""

    seed: int | None


@dataclass(frozen=True)
class Map(Primitive):
    """An elementwise function of operands that broadcast to one shape."""

    function: str
    dtype: DType

    def result_shape(self, *operands: Shape) -> Shape:
        if all(shape in (operands[0], ()) for shape in operands):
            return operands[0]
        try:
            return np.broadcast_shapes(*operands)
        except ValueError:
            raise ValueError(f"the shapes {' and '.join(map(str, operands))} do not broadcast") from None


@dataclass(frozen=True)
class Reshape(Shaped):
    pass


@dataclass(frozen=True)
class Broadcast(Shaped):
    """Repeats axes of size 1. The rank stays."""


@dataclass(frozen=True)
class Slice(Shaped):
    starts: Shape
    steps: Shape


@dataclass(frozen=True)
class Pad(Shaped):
    """Operands: the values, and the scalar that the constant mode fills with."""

    before: Shape
    mode: PadMode


@dataclass(frozen=True)
class Permute(Primitive):
    axes: Shape

    def result_shape(self, *operands: Shape) -> Shape:
        return tuple(operands[0][axis] for axis in self.axes)


@dataclass(frozen=True)
class Concat(Primitive):
    axis: int

    def result_shape(self, *operands: Shape) -> Shape:
        if len({(len(shape), replaced(shape, self.axis)) for shape in operands}) > 1:
            raise ValueError(f"the shapes {', '.join(map(str, operands))} differ beside axis {self.axis}")
        return replaced(operands[0], self.axis, sum(shape[self.axis] for shape in operands))


@dataclass(frozen=True)
class Gather(Primitive):
    """Operands: the values, and indices along `axis`. Negative indices count from the end."""

    axis: int

    def result_shape(self, *operands: Shape) -> Shape:
        return replaced(operands[0], self.axis, *operands[1])


@dataclass(frozen=True)
class Scatter(Primitive):
    """Operands: rows, a list of row numbers, and a new row for each. Without a reduction the last one wins."""

    reduction: Reduction | None

    def result_shape(self, *operands: Shape) -> Shape:
        rows, indices, updates = operands
        if len(indices) != 1 or updates != (*indices, *rows[1:]):
            raise ValueError(f"updates shaped {updates} do not fit {indices} indices into {rows}")
        return rows


@dataclass(frozen=True)
class Reduce(Shaped):
    """Combines each `box` of neighbours into one number. The rank stays."""

    reduction: Reduction
    box: Shape


@dataclass(frozen=True)
class Prefix(Primitive):
    """The running result along `axis`, each element included in its own."""

    reduction: Reduction
    axis: int


@dataclass(frozen=True)
class Sort(Primitive):
    """The positions that put the last axis in rising order. Equals keep their order, and NaN comes last."""


@dataclass(frozen=True)
class MatMul(Primitive):
    """Both operands have the same rank, 2 or more, and their leading axes broadcast."""

    def result_shape(self, *operands: Shape) -> Shape:
        left, right = operands
        if left[-1] != right[-2]:
            raise ValueError(f"matrices shaped {left} and {right} cannot be multiplied")
        return (*np.broadcast_shapes(left[:-2], right[:-2]), left[-2], right[-1])


@dataclass(frozen=True)
class Window:
    """How a window slides along one axis. Position i reads i * stride + tap * dilation - before, where that exists."""

    size: int
    positions: int
    stride: int = 1
    dilation: int = 1
    before: int = 0

    def __post_init__(self) -> None:
        if min(self.size, self.stride, self.dilation) < 1:
            raise ValueError("kernel sizes, strides and dilations must be 1 or more")
        if self.positions < 0:
            raise ValueError(f"the input is too small for a window of {self.size}")

    @property
    def span(self) -> int:
        """How many elements all positions cover together, padding included."""
        return (self.positions - 1) * self.stride + (self.size - 1) * self.dilation + 1


@dataclass(frozen=True)
class Conv(Primitive):
    """Operands: images [batch, channels, ...] and weights [filters, channels / groups, ...]."""

    windows: tuple[Window, ...]
    groups: int

    def result_shape(self, *operands: Shape) -> Shape:
        images, weights = operands
        if (
            len(images) != len(weights)
            or weights[2:] != tuple(window.size for window in self.windows)
            or images[1] != weights[1] * self.groups
            or weights[0] % self.groups
        ):
            raise ValueError(f"an input shaped {images} does not fit weights {weights} in {self.groups} group(s)")
        return (images[0], weights[0], *(window.positions for window in self.windows))


@dataclass(frozen=True)
class Pool(Primitive):
    """Combines each window of images [batch, channels, ...]. Padding takes no part."""

    windows: tuple[Window, ...]
    reduction: Reduction

    def result_shape(self, *operands: Shape) -> Shape:
        if len(operands[0]) != 2 + len(self.windows):
            raise ValueError(f"an input shaped {operands[0]} does not fit a window of {len(self.windows)} axes")
        return (*operands[0][:2], *(window.positions for window in self.windows))


def replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def normal_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} does not exist at rank {rank}")
    return axis % rank
