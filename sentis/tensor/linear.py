"""Row-major storage, on the CPU and in a compute buffer."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.frame.jobs import JobHandle
from engine.graphics.buffers import Buffer, ComputeBuffer
from sentis.enums import BackendType
from sentis.errors import InputError
from sentis.ir.dtypes import DType, Shape
from sentis.memory.data import BufferMemory, Data, HostMemory
from sentis.memory.layout import HOST, ROW_MAJOR_BUFFER
from sentis.tensor.base import TensorData, flat_data
from sentis.tensor.native import NativeTensorArray

if TYPE_CHECKING:
    from sentis.tensor.tensor import Tensor


class CPUTensorData(TensorData):
    """A tensor's numbers in main memory, where they can be indexed, and jobs can work on them."""

    backendType = BackendType.CPU
    _array: NativeTensorArray | None = None

    def __init__(self, count: int | NativeTensorArray, clearOnInit: bool = False) -> None:
        """Allocates `count` elements, or takes over a NativeTensorArray with no copy."""
        if isinstance(count, NativeTensorArray):
            self._array, data = count, Data((count.Length,), count._word, HOST, count.live_memory())
        else:
            data = flat_data(count, HOST)
        super().__init__(data, clearOnInit, is_typed=False)

    @classmethod
    def Pin(cls, tensor: Tensor[Any], clearOnInit: bool = False) -> CPUTensorData:
        """Moves the tensor to the CPU. `clearOnInit` counts only for a tensor that has no storage yet."""
        return cls._pin(tensor, HOST, clearOnInit)

    @property
    def array(self) -> NativeTensorArray:
        """The storage itself, not a copy."""
        memory = self._memory
        self._array = self._array or NativeTensorArray._over(memory)
        self._array._word = self._word or self._array._word
        return self._array

    @property
    def rawPtr(self) -> int:
        """The address of the first element. It is valid until Dispose, or a Pin to another backend."""
        return self.array.RawPtr

    @property
    def fence(self) -> JobHandle:
        """What a reader must wait for. Assign it the job that writes, which also replaces `reuse`."""
        return self._memory.fences.writer

    @fence.setter
    def fence(self, writer: JobHandle) -> None:
        self._memory.fences.writer = self._memory.fences.users = _checked_handle(writer)
        self._memory.note_write()

    @property
    def reuse(self) -> JobHandle:
        """What a writer must wait for. Assign it each job that reads, which adds to those before."""
        return self._memory.fences.reuse()

    @reuse.setter
    def reuse(self, reader: JobHandle) -> None:
        fences = self._memory.fences
        fences.users = JobHandle.CombineDependencies(fences.reuse(), _checked_handle(reader))

    def ConvertToComputeTensorData(self, count: int) -> ComputeTensorData:
        """A copy of the first `count` elements, which the caller disposes."""
        return self._converted(count, ROW_MAJOR_BUFFER, ComputeTensorData)

    def CompleteAllPendingOperations(self) -> None:
        """Waits for the jobs in `fence` and `reuse`."""
        self._wait_for_jobs()
        self._memory.fences.before_reading()
        super().CompleteAllPendingOperations()

    @property
    def _data(self) -> Data:
        data = super()._data
        if self._array:
            self._array.live_memory()
        return data

    @property
    def _memory(self) -> HostMemory:
        memory = self._data.memory
        assert isinstance(memory, HostMemory)
        return memory

    def _attach(self, shape: Shape, word: DType) -> None:
        super()._attach(shape, word)
        if self._array:
            self._array._word = word

    def _is_ready(self, if_unrequested: bool) -> bool:
        if self._held and self._current_request() is None:
            return self.fence.IsCompleted
        return super()._is_ready(if_unrequested)

    def _wait_for_jobs(self) -> None:
        if self._held and isinstance(self._held.memory, HostMemory):
            self._held.memory.fences.wait()

    def _free(self) -> None:
        # A worker does not wait for the jobs that read its last output, so they keep the array.
        if self._array and self._array._memory and self._array._memory.fences.users.job_task.done:
            self._array.Dispose()
        self._array = None
        super()._free()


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
            self._buffer = _TensorBuffer(memory, self.maxCapacity)
        return self._buffer

    def ConvertToCPUTensorData(self, dstCount: int) -> CPUTensorData:
        """Waits for a copy of the first `dstCount` elements, which the caller disposes."""
        return self._converted(dstCount, HOST, CPUTensorData)

    def _free(self) -> None:
        if self._buffer:
            self._buffer.Release()
        super()._free()


class _TensorBuffer(ComputeBuffer):
    """Keeps its memory out of the pool for as long as it can be bound."""

    def __init__(self, memory: BufferMemory, count: int) -> None:
        self._count, self._stride, self._memory = count, 4, memory.buffer
        self._lease: BufferMemory | None = memory

    def Release(self) -> None:
        self._lease = None
        super().Release()

    def for_recording(self) -> Callable[[], Buffer]:
        buffer = self.live_memory()
        assert self._lease
        return self._lease.lend(buffer)


def _checked_handle(handle: object) -> JobHandle:
    if not isinstance(handle, JobHandle):
        raise InputError(f"`fence` and `reuse` take the JobHandle that a job's Schedule returns, not {handle!r}.")
    return handle
