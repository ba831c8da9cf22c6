"""The public shapes."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import SupportsIndex

import numpy as np

from sentis.errors import InputError
from sentis.ir.limits import excess
from sentis.ir.primitives import normal_axis, replaced

MAX_RANK = 8


def _sizes(given: tuple[SupportsIndex | Iterable[int], ...], lowest: int) -> tuple[int, ...]:
    listed = given[0] if len(given) == 1 and isinstance(given[0], Iterable) else given
    try:
        sizes = tuple(map(operator.index, listed))  # type: ignore[arg-type]
    except TypeError:
        hint = ", with -1 for an open size" if lowest < 0 else ""
        raise InputError(f"{listed!r} is not a shape: give whole numbers{hint}.") from None
    if len(sizes) > MAX_RANK or min(sizes, default=0) < lowest:
        raise InputError(f"{sizes} is not a shape: give at most {MAX_RANK} sizes, none below {lowest}.")
    return sizes


@lru_cache(256)
def check_allocation(*sizes: int) -> None:
    if problem := excess(sizes):
        raise InputError(f"This needs {problem}. Work on a part at a time.")


def _size_at(sizes: Sequence[int], axis: int) -> int:
    try:
        return sizes[axis]
    except IndexError:
        raise IndexError(f"The shape {_text(sizes)} has no axis {axis}.") from None


def _text(sizes: Iterable[object]) -> str:
    return f"({', '.join(map(str, sizes))})"


class TensorShape:
    """The sizes of a tensor's axes. It never changes, and equals the tuple of the same sizes."""

    maxRank = MAX_RANK

    def __init__(self, *sizes: SupportsIndex | Iterable[int]) -> None:
        self._sizes = _sizes(sizes, lowest=0)

    @staticmethod
    def Ones(rank: int) -> TensorShape:
        return TensorShape([1] * rank)

    @property
    def rank(self) -> int:
        return len(self._sizes)

    @property
    def length(self) -> int:
        """The number of elements."""
        return math.prod(self._sizes)

    def Length(self, start: int, end: int | None = None) -> int:
        return math.prod(self._sizes[start:end])

    def HasZeroDims(self) -> bool:
        return 0 in self._sizes

    def ToArray(self) -> list[int]:
        return list(self._sizes)

    def Squeeze(self, axis: int | None = None) -> TensorShape:
        if axis is None:
            return TensorShape(size for size in self if size != 1)
        if self[axis] != 1:
            raise InputError(f"Axis {axis} of {self} cannot be squeezed: its size is not 1.")
        return self.Reduce(axis, keepDim=False)

    def Unsqueeze(self, axis: int) -> TensorShape:
        axis = normal_axis(axis, self.rank + 1)
        return TensorShape(*self._sizes[:axis], 1, *self._sizes[axis:])

    def Flatten(self) -> TensorShape:
        return TensorShape(self.length)

    def Broadcast(self, other: TensorShape) -> TensorShape:
        return TensorShape(np.broadcast_shapes(self._sizes, tuple(other)))

    def Reduce(self, axis: int, keepDim: bool = True) -> TensorShape:
        return TensorShape(replaced(self._sizes, normal_axis(axis, self.rank), *[1] * keepDim))

    def __getitem__(self, axis: int) -> int:
        return _size_at(self._sizes, axis)

    def __iter__(self) -> Iterator[int]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return self.rank

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorShape | tuple) and self._sizes == tuple(other)

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __str__(self) -> str:
        return _text(self._sizes)

    def __repr__(self) -> str:
        return f"TensorShape{self}"


class DynamicTensorShape:
    """The shape that a model declares for an input. A size of -1 is left open.

    An open size prints as `?`, or as `d0`, `d1` and so on if the file names it. Names have no part in equality.
    """

    def __init__(self, *sizes: SupportsIndex | Iterable[int]) -> None:
        self._sizes: tuple[int, ...] | None
        self.named_axes: dict[int, tuple[int, str]] = {}
        """For each named axis, the name's number within its model, and the name."""
        if len(sizes) == 1 and isinstance(other := sizes[0], DynamicTensorShape):
            self._sizes, self.named_axes = None if other.isRankDynamic else tuple(other), dict(other.named_axes)
        else:
            self._sizes = _sizes(sizes, lowest=-1)

    @staticmethod
    def Ones(rank: int) -> DynamicTensorShape:
        return DynamicTensorShape([1] * rank)

    @staticmethod
    def DynamicOfRank(rank: int) -> DynamicTensorShape:
        return DynamicTensorShape([-1] * rank)

    @staticmethod
    def of_any_rank() -> DynamicTensorShape:
        shape = DynamicTensorShape()
        shape._sizes = None
        return shape

    @property
    def isRankDynamic(self) -> bool:
        return self._sizes is None

    @property
    def rank(self) -> int:
        return len(self.ToIntArray())

    def IsStatic(self) -> bool:
        return self._sizes is not None and -1 not in self._sizes

    def Get(self, axis: int) -> int:
        """The size of an axis, or -1 if it is open."""
        return _size_at(self.ToIntArray(), axis)

    def Set(self, axis: int, dim: int) -> None:
        """Changes the size of an axis, in place."""
        sizes = self.ToIntArray()
        if not -len(sizes) <= axis < len(sizes):
            raise InputError(f"{self} has no axis {axis}. To change the rank, make a new DynamicTensorShape.")
        sizes[axis] = dim
        self._sizes = _sizes((sizes,), lowest=-1)
        self.named_axes.pop(axis % len(sizes), None)

    def SetDynamic(self, axis: int) -> None:
        """Leaves the size of an axis open, in place."""
        self.Set(axis, -1)

    def ToIntArray(self) -> list[int]:
        if self._sizes is None:
            raise InputError("The model declares no rank for this input. Check isRankDynamic first.")
        return list(self._sizes)

    def ToTensorShape(self) -> TensorShape:
        if not self.IsStatic():
            raise InputError(
                f"{self} has open sizes. Write out a TensorShape, or pass inputShapes to ModelLoader.Load."
            )
        return TensorShape(self.ToIntArray())

    def admits_shape(self, shape: tuple[int, ...]) -> bool:
        if self._sizes is None:
            return True
        return len(shape) == len(self._sizes) and all(d in (-1, n) for d, n in zip(self._sizes, shape, strict=True))

    def onnx_sizes(self) -> list[int | str | None] | None:
        """The shape as ONNX writes it."""
        if self._sizes is None:
            return None
        names = {axis: name for axis, (_, name) in self.named_axes.items()}
        return [names.get(axis) if size < 0 else size for axis, size in enumerate(self._sizes)]

    def __iter__(self) -> Iterator[int]:
        return iter(self.ToIntArray())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DynamicTensorShape) and self._sizes == other._sizes

    def __str__(self) -> str:
        if self._sizes is None:
            return "?"
        labels = {axis: f"d{number}" for axis, (number, _) in self.named_axes.items()}
        return _text(labels.get(axis, "?") if size < 0 else size for axis, size in enumerate(self._sizes))

    def __repr__(self) -> str:
        return f"DynamicTensorShape{'(?)' if self._sizes is None else _text(self._sizes)}"
