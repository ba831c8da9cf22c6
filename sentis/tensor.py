"""Tensor and its four element types."""

from __future__ import annotations

import sys
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.errors import DisposedError
from engine.idioms import Disposable
from sentis.callers import user_line, warn
from sentis.enums import BackendType, DataType
from sentis.errors import InputError, TensorStateError
from sentis.ir.dtypes import Array, DType, word_type
from sentis.shapes import TensorShape
from sentis.storage.base import TensorData, converted
from sentis.storage.cell import Cell
from sentis.storage.linear import CPUTensorData
from sentis.storage.memory import Data

Element = TypeVar("Element")


class Tensor(Disposable, Generic[Element]):
    """A row-major array of numbers, on the CPU or the GPU. Whoever makes one disposes it.

    `Tensor(array)` copies an array. `Tensor[float](shape)` is all zeros, `Tensor[float](shape, numbers)` copies the
    numbers, and `Tensor[float](shape, None)` has no storage yet.
    """

    dataType: ClassVar[DataType]
    _dtype: ClassVar[DType]
    _cell: Cell | None = None
    _made_at: tuple[str, int] | None = None
    _gone_because = "it was disposed"

    def __class_getitem__(cls, element: Any) -> Any:
        if element is Any or isinstance(element, TypeVar) or not _TYPES:
            return cls
        if np.dtype(element).kind not in "fiub":
            raise InputError(f"A tensor holds real numbers or booleans, not {element!r}.")
        return _type_for(np.dtype(element))

    def __new__(cls, shape: Any, data: Any = True, *args: Any, **options: Any) -> Self:
        if cls is not Tensor:
            return super().__new__(cls)
        if isinstance(shape, TensorShape) and (data is None or isinstance(data, bool | TensorData)):
            raise InputError(f"Say what the tensor holds, as in Tensor[float](TensorShape{shape}).")
        return super().__new__(_type_for(np.asarray(shape if data is True else data).dtype))  # type: ignore[return-value]

    def __init__(
        self,
        shape: TensorShape | ArrayLike,
        data: ArrayLike | TensorData | None = True,
        dataStartIndex: int | None = None,
        *,
        clearOnInit: bool = True,
    ) -> None:
        if data is True and not isinstance(shape, TensorShape):
            if isinstance(shape, tuple):
                raise InputError(f"{shape} could be a shape or numbers. Write TensorShape{shape}, or give a list.")
            data = np.asarray(shape)
            shape = data.shape
        sizes = tuple(TensorShape(shape))  # type: ignore[arg-type]
        cell = Cell(word_type(self._dtype), sizes)
        if isinstance(data, TensorData):
            data._checked_count(TensorShape(sizes).length)
            cell.storage, data._word = data, data._word or cell.word
        elif isinstance(data, bool):  # Unity's clearOnInit. Fresh zeros cost nothing, so they are given either way.
            cell.hold(Data.on_host(np.zeros(sizes, cell.word), cell.word))
        elif data is not None:
            cell.hold(Data.on_host(self._words(data, TensorShape(sizes), dataStartIndex), cell.word))
        self._cell, self._made_at = cell, user_line()

    @classmethod
    def AllocZeros(cls, shape: TensorShape) -> Self:
        return cls(TensorShape(shape))

    @classmethod
    def AllocNoData(cls, shape: TensorShape) -> Self:
        return cls(TensorShape(shape), None)

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._live_cell().known_shape())

    @property
    def count(self) -> int:
        """The number of elements."""
        return self.shape.length

    @property
    def dataOnBackend(self) -> TensorData | None:
        return self._live_cell().storage

    @property
    def backendType(self) -> BackendType:
        return self._storage().backendType

    def DownloadToArray(self) -> Array:
        """Waits for the numbers and returns a copy in the tensor's shape. The tensor stays where it is."""
        data = self._live_cell().data()
        return data.memory.read(data.layout, data.shape, data.dtype).astype(self._dtype, copy=False)

    def ToReadOnlyArray(self) -> Array:
        """The Sentis 1.x name of DownloadToArray."""
        return self.DownloadToArray()

    def ReadbackAndClone(self) -> Self:
        """Waits for the numbers and returns them as a new CPU tensor, which the caller disposes."""
        return type(self)(self.DownloadToArray())

    def Upload(self, data: ArrayLike) -> None:
        """Replaces every number, on whichever backend the tensor is."""
        words = self._words(data, self.shape)
        if self.dataOnBackend is None:
            CPUTensorData.Pin(self)
        self._live_cell().data().write(words)

    def CompleteAllPendingOperations(self) -> None:
        self._storage().CompleteAllPendingOperations()

    def CompleteOperationsAndDownload(self) -> None:
        """Moves the tensor to the CPU, so that it can be indexed."""
        self._storage()
        CPUTensorData.Pin(self)

    def Reshape(self, shape: TensorShape) -> None:
        """Changes the shape in place, to one with the same number of elements."""
        shape, cell = TensorShape(shape), self._live_cell()
        if shape.length != self.count:
            raise InputError(f"{self} has {self.count} elements, so it cannot be reshaped to {shape}.")
        if cell.storage and cell.storage.backendType is BackendType.GPUPixel:
            raise TensorStateError("A GPUPixel tensor is packed for its shape. Pin it elsewhere before Reshape.")
        cell.shape = tuple(shape)

    def Dispose(self) -> None:
        if self._cell:
            self._cell.disposed = True
            self._cell = None

    def __getitem__(self, index: int | tuple[int, ...]) -> Any:
        """A single integer is a flat index, whatever the rank."""
        return self._indexable(index)[index].item()

    def __setitem__(self, index: int | tuple[int, ...], number: float) -> None:
        self._indexable(index)[index] = self._words(number, TensorShape())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("A tensor becomes an array only by a copy.")
        return np.asarray(self.DownloadToArray(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copying and pickling give a CPU tensor with the same numbers."""
        return type(self), (self.DownloadToArray(),)

    def __repr__(self) -> str:
        if self._cell is None:
            return f"{self.dataType}(disposed)"
        return f"{self.dataType}{'(?)' if self._cell.shape is None else self.shape}"

    def __del__(self) -> None:
        if self._cell and self._cell.storage and self._made_at and not sys.is_finalizing():
            message = f"The tensor {self} made here was never disposed. Call Dispose, or use it in a `with` block."
            warn(message, self._made_at)

    @staticmethod
    def _over(cell: Cell) -> Tensor[Any]:
        """A tensor that the runtime owns, so that it cannot leak."""
        tensor: Tensor[Any] = object.__new__(_type_for(cell.word))
        tensor._cell = cell
        return tensor

    def _retire(self, because: str) -> None:
        self._gone_because = because
        self.Dispose()

    def _live_cell(self) -> Cell:
        if self._cell is None:
            raise DisposedError(f"This tensor can no longer be used: {self._gone_because}.")
        return self._cell

    def _storage(self) -> TensorData:
        cell = self._live_cell()
        cell.data()
        assert cell.storage
        return cell.storage

    def _indexable(self, index: int | tuple[int, ...]) -> Array:
        if self.backendType is not BackendType.CPU:
            raise TensorStateError(f"{self} is on {self.backendType}. Index its ReadbackAndClone or DownloadToArray.")
        words, indices = self._live_cell().data().words(), index if isinstance(index, tuple) else (index,)
        if len(indices) not in (1, words.ndim) or not all(isinstance(i, int | np.integer) for i in indices):
            raise IndexError(f"{self} takes one flat index or {words.ndim} integers. For slices use numpy.asarray.")
        return words.reshape(-1) if len(indices) == 1 else words

    def _words(self, numbers: ArrayLike, shape: TensorShape, start: int | None = None) -> Array:
        given = np.asarray(numbers)
        if start is not None:
            given = given.ravel()[start:][: shape.length if start >= 0 else 0]
        if given.size != shape.length:
            raise InputError(f"The shape {shape} needs {shape.length} numbers, but got {given.size}.")
        return converted(given, self._dtype).astype(word_type(self._dtype), copy=False).reshape(tuple(shape))


_TYPES: dict[DType, type[Tensor[Any]]] = {}


class TensorFloat(Tensor[float]):
    dataType, _dtype = DataType.Float, np.dtype(np.float32)


class TensorInt(Tensor[int]):
    dataType, _dtype = DataType.Int, np.dtype(np.int32)


class TensorShort(Tensor[np.int16]):
    dataType, _dtype = DataType.Short, np.dtype(np.int16)


class TensorByte(Tensor[np.uint8]):
    dataType, _dtype = DataType.Byte, np.dtype(np.uint8)


_TYPES.update({kind._dtype: kind for kind in (TensorShort, TensorByte)})


def _type_for(dtype: DType) -> type[Tensor[Any]]:
    return TensorFloat if dtype.kind == "f" else _TYPES.get(dtype, TensorInt)
