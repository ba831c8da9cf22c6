"""Main memory that jobs read and write in place."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from engine.base.errors import DisposedError
from engine.base.idioms import Disposable
from sentis.errors import InputError
from sentis.ir.dtypes import FLOAT, INT32, Array, DType, word_type
from sentis.memory.data import HostMemory
from sentis.shapes import check_allocation
from sentis.tensor.conversion import converted


class NativeTensorArray(Disposable):
    """`length` items of 4 bytes in main memory. Nothing here waits for jobs, as jobs use it themselves.

    A `dtype` reinterprets the bits, and indices count in its size. Without one, items have the type of the tensor that
    the array serves, or else float32. `float` and `int` mean 32-bit, as in C#.
    """

    k_DataItemSize = 4
    _memory: HostMemory | None

    def __init__(self, length: int, clearOnInit: bool = False, allocator: object = None) -> None:
        """It always starts as zeros. `clearOnInit` and `allocator` are there for ported scripts."""
        if length < 0:
            raise InputError(f"A NativeTensorArray cannot hold {length} items.")
        check_allocation(length)
        self._hold(HostMemory(np.zeros(length, FLOAT)))

    @property
    def Length(self) -> int:
        """The number of 4-byte items."""
        return self._length

    @property
    def Disposed(self) -> bool:
        return self._memory is None

    @property
    def RawPtr(self) -> int:
        """The address of the first item, for ctypes and the like. It is valid until Dispose."""
        return int(self.live_memory().words.ctypes.data)

    def AddressAt(self, index: int, dtype: DTypeLike | None = None) -> int:
        """The address of one item."""
        return int(self._part(index, 1, dtype).ctypes.data)

    def Get(self, index: int, dtype: DTypeLike | None = None) -> Any:
        return self._part(index, 1, dtype).item()

    def Set(self, index: int, value: float, dtype: DTypeLike | None = None) -> None:
        item = self._part(index, 1, dtype)
        item[...] = converted(np.asarray(value), item.dtype)

    def ZeroMemory(self) -> None:
        self.GetNativeArrayHandle().fill(0)

    def GetNativeArrayHandle(self, dtype: DTypeLike | None = None) -> Array:
        """The memory itself as a flat NumPy array, not a copy."""
        wanted = self.item_word if dtype is None else np.dtype(dtype)
        return self.live_memory().words.view(word_type(wanted) if dtype is float or dtype is int else wanted)

    def AsReadOnlySpan(self, dstCount: int, srcOffset: int = 0, dtype: DTypeLike | None = None) -> Array:
        """A part of the memory itself, which cannot be written through the result."""
        span = self._part(srcOffset, dstCount, dtype)
        span.flags.writeable = False
        return span

    def AsReadOnlyNativeArray(self, dstCount: int, srcOffset: int = 0, dtype: DTypeLike | None = None) -> Array:
        """The same as AsReadOnlySpan."""
        return self.AsReadOnlySpan(dstCount, srcOffset, dtype)

    def ToArray(self, dstCount: int, srcOffset: int = 0, dtype: DTypeLike | None = None) -> Array:
        """A copy of a part."""
        return self._part(srcOffset, dstCount, dtype).copy()

    @staticmethod
    def Copy(
        src: NativeTensorArray | Array, srcIndex: int, dst: NativeTensorArray | Array, dstIndex: int, length: int
    ) -> None:
        """Copies the bits of `length` items. Either side may be a NumPy array of 32-bit numbers."""
        for side in (src, dst):
            if isinstance(side, np.ndarray) and side.itemsize != 4:
                raise InputError(f"Copy moves 32-bit items, not {side.dtype}. Convert the array, or use BlockCopy.")
        _range(_bytes(dst).view(INT32), dstIndex, length)[...] = _range(_bytes(src).view(INT32), srcIndex, length)

    @staticmethod
    def BlockCopy(
        src: NativeTensorArray | Array | bytes,
        srcByteIndex: int,
        dst: NativeTensorArray | Array | bytearray,
        dstByteIndex: int,
        lengthInBytes: int,
    ) -> None:
        """Copies bytes. Either side may be a NumPy array or a bytearray."""
        _range(_bytes(dst), dstByteIndex, lengthInBytes)[...] = _range(_bytes(src), srcByteIndex, lengthInBytes)

    def Dispose(self) -> None:
        self._memory = None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.GetNativeArrayHandle(), dtype, copy=copy)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'disposed' if self.Disposed else self.Length})"

    @classmethod
    def from_memory(cls, memory: HostMemory) -> Self:
        array = super().__new__(cls)
        array._hold(memory)
        return array

    def _hold(self, memory: HostMemory) -> None:
        self._memory = memory
        self._length = memory.words.size
        self.item_word: DType = memory.words.dtype

    def live_memory(self) -> HostMemory:
        if self._memory is None:
            raise DisposedError(
                "This NativeTensorArray was used after it, or the storage that it serves, was disposed."
            )
        return self._memory

    def _part(self, start: int, count: int, dtype: DTypeLike | None) -> Array:
        return _range(self.GetNativeArrayHandle(dtype), start, count)


class NativeTensorArrayFromManagedArray(NativeTensorArray):
    """A view of the caller's NumPy array or bytearray, with no copy. Dispose leaves that as it is.

    It takes `(srcData, srcOffset, numDestElement)` or `(srcData, srcElementOffset, srcElementSize, numDestElement)`.
    Offsets count the source's elements, and `numDestElement` counts 4-byte items. `(srcData)` alone views all of it.
    """

    def __init__(
        self,
        srcData: Array | bytes | bytearray,
        srcElementOffset: int = 0,
        srcElementSize: int | None = None,
        numDestElement: int | None = None,
        *,
        srcOffset: int | None = None,
    ) -> None:
        if numDestElement is None:
            srcElementSize, numDestElement = None, srcElementSize
        raw = _bytes(srcData)
        dtype = srcData.dtype if isinstance(srcData, np.ndarray) else raw.dtype
        if dtype.itemsize == 8 and srcElementSize != 8:
            raise InputError(f"The bits of {dtype} are not 32-bit numbers. Give an array of float32 or int32.")
        start = (srcElementOffset if srcOffset is None else srcOffset) * (srcElementSize or dtype.itemsize)
        count = (raw.size - start) // 4 if numDestElement is None else numDestElement
        words = _range(raw, start, 4 * count, "bytes")
        self._hold(HostMemory(words.view(word_type(dtype) if dtype.itemsize == 4 else FLOAT)))


def _bytes(source: object) -> Array:
    """A flat view, never a copy."""
    if isinstance(source, NativeTensorArray):
        return source.GetNativeArrayHandle(np.uint8)
    if isinstance(source, bytes | bytearray | memoryview):
        return np.frombuffer(source, np.uint8)
    if not isinstance(source, np.ndarray) or source.dtype.kind not in "fiub":
        raise InputError(f"Expected a NumPy array of numbers or a bytearray, not {type(source).__name__}.")
    if not source.flags.c_contiguous:
        raise InputError("This array is not row-major in memory. Use numpy.ascontiguousarray.")
    return source.reshape(-1).view(np.uint8)


def _range(items: Array, start: int, count: int, unit: str = "items") -> Array:
    if not 0 <= start <= start + count <= items.size:
        raise IndexError(f"{count} {unit} from index {start} do not lie within an array of {items.size}.")
    return items[start : start + count]
