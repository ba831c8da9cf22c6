"""Linear GPU memory."""

import reprlib
from collections.abc import Callable
from ctypes import c_ssize_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from engine.base.errors import DisposedError
from engine.base.idioms import Disposable
from engine.graphics.device import Handle, device
from engine.graphics.gl import BARE_GL, GL

TEXEL_BYTES = 16
STORED_AS: dict[np.dtype[Any], DTypeLike] = {
    np.dtype(np.float64): np.float32,
    np.dtype(np.int64): np.int32,
    np.dtype(np.uint64): np.uint32,
    np.dtype(np.bool_): np.int32,
}
"""The types that shaders lack."""


class Buffer:
    def __init__(self, size: int, *, for_readback: bool = False) -> None:
        # A four-channel view drops a tail of less than one texel.
        self.size = max(TEXEL_BYTES, size + -size % TEXEL_BYTES)
        self.handle = Handle("Buffers")
        self.writes = 0
        self._views: dict[str, Handle] = {}
        GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, self.handle.name)
        usage = GL.GL_STREAM_READ if for_readback else GL.GL_DYNAMIC_COPY
        GL.glBufferData(GL.GL_COPY_WRITE_BUFFER, self.size, None, usage)
        device().check(f"allocate a buffer of {self.size:,} bytes")

    def note_write(self) -> None:
        """Whatever may change the contents calls this, so that an earlier readback is not taken for them."""
        self.writes += 1

    def write(self, values: NDArray[Any], offset: int = 0) -> None:
        """`offset` is in bytes."""
        device()  # Refuses another thread, where the calls below would do nothing.
        self.note_write()
        if values.size:
            flat = values.ravel()
            BARE_GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, self.handle.name)
            place = c_ssize_t(offset), c_ssize_t(flat.nbytes), c_void_p(flat.ctypes.data)
            BARE_GL.glBufferSubData(GL.GL_COPY_WRITE_BUFFER, *place)

    def copy_from(self, source: "Buffer", size: int) -> None:
        """Queues a copy of the first `size` bytes. The caller sets the barrier, if a shader wrote them."""
        device()
        self.note_write()
        GL.glBindBuffer(GL.GL_COPY_READ_BUFFER, source.handle.name)
        GL.glBindBuffer(GL.GL_COPY_WRITE_BUFFER, self.handle.name)
        GL.glCopyBufferSubData(GL.GL_COPY_READ_BUFFER, GL.GL_COPY_WRITE_BUFFER, 0, 0, size)

    def read(self, count: int, dtype: DTypeLike) -> NDArray[Any]:
        device()  # Refuses another thread, where the call below would leave the array unwritten.
        values = np.empty(count, dtype)
        if count:
            GL.glBindBuffer(GL.GL_COPY_READ_BUFFER, self.handle.name)
            GL.glGetBufferSubData(GL.GL_COPY_READ_BUFFER, 0, values.nbytes, values.view(np.uint8))
        return values

    def view(self, texel_format: str) -> int:
        """The name of a buffer texture over this memory, in a format such as RGBA32F."""
        if texel_format not in self._views:
            self._views[texel_format] = view = Handle("Textures")
            GL.glBindTexture(GL.GL_TEXTURE_BUFFER, view.name)
            GL.glTexBuffer(GL.GL_TEXTURE_BUFFER, getattr(GL, f"GL_{texel_format}"), self.handle.name)
        return self._views[texel_format].name


class ComputeBuffer(Disposable):
    """`count` elements of `stride` bytes on the GPU. They start as zeros."""

    def __init__(self, count: int, stride: int = 4) -> None:
        if count < 0 or stride <= 0 or stride % 4:
            raise ValueError(f"ComputeBuffer({count}, {stride}): give a count of 0 or more and a stride of 4, 8, 12...")
        self._count, self._stride = count, stride
        self._memory: Buffer | None = Buffer(count * stride)
        self._memory.write(np.zeros(count * stride, np.uint8))

    @property
    def count(self) -> int:
        return self._count

    @property
    def stride(self) -> int:
        return self._stride

    def SetData(self, data: ArrayLike) -> None:
        """Copies `data` to the start of the buffer. Booleans and 64-bit numbers are stored as 32-bit."""
        values = np.asarray(data)
        if values.dtype.hasobject or values.dtype.kind in "SU":
            raise TypeError(f"SetData takes an array or a list of numbers, not {reprlib.repr(data)}.")
        if values.dtype == np.float64:
            values = values.astype(np.float32)
        elif values.dtype in STORED_AS:
            values = np.array(values.tolist(), STORED_AS[values.dtype])  # Unlike astype, it refuses what does not fit.
        if values.nbytes > self.count * self.stride:
            raise ValueError(f"SetData got {values.nbytes} bytes, but the buffer holds {self.count * self.stride}.")
        self.live_memory().write(values)

    def GetData(self, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Waits for the GPU and returns a flat copy of the buffer. `float` and `int` mean 32-bit, as in C#."""
        dtype = STORED_AS.get(np.dtype(dtype), dtype)
        return self.live_memory().read(self.count * self.stride // np.dtype(dtype).itemsize, dtype)

    def IsValid(self) -> bool:
        return self._memory is not None

    def Release(self) -> None:
        self._memory = None

    def Dispose(self) -> None:
        self.Release()

    def live_memory(self) -> Buffer:
        if self._memory is None:
            raise DisposedError("This ComputeBuffer was used after its Release or Dispose. Make a new one.")
        return self._memory

    def for_recording(self) -> Callable[[], Buffer]:
        """Gives a recording this buffer's memory at execution, even if the buffer was disposed meanwhile."""
        kept = self.live_memory()
        return lambda: kept

    def __repr__(self) -> str:
        return f"ComputeBuffer(count={self.count}, stride={self.stride})"
