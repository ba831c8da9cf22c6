"""FunctionalTensor, with its operators and the functions that it has as methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NoReturn

from sentis.enums import DataType
from sentis.errors import InputError
from sentis.functional import slicing
from sentis.functional.activations import Activations
from sentis.functional.arithmetic import Arithmetic
from sentis.functional.convolution import Convolutions
from sentis.functional.creation import Likes
from sentis.functional.emit import Operand, is_real, shape_of
from sentis.functional.layout import Layout
from sentis.functional.logic import Logic
from sentis.functional.media import Media
from sentis.functional.reductions import Reductions
from sentis.functional.sources import Source
from sentis.shapes import DynamicTensorShape

Binary = Callable[[Operand, Operand], "FunctionalTensor"]


class FunctionalExtensions(Arithmetic, Logic, Reductions, Layout, Activations, Convolutions, Media, Likes):
    """The functions that take a tensor first. Each is in Functional, and is a method of FunctionalTensor."""


def _both_ways(function: Binary) -> tuple[Binary, Binary]:
    return function, lambda self, other: function(other, self)


class FunctionalTensor(FunctionalExtensions):
    """A tensor of a model that is being built. It has a type and a shape, but no numbers until a worker runs.

    It takes Python's arithmetic, ordering and bit operators, and NumPy's basic indexing, to read and to assign.
    """

    __array_ufunc__ = None  # NumPy's scalars and arrays then leave the operator to us.

    def __init__(self, source: Source) -> None:
        """Internal: tensors come from FunctionalGraph.AddInput and the functions of Functional."""
        if not isinstance(source, Source):
            raise InputError("A FunctionalTensor comes from FunctionalGraph.AddInput or Functional.Constant.")
        self.value_source = source

    @property
    def dataType(self) -> DataType:
        return DataType.Float if is_real(self) else DataType.Int

    @property
    def shape(self) -> DynamicTensorShape:
        """What is known of the shape while building. An open size is -1."""
        sizes = self.value_source.shape
        return DynamicTensorShape.of_any_rank() if sizes is None else DynamicTensorShape(sizes)

    def ToString(self) -> str:
        """The type and the shape, such as `Float(1, 3, ?, ?)`."""
        sizes = self.value_source.shape
        shown = "..." if sizes is None else ", ".join("?" if size < 0 else str(size) for size in sizes)
        return f"{self.dataType}({shown})"

    __repr__ = ToString

    __add__, __radd__ = _both_ways(Arithmetic.Add)
    __sub__, __rsub__ = _both_ways(Arithmetic.Sub)
    __mul__, __rmul__ = _both_ways(Arithmetic.Mul)
    __truediv__, __rtruediv__ = _both_ways(Arithmetic.Div)
    __floordiv__, __rfloordiv__ = _both_ways(Arithmetic.FloorDivide)
    __mod__, __rmod__ = _both_ways(Arithmetic.Remainder)
    __pow__, __rpow__ = _both_ways(Arithmetic.Pow)
    __matmul__, __rmatmul__ = _both_ways(Reductions.MatMul)
    __and__, __rand__ = _both_ways(Logic.BitwiseAnd)
    __or__, __ror__ = _both_ways(Logic.BitwiseOr)
    __xor__, __rxor__ = _both_ways(Logic.BitwiseXor)
    __lt__, __gt__ = _both_ways(Logic.Less)
    __le__, __ge__ = _both_ways(Logic.LessEqual)
    __pos__, __neg__, __abs__ = Arithmetic.Positive, Arithmetic.Neg, Arithmetic.Abs

    def __invert__(self) -> FunctionalTensor:
        return self.LogicalNot() if self.value_source.is_mask else self.BitwiseNot()

    def __getitem__(self, key: slicing.Key) -> FunctionalTensor:
        try:
            return slicing.read(self, key)
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"{self} cannot be indexed by {key}: {str(error).rstrip('.')}.") from None

    def __setitem__(self, key: slicing.Key, value: Operand) -> None:
        try:
            self.value_source = slicing.written(self, key, value).value_source
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"{self} cannot be assigned to at {key}: {str(error).rstrip('.')}.") from None

    def __iter__(self) -> Iterator[FunctionalTensor]:
        if not self.value_source.shape or shape_of(self)[0] < 0:
            raise InputError(f"{self} has no first axis of known size to go through. Index it.")
        return (self[row] for row in range(shape_of(self)[0]))

    def __bool__(self) -> NoReturn:
        raise InputError(
            f"{self} has no numbers until a worker runs, so it is neither true nor false. "
            "Use Functional.Where in place of `if`, and &, | and ~ in place of `and`, `or` and `not`."
        )

    def __eq__(self, other: object) -> NoReturn:
        raise InputError(
            "Functional tensors have no == or !=. Use Functional.Equals or NotEqual, or `is` for identity."
        )

    __hash__ = object.__hash__
