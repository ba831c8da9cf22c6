"""Value: a node of the traced graph, which reads like a NumPy array."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import EllipsisType
from typing import TypeAlias, cast
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sentis.ir import primitives as p
from sentis.ir import shape_arithmetic
from sentis.ir.dtypes import BOOL, DOUBLE, FLOAT, INT64, Array, DType, Shape, held_as, is_float
from sentis.ir.evaluate import evaluate, is_defined
from sentis.ir.limits import check_size
from sentis.ir.sliding import neutral_element
from sentis.ir.symbols import Tape, always_at_most, always_equal, is_symbolic, tape_of

Operand: TypeAlias = "Value | float"
Axes: TypeAlias = int | Sequence[int] | None
Key: TypeAlias = int | slice | EllipsisType | None

SMALL = 1024
"""Known values up to this size are computed at once and told apart by content. Larger ones wait until asked for."""

ORIGIN: ContextVar[str] = ContextVar("origin", default="")
"""The node that is being traced. Values remember it, so that a later message can name it."""

# Equal expressions are one object. So work is never repeated, and every plan of a model meets the same weights.
_interned: WeakValueDictionary[Hashable, Value] = WeakValueDictionary()


class NeedsNumbers(Exception):
    """An operator asked for numbers that only a run can give. The tracer gets them and calls the operator again."""

    def __init__(self, value: Value) -> None:
        self.value = value


class Value:
    __slots__ = ("__weakref__", "_array", "dtype", "known", "operands", "origin", "primitive", "shape", "size")
    __array_ufunc__ = None

    def __init__(
        self,
        primitive: p.Primitive,
        shape: Shape,
        dtype: DType,
        operands: tuple[Value, ...] = (),
        array: Array | None = None,
    ) -> None:
        self.primitive, self.shape, self.dtype, self.operands, self._array = primitive, shape, dtype, operands, array
        self.size: int = math.prod(shape)
        self.origin = ORIGIN.get()
        self.known: bool = all(operand.known for operand in operands) if operands else type(primitive) is p.Constant
        self.known = self.known and not p.tape_in(primitive)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def halves(self) -> Array | None:
        """The float16 array in which a large constant was given, and stays."""
        return self._array if self._array is not None and self._array.dtype == np.float16 else None

    def numpy(self) -> Array:
        """The numbers themselves. Asking for ones that are not known makes them part of the plan's key."""
        if self._array is not None:
            return self._array.astype(held_as(self.dtype), copy=False)
        sources = self._sources()
        readers, arrays = Counter(operand for value in sources for operand in value.operands), dict[Value, Array]()
        with np.errstate(all="ignore"):
            for value in sources:
                if value.operands or isinstance(value.primitive, p.Table):
                    numbers = evaluate(value.primitive, *(arrays[operand] for operand in value.operands))
                    arrays[value] = numbers.astype(held_as(value.dtype), copy=False)
                else:
                    arrays[value] = value.numpy()
                for operand in value.operands:
                    readers[operand] -= 1
                    if not readers[operand]:
                        del arrays[operand]
        return arrays[self]

    def is_at_hand(self) -> bool:
        """A network's layers are the backend's work, even when their input happens to be in the plan's key."""
        if self.operands:
            return self.known or not isinstance(self.primitive, p.Conv | p.MatMul)
        return self._array is not None or isinstance(self.primitive, p.Table)

    def listed_sizes(self) -> Shape:
        """Its numbers, if it is a constant but for symbols among them."""
        table = self.primitive
        return cast(Shape, table.arguments) if isinstance(table, p.Table) and table.function is _listed else ()

    def ints(self) -> list[int]:
        """Those that follow from symbols are symbols."""
        if sizes := self.listed_sizes():
            return list(sizes)
        if not self.known and (tape := self._tape()):
            return [tape.computed(self._int_at, place) for place in range(self.size)]
        return [int(number) for number in self.numpy().ravel()]

    def item(self) -> float:
        if not (self.known or self.is_float) and self.size == 1:
            return self.ints()[0]
        number: float = self.numpy().item()
        return number

    def _sources(self) -> list[Value]:
        sources = walk([self])
        if not all(value.is_at_hand() for value in sources):
            raise NeedsNumbers(self)
        return sources

    def _tape(self) -> Tape | None:
        return next(filter(None, (p.tape_in(x.primitive) for x in self._sources())), None)

    def _int_at(self, place: int) -> int:
        return int(self.numpy().flat[place])

    def reshape(self, *shape: int) -> Value:
        """One size may be -1."""
        if -1 in shape and (others := -math.prod(shape)) > 0:
            shape = tuple(self.size // others if size == -1 else size for size in shape)
        if math.prod(shape) != self.size or any(size < 0 for size in shape):
            raise ValueError(f"{self.shape} cannot be reshaped to {shape}")
        source = self.operands[0] if isinstance(self.primitive, p.Reshape) else self
        return source if shape == source.shape else apply(p.Reshape(shape), source)

    def transpose(self, *axes: int) -> Value:
        axes = tuple(p.normal_axis(axis, self.rank) for axis in axes)
        if sorted(axes) != list(range(self.rank)):
            raise ValueError(f"{axes} is not an order of {self.rank} axes")
        if isinstance(self.primitive, p.Permute):
            return self.operands[0].transpose(*(self.primitive.axes[axis] for axis in axes))
        return self if list(axes) == sorted(axes) else apply(p.Permute(axes), self)

    def moveaxis(self, source: int, destination: int) -> Value:
        axes = list(range(self.rank))
        axes.insert(p.normal_axis(destination, self.rank), axes.pop(p.normal_axis(source, self.rank)))
        return self.transpose(*axes)

    def unsqueeze(self, axis: int) -> Value:
        axis = p.normal_axis(axis, self.rank + 1)
        return self.reshape(*self.shape[:axis], 1, *self.shape[axis:])

    def with_rank(self, rank: int) -> Value:
        """Adds leading axes of size 1."""
        return self.reshape(*[1] * (rank - self.rank), *self.shape)

    def broadcast_to(self, shape: Sequence[int]) -> Value:
        shape, source = tuple(shape), self.with_rank(len(shape))
        if source.rank != len(shape) or any(old not in (1, new) for old, new in zip(source.shape, shape, strict=True)):
            raise ValueError(f"{self.shape} cannot be broadcast to {shape}")
        return source if source.shape == shape else apply(p.Broadcast(shape), source)

    def __getitem__(self, key: Key | tuple[Key, ...]) -> Value:
        keys = list(key) if isinstance(key, tuple) else [key]
        rest = keys.index(...) if ... in keys else len(keys)
        keys[rest : rest + 1] = [slice(None)] * (self.rank - sum(key not in (None, ...) for key in keys))
        picks: list[tuple[int, int, int]] = []
        shape: list[int] = []
        for part in keys:
            if part is None or part is ...:
                shape.append(1)
                continue
            picks.append(_picked(self.shape[len(picks)], part))
            shape += [picks[-1][0]] if isinstance(part, slice) else []
        counts, starts, steps = zip(*picks, strict=True) if picks else ((), (), ())
        if all(map(always_equal, counts, self.shape)) and all(step == 1 for step in steps):
            return self.reshape(*shape)
        return apply(p.Slice(counts, starts, steps), self).reshape(*shape)

    def along(self, axis: int, key: int | slice) -> Value:
        """Indexes one axis."""
        return self[(*[slice(None)] * p.normal_axis(axis, self.rank), key)]

    def astype(self, dtype: DTypeLike) -> Value:
        """Floats are cut towards zero and integers wrap. A float is rounded to no fewer digits than float32 has."""
        dtype = np.dtype(dtype)
        return self if dtype == self.dtype else apply(p.Map("cast", dtype), self, dtype=dtype)

    def bitcast(self, dtype: DTypeLike) -> Value:
        """Between float32, int32 and uint32."""
        return apply(p.Map("bitcast", np.dtype(dtype)), self, dtype=np.dtype(dtype))

    def reduce(self, reduction: p.Reduction, axes: Axes = None, keepdims: bool = False) -> Value:
        listed = range(self.rank) if axes is None else [axes] if isinstance(axes, int) else axes
        chosen = {p.normal_axis(axis, self.rank) for axis in listed}
        box = tuple(size if axis in chosen else 1 for axis, size in enumerate(self.shape))
        shape = tuple(1 if axis in chosen else size for axis, size in enumerate(self.shape))
        result = self if shape == self.shape else apply(p.Reduce(shape, reduction, box), self)
        return result if keepdims else result.reshape(*(n for axis, n in enumerate(shape) if axis not in chosen))

    def sum(self, axes: Axes = None, keepdims: bool = False) -> Value:
        return self.reduce("add", axes, keepdims)

    def max(self, axes: Axes = None, keepdims: bool = False) -> Value:
        return self.reduce("max", axes, keepdims)

    def min(self, axes: Axes = None, keepdims: bool = False) -> Value:
        return self.reduce("min", axes, keepdims)

    def mean(self, axes: Axes = None, keepdims: bool = False) -> Value:
        total = self.sum(axes, keepdims)
        return total / (self.size // total.size if total.size else 1)

    def __matmul__(self, other: Value) -> Value:
        if not (self.rank and other.rank):
            raise ValueError("a matrix product takes no scalars")
        if other.rank == 1:
            return (self @ other[:, None])[..., 0]
        if self.rank == 1:
            return (self[None] @ other)[..., 0, :]
        left, right = _same_type(self, other)
        rank = max(self.rank, other.rank)
        return apply(p.MatMul(), left.with_rank(rank), right.with_rank(rank))

    def __repr__(self) -> str:
        return f"Value({self.dtype.name}{list(self.shape)}, {self.primitive})"

    def __bool__(self) -> bool:
        raise TypeError("a Value has no truth value; compare it with None, or ask for its item()")

    @staticmethod
    def _unary(function: str) -> Callable[[Value], Value]:
        return lambda self: elementwise(function, self)

    @staticmethod
    def _binary(function: str) -> Callable[[Value, Operand], Value]:
        return lambda self, other: elementwise(function, self, other)

    @staticmethod
    def _mirrored(function: str) -> Callable[[Value, Operand], Value]:
        return lambda self, other: elementwise(function, other, self)

    __neg__, __abs__, __invert__ = _unary("neg"), _unary("abs"), _unary("not")
    floor, ceil, round, sqrt = _unary("floor"), _unary("ceil"), _unary("round"), _unary("sqrt")
    exp, log, tanh, sigmoid = _unary("exp"), _unary("log"), _unary("tanh"), _unary("sigmoid")
    __add__, __radd__, __sub__, __rsub__ = _binary("add"), _binary("add"), _binary("sub"), _mirrored("sub")
    __mul__, __rmul__, __pow__ = _binary("mul"), _binary("mul"), _binary("pow")
    __truediv__, __rtruediv__ = _binary("div"), _mirrored("div")  # Integers divide towards zero, as in ONNX.
    __and__, __or__, __xor__ = _binary("and"), _binary("or"), _binary("xor")
    __lshift__, __rshift__ = _binary("shift_left"), _binary("shift_right")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _mirrored("less"), _mirrored("less_equal")
    equals = _binary("equal")


@contextmanager
def originating_in(node: str) -> Iterator[None]:
    token = ORIGIN.set(node)
    try:
        yield
    finally:
        ORIGIN.reset(token)


def constant(numbers: ArrayLike, dtype: DTypeLike | None = None) -> Value:
    """Floats are doubles only where `dtype` says so."""
    given = np.asarray(numbers)
    if given.dtype == object and tape_of(*given.flat):
        return apply(p.Table(given.shape, _listed, tuple(given.flat)), dtype=np.dtype(dtype or INT64))
    dtype = _model_type(given.dtype) if dtype is None else np.dtype(dtype)
    if given.size > SMALL and given.dtype == dtype == np.float16:
        return Value(p.Constant(), given.shape, dtype, array=given)
    with np.errstate(over="ignore"):
        array = given.astype(held_as(dtype), copy=False)
    if array.size > SMALL:
        return Value(p.Constant(), array.shape, dtype, array=array)
    key = (dtype, array.shape, array.tobytes())
    if (value := _interned.get(key)) is None:
        _interned[key] = value = Value(p.Constant(), array.shape, dtype, array=array.copy())
    return value


def placeholder(shape: Shape, dtype: DType, numbers: Array | None = None) -> Value:
    """An input. Its `numbers`, if they are in the plan's key, answer `numpy()` but fold nothing."""
    return Value(p.Input(), shape, dtype, array=numbers) if math.prod(shape) else _empty(shape, dtype)


def apply(primitive: p.Primitive, *operands: Value, dtype: DType | None = None) -> Value:
    key = (primitive, *map(id, operands)) if operands else (primitive, dtype)
    if (value := _interned.get(key)) is not None:
        return value
    shape = primitive.result_shape(*(operand.shape for operand in operands))
    check_size(*shape)
    value = Value(primitive, shape, operands[0].dtype if dtype is None else dtype, operands)
    if value.size == 0:
        return _empty(shape, value.dtype)
    if isinstance(primitive, p.Reduce | p.Pool | p.MatMul | p.Conv) and operands[0].size == 0:
        # Each element combines no numbers at all, and a kernel always reads at least one.
        reduction = primitive.reduction if isinstance(primitive, p.Reduce | p.Pool) else "add"
        return constant(neutral_element(reduction, held_as(value.dtype)), value.dtype).broadcast_to(shape)
    if value.known and all(always_at_most(part.size, SMALL) for part in (value, *operands)):
        return constant(value.numpy(), value.dtype)
    if (sizes := _folded_sizes(value)) is not None:
        return constant(sizes, value.dtype)
    _interned[key] = value
    return value


def _folded_sizes(value: Value) -> Array | None:
    lists = [x for x in value.operands if x.listed_sizes()]
    if not lists or not all((x.known or x in lists) and not x.is_float for x in value.operands):
        return None
    if any(is_symbolic(x.size) or x.size > shape_arithmetic.MOST_SIZES for x in (value, *value.operands)):
        return None
    operands = [np.array(x.ints(), object).reshape(x.shape) for x in value.operands]
    return shape_arithmetic.folded(value.primitive, value.dtype, operands)


def _empty(shape: Shape, dtype: DType) -> Value:
    return Value(p.Table(shape, list, ((),)), shape, dtype) if tape_of(*shape) else constant(np.empty(shape), dtype)


def _listed(*sizes: int) -> Shape:
    return sizes


def _picked(size: int, key: int | slice) -> tuple[int, int, int]:
    """The count, the start and the step, as Python's own sequences would take them."""
    if not isinstance(key, slice):
        if not -size <= key < size:
            raise IndexError(f"index {key} is outside an axis of size {size}")
        return 1, key + size if key < 0 else key, 1
    step = 1 if key.step is None else int(key.step)
    if step == 0:
        raise ValueError("a slice's step cannot be zero")
    first, last = (0, size) if step > 0 else (size - 1, -1)
    low, high = (first, last) if step > 0 else (last, first)
    start, stop = (
        default if end is None else min(max(end + size if end < 0 else end, low), high)
        for end, default in ((key.start, first), (key.stop, last))
    )
    count = max(-((start - stop) // step), 0)
    return count, start, step if step == 1 or count > 1 else 1


def elementwise(function: str, *operands: Operand) -> Value:
    """Applies one of `evaluate.FUNCTIONS`. Plain numbers take the type of the values beside them."""
    if function == "where":
        condition, *choices = operands
        values = [_same_type(condition)[0].astype(BOOL), *_same_type(*choices)]
    else:
        values = _same_type(*operands)
    if function in ("floor", "ceil", "round") and not values[0].is_float:
        return values[0]
    if not is_defined(function, values[-1].dtype):
        raise ValueError(f"{function!r} is not defined for {values[-1].dtype.name}; Cast its input first")
    dtype = BOOL if function in ("equal", "less", "less_equal", "isnan") else values[-1].dtype
    return apply(p.Map(function, dtype), *values, dtype=dtype)


def walk(roots: Iterable[Value], is_leaf: Callable[[Value], bool] = lambda value: False) -> list[Value]:
    """Everything that `roots` depend on, operands before their users."""
    order: dict[Value, None] = {}
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        value, expanded = stack.pop()
        if expanded or value in order or is_leaf(value):
            order.setdefault(value)
        else:
            stack += [(value, True), *((operand, False) for operand in reversed(value.operands))]
    return list(order)


def _model_type(dtype: DTypeLike) -> DType:
    return FLOAT if np.dtype(dtype) == np.float64 else np.dtype(dtype)


def _same_type(*operands: Operand) -> list[Value]:
    if any(operand is None or isinstance(operand, list) for operand in operands):
        raise ValueError("an input that must be a tensor is omitted, or is a sequence")
    types = [operand.dtype for operand in operands if isinstance(operand, Value)]
    numeric = [dtype for dtype in types if dtype != BOOL]
    numeric = numeric or [
        FLOAT if isinstance(number, float | np.floating) else INT64
        for number in operands
        if not isinstance(number, Value | bool)
    ]
    dtype = DOUBLE if DOUBLE in numeric else numeric[0] if numeric else BOOL
    if any(is_float(other) != is_float(dtype) for other in numeric):
        raise ValueError(f"{' and '.join(dtype.name for dtype in numeric)} cannot be combined without a Cast")
    if not is_float(dtype) and len(set(numeric)) > 1:
        dtype = INT64
    return [operand.astype(dtype) if isinstance(operand, Value) else constant(operand, dtype) for operand in operands]
