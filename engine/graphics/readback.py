"""Copies from the GPU that nobody has to wait for."""

import ctypes
import weakref

import numpy as np
from numpy.typing import NDArray

from engine.base.errors import GraphicsError
from engine.graphics.buffers import Buffer
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.surface import Surface

WAIT_NANOSECONDS = 1_000_000_000


class Transfer:
    """Queues a copy of the first `size` bytes of a buffer, or of a whole surface, into `staging`.

    The GPU works in order, so later writes to the source do not reach the copy.
    """

    def __init__(self, source: Buffer | Surface, staging: Buffer, size: int) -> None:
        owner = device()
        owner.collect()
        self._staging, self._size = staging, size
        if owner.has_compute:
            GL.glMemoryBarrier(
                GL.GL_BUFFER_UPDATE_BARRIER_BIT | GL.GL_TEXTURE_UPDATE_BARRIER_BIT | GL.GL_PIXEL_BUFFER_BARRIER_BIT
            )
        if isinstance(source, Buffer):
            staging.copy_from(source, size)
        else:
            source.bind()
            GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, staging.handle.name)
            device().before_copying_pixels()
            GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, *source.format.transfer, ctypes.c_void_p(0))
            GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)
        self._fence = GL.glFenceSync(GL.GL_SYNC_GPU_COMMANDS_COMPLETE, 0)
        weakref.finalize(self, owner.spent_fences.append, self._fence)
        GL.glFlush()  # A fence that is still in the driver's queue is never passed.

    def is_done(self) -> bool:
        return self._is_done_within(0)

    def read(self) -> NDArray[np.uint8]:
        """Waits for the copy, but for nothing that was queued after it."""
        while not self._is_done_within(WAIT_NANOSECONDS):
            pass
        return self._staging.read(self._size, np.uint8)

    def _is_done_within(self, nanoseconds: int) -> bool:
        owner = device()
        status = GL.glClientWaitSync(self._fence, 0, nanoseconds)
        if status == GL.GL_WAIT_FAILED:
            raise GraphicsError(f"{owner.renderer} lost a readback: OpenGL error 0x{GL.glGetError():04X}.")
        return bool(status != GL.GL_TIMEOUT_EXPIRED)
