"""What the functions are written with: nodes, casts, promotion, and sizes that may be open."""

from __future__ import annotations

import functools
import inspect
import operator
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from onnx import helper

from engine.base.errors import suggest
from sentis.enums import DataType
from sentis.errors import InputError
from sentis.functional.sources import Source, Step, constant_source, standard_results
from sentis.ir.dtypes import BOOL, FLOAT, INT32, INT64, Array, DType, Shape, is_float, to_words
from sentis.ir.primitives import normal_axis
from sentis.tensor import Tensor

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor

T = TypeVar("T")


class Family:
    """A group of functions. Those that take a tensor first are plain methods, so `x.Abs()` is `Functional.Abs(x)`."""

    value_source: Source
    """What computes it. Of the families, only FunctionalTensor has instances."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if name[0].isupper() and isinstance(member, staticmethod):
                setattr(cls, name, staticmethod(reporting(member.__func__)))
            elif name[0].isupper() and inspect.isfunction(member):
                setattr(cls, name, reporting(member))


Operand: TypeAlias = "Family | float | np.generic | Array | Tensor[Any]"
"""A functional tensor, or numbers that become a constant."""
Ints: TypeAlias = int | Iterable[int]
Size: TypeAlias = "int | FunctionalTensor"


class _Brief(reprlib.Repr):
    def repr_ndarray(self, array: Array, level: int) -> str:
        return f"{array.dtype}{array.shape}"

    def repr_instance(self, value: object, level: int) -> str:
        return textwrap.shorten(repr(value), 80, placeholder="...")


_brief = _Brief()


def reporting(function: Callable[..., T]) -> Callable[..., T]:
    """Makes a mistake name the call that the user wrote, however deep inside it was found."""

    @functools.wraps(function)
    def checked(*arguments: Any, **named: Any) -> T:
        try:
            return function(*arguments, **named)
        except (ValueError, IndexError, OverflowError, TypeError) as error:
            reason = getattr(error, "_reason", str(error).rstrip(". "))
            shown = [*map(_brief.repr, arguments), *(f"{name}={_brief.repr(value)}" for name, value in named.items())]
            mistake = InputError(f"{function.__name__}({', '.join(shown)}): {reason}.")
            vars(mistake)["_reason"] = reason
            raise mistake from error.__cause__

    return checked


def wrap(source: Source) -> FunctionalTensor:
    from sentis.functional.tensor import FunctionalTensor  # It inherits the functions, which need this module.

    return FunctionalTensor(source)


def source_of(operand: Operand) -> Source:
    if isinstance(operand, Family):
        return operand.value_source
    if isinstance(operand, Tensor):
        operand = operand.DownloadToArray()
    if not isinstance(operand, int | float | np.generic | np.ndarray):
        raise TypeError(f"{_brief.repr(operand)} is no tensor or number. Functional.Constant makes a tensor of a list")
    array = np.array(operand)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{_brief.repr(operand)} is not made of real numbers within 32 bits")
    words = to_words(array.astype(INT64) if array.dtype == np.uint32 else array)
    return replace(constant_source(words), is_mask=array.dtype == BOOL)


def tensor(operand: Operand) -> FunctionalTensor:
    """Always a new object, so that assigning to a slice of a result never changes an operand."""
    return wrap(source_of(operand))


def nodes(name: str, count: int, *inputs: Operand | None, **attributes: Any) -> list[FunctionalTensor]:
    sources = [None if operand is None else source_of(operand) for operand in inputs]
    while sources and sources[-1] is None:
        sources.pop()
    given = {key: value for key, value in attributes.items() if value is not None}
    return [wrap(source) for source in standard_results(Step(name, sources, given, count))]


def node(name: str, *inputs: Operand | None, **attributes: Any) -> FunctionalTensor:
    return nodes(name, 1, *inputs, **attributes)[0]


def cast(operand: Operand, dtype: DType) -> FunctionalTensor:
    if isinstance(operand, int) and dtype == FLOAT:  # It need not fit 32 bits on the way.
        operand = float(operand)
    source = source_of(operand)
    if source.dtype == dtype:
        return wrap(source)
    origin = source.step.inputs[0] if source.step.operator == "Cast" else None
    if origin and origin.dtype == dtype and source.dtype == INT32 and dtype in (BOOL, INT64):
        return wrap(origin)
    return node("Cast", wrap(source), to=helper.np_dtype_to_tensor_dtype(dtype))


def real(operand: Operand) -> FunctionalTensor:
    return cast(operand, FLOAT)


def whole(operand: Operand, dtype: DType = INT32) -> FunctionalTensor:
    if is_real(operand):
        raise ValueError("it needs an Int tensor where it got a Float one. Convert that with Int()")
    return cast(operand, dtype)


def is_real(operand: Operand) -> bool:
    return not isinstance(operand, int) and is_float(source_of(operand).dtype)


def promoted(*operands: Operand) -> list[FunctionalTensor]:
    dtype = FLOAT if any(map(is_real, operands)) else INT32
    return [cast(operand, dtype) for operand in operands]


def dtype_of(data_type: DataType | type) -> DType:
    types = {DataType.Float: FLOAT, DataType.Int: INT32, float: FLOAT, int: INT32}
    if not isinstance(data_type, DataType | type) or data_type not in types:
        raise ValueError(f"a functional tensor holds DataType.Float or DataType.Int, not {data_type!r}")
    return types[data_type]


def chosen(word: str, choices: dict[str, T]) -> T:
    if word not in choices:
        raise ValueError(f"there is no mode {word!r}. {suggest(str(word), choices)}")
    return choices[word]


def ints(given: Ints, count: int | None = None) -> list[int]:
    """With a `count`, one number stands for that many."""
    numbers = [operator.index(n) for n in (given if isinstance(given, Iterable) else [given] * (count or 1))]
    if count is not None and len(numbers) != count:
        raise ValueError(f"it needs one number or {count} where it got {numbers}")
    return numbers


def spread(given: Sequence[Any]) -> list[Any]:
    """C# passes an array as `params`."""
    return list(given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given)


def shape_of(operand: Operand, *ranks: int) -> Shape:
    shape = source_of(operand).shape
    if shape is None:
        raise ValueError("the rank of a tensor is not known here. Reshape it first")
    if ranks and len(shape) not in ranks:
        raise ValueError(f"it needs a tensor of rank {' or '.join(map(str, ranks))} where it got rank {len(shape)}")
    return shape


def rank_of(operand: Operand, *ranks: int) -> int:
    """Refuses a rank that is not among `ranks`, if any are given."""
    return len(shape_of(operand, *ranks))


def axis_of(operand: Operand, dim: int) -> int:
    shape, dim = source_of(operand).shape, operator.index(dim)
    return dim if shape is None else normal_axis(dim, len(shape))


def size_of(operand: Operand, dim: int) -> Size:
    """A number where it is known, and else a scalar tensor, which takes the same arithmetic."""
    shape = source_of(operand).shape
    if shape is not None and (size := shape[axis_of(operand, dim)]) >= 0:
        return size
    return cast(node("Gather", node("Shape", operand), long(dim)), INT32)


def sizes_of(operand: Operand) -> list[Size]:
    return [size_of(operand, dim) for dim in range(rank_of(operand))]


def long(number: Size) -> FunctionalTensor:
    """A 64-bit scalar, as ONNX wants for sizes and axes."""
    if isinstance(number, Family):
        return whole(number, INT64)
    return wrap(constant_source(np.array(operator.index(number), INT64)))


def longs(numbers: Iterable[Size]) -> FunctionalTensor:
    listed = list(numbers)
    if any(isinstance(number, Family) for number in listed):
        return node("Concat", *(node("Reshape", long(number), longs([1])) for number in listed), axis=0)
    return wrap(constant_source(np.array(ints(listed), INT64)))  # type: ignore[arg-type]


def with_shape(x: FunctionalTensor, shape: Sequence[Size] | None) -> FunctionalTensor:
    """Tells what inference cannot follow through open sizes."""
    if shape is None or x.value_source.is_static:
        return x
    return wrap(replace(x.value_source, shape=tuple(-1 if isinstance(size, Family) else size for size in shape)))


def reshaped(operand: Operand, sizes: Sequence[Size]) -> FunctionalTensor:
    return with_shape(node("Reshape", operand, longs(sizes), allowzero=1), sizes)


def broadcast(operand: Operand, sizes: Sequence[Size]) -> FunctionalTensor:
    """Unlike ONNX's Expand, it never gives more than `sizes`."""
    shape, wanted = shape_of(operand), tuple(-1 if isinstance(size, Family) else size for size in sizes)
    pairs = zip(reversed(shape), reversed(wanted), strict=False)
    if len(shape) > len(wanted) or any(old not in (-1, 1, new) and new != -1 for old, new in pairs):
        raise ValueError(f"the shape {shape} does not broadcast to {wanted}")
    if shape == wanted and -1 not in shape:
        return tensor(operand)
    return with_shape(node("Expand", operand, longs(sizes)), sizes)


def filled_like(operand: Operand, fill: Operand) -> FunctionalTensor:
    return with_shape(node("Expand", fill, node("Shape", operand)), source_of(operand).shape)


def count_to(size: Size) -> FunctionalTensor:
    return node("Range", 0, size, 1)
