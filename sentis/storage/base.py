"""What the three kinds of storage have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.errors import DisposedError
from engine.graphics.device import device
from engine.idioms import Disposable
from sentis.enums import BackendType
from sentis.errors import InputError
from sentis.ir.dtypes import FLOAT, Array, DType, Shape, word_type
from sentis.storage.layout import Layout
from sentis.storage.memory import Data

if TYPE_CHECKING:
    from sentis.tensor import Tensor


class TensorData(Disposable):
    """Storage for 32-bit elements. Short and byte tensors take a whole element for each number."""

    backendType: ClassVar[BackendType]

    def __init__(self, data: Data, clear: bool, *, is_typed: bool = True) -> None:
        self._held: Data | None = data
        self._word = word_type(data.dtype) if is_typed else None
        """The element type of the tensor that it serves. Bare storage has none."""
        if clear:
            data.write(np.zeros(data.shape, word_type(data.dtype)))

    @classmethod
    def _over(cls, data: Data, clear: bool = False) -> Self:
        storage = cls.__new__(cls)
        TensorData.__init__(storage, data, clear)
        return storage

    @classmethod
    def _pin(cls, tensor: Tensor[Any], layout: Layout, clear: bool) -> Self:
        if not hasattr(tensor, "_live_cell"):
            raise InputError(f"Pin takes a Tensor, not {type(tensor).__name__}.")
        cell = tensor._live_cell()
        old = cell.storage
        if isinstance(old, cls) and old._data.layout == layout:
            return old
        if old is None:
            new = cls._over(Data.empty(cell.known_shape(), cell.word, layout), clear)
        else:
            new = cls._over(cell.data().moved(layout))
            old.Dispose()
        cell.storage = new
        return new

    @property
    def maxCapacity(self) -> int:
        """How many elements it holds."""
        return int(np.prod(self._data.shape))

    def Upload(self, data: ArrayLike, srcCount: int | None = None) -> None:
        """Copies the first `srcCount` numbers of `data`, or all of them, to the start of the storage.

        They are converted to the type of the tensor that the storage serves, if there is one.
        """
        given = np.asarray(data).ravel()
        words = converted(given, self._word or word_type(given.dtype))
        count = self._checked_count(words.size if srcCount is None else srcCount)
        if count > words.size:
            raise InputError(f"Upload was asked for {count} elements of an array that has {words.size}.")
        self._write(words[:count])

    def Download(self, dstCount: int, dtype: DTypeLike = np.float32) -> Array:
        """Waits for the numbers, and returns a flat copy of the first `dstCount`, with their bits read as `dtype`."""
        dtype = word_type(np.dtype(dtype)) if dtype in (float, int) else dtype
        if np.dtype(dtype).itemsize != 4:
            raise InputError(f"Storage holds 32-bit elements: download float32 or int32, not {np.dtype(dtype)}.")
        return self._data.words().ravel()[: self._checked_count(dstCount)].view(dtype).copy()

    def CompleteAllPendingOperations(self) -> None:
        if self._data.layout.medium != "host":
            device().finish()

    def Dispose(self) -> None:
        self._held = None

    @property
    def _data(self) -> Data:
        if self._held is None:
            raise DisposedError(f"This {type(self).__name__} was used after it was disposed, or replaced by a Pin.")
        return self._held

    def _as(self, shape: Shape, word: DType) -> Data:
        """The storage as the tensor that owns it sees it."""
        return Data(shape, word, self._data.layout, self._data.memory)

    def _write(self, words: Array) -> None:
        self._as(words.shape, words.dtype).write(words)

    def _checked_count(self, count: int) -> int:
        if not 0 <= count <= self.maxCapacity:
            raise InputError(f"{count} elements do not fit storage of {self.maxCapacity}.")
        return count

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'disposed' if self._held is None else self.maxCapacity})"


def converted(numbers: Array, dtype: DType) -> Array:
    """A row-major copy. Floats may round, but any other change to a number is an error."""
    if numbers.dtype.kind not in "fiub":
        raise InputError(f"A tensor holds real numbers or booleans, not {numbers.dtype}.")
    with np.errstate(all="ignore"):
        result = numbers.astype(dtype, order="C")
    if not np.can_cast(numbers.dtype, dtype):
        lost = np.isinf(result) & np.isfinite(numbers) if dtype == FLOAT else result != numbers
        if lost.any():
            raise InputError(f"{numbers[lost].flat[0]} does not fit a tensor of {dtype}.")
    return result


def flat_data(count: int, layout: Layout) -> Data:
    if count < 0:
        raise InputError(f"Storage cannot hold {count} elements.")
    return Data.empty((count,), FLOAT, layout)
