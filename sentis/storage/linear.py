"""Row-major storage, on the CPU and in a compute buffer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from engine.graphics.buffers import ComputeBuffer
from sentis.enums import BackendType
from sentis.storage.base import TensorData, flat_data
from sentis.storage.layout import HOST, ROW_MAJOR_BUFFER
from sentis.storage.memory import BufferMemory

if TYPE_CHECKING:
    from sentis.tensor import Tensor


class CPUTensorData(TensorData):
    """A tensor's numbers in main memory, where they can be indexed."""

    backendType = BackendType.CPU

    def __init__(self, count: int, clearOnInit: bool = False) -> None:
        super().__init__(flat_data(count, HOST), clearOnInit, is_typed=False)

    @classmethod
    def Pin(cls, tensor: Tensor[Any], clearOnInit: bool = False) -> CPUTensorData:
        """Moves the tensor to the CPU. `clearOnInit` counts only for a tensor that has no storage yet."""
        return cls._pin(tensor, HOST, clearOnInit)


class ComputeTensorData(TensorData):
    """A tensor's numbers in a compute buffer: flat, row-major, 4 bytes an element."""

    backendType = BackendType.GPUCompute
    _buffer: ComputeBuffer | None = None

    def __init__(self, count: int, clearOnInit: bool = False) -> None:
        super().__init__(flat_data(count, ROW_MAJOR_BUFFER), clearOnInit, is_typed=False)

    @classmethod
    def Pin(cls, tensor: Tensor[Any], clearOnInit: bool = False) -> ComputeTensorData:
        """Moves the tensor to a compute buffer. `clearOnInit` counts only for a tensor that has no storage yet."""
        return cls._pin(tensor, ROW_MAJOR_BUFFER, clearOnInit)

    @property
    def buffer(self) -> ComputeBuffer:
        """The storage itself, not a copy."""
        memory = self._data.memory
        assert isinstance(memory, BufferMemory)
        if not (self._buffer and self._buffer.IsValid()):
            self._buffer = ComputeBuffer._over(memory.buffer, self.maxCapacity, lease=memory)
        return self._buffer

    def Dispose(self) -> None:
        if self._buffer:
            self._buffer.Release()
        super().Dispose()
