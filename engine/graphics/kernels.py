"""Prebound calls of generated shaders: everything is looked up once, so that a replay only issues calls.

A shader reads its samplers as `t0, t1...`, its storage blocks at bindings 0, 1... and its numbers as `ivec4 u[]`.
"""

import ctypes
from collections.abc import Sequence

from engine.graphics.buffers import Buffer
from engine.graphics.device import device
from engine.graphics.gl import BARE_GL, GL
from engine.graphics.layers import Layers
from engine.graphics.programs import Program, begin_draws
from engine.graphics.surface import Surface

_queued_load = 0.0


class KernelCall:
    load = 0.0
    """Its work, as a share of what one submission may hold. Windows resets a GPU that a submission holds for 2 s."""
    waits = False
    """Whether work since the last barrier may have written what it touches, or read what it writes."""

    def __init__(self, program: Program, numbers: Sequence[int], samplers: int, blocks: int) -> None:
        self.program = program
        self._vectors = -(-len(numbers) // 4)
        self._numbers = (ctypes.c_int * (4 * self._vectors))(*numbers)
        self._numbers_location = program.location("u")
        self._textures = (ctypes.c_uint * samplers)()
        self._targets = [0] * samplers
        self._blocks = (ctypes.c_uint * blocks)()
        self._has_multi_bind = device().version >= (4, 4)
        self._barrier_bits = GL.GL_TEXTURE_FETCH_BARRIER_BIT | GL.GL_SHADER_STORAGE_BARRIER_BIT
        program.use()
        for unit in range(samplers):
            GL.glUniform1i(program.location(f"t{unit}"), unit)

    def sample_buffer(self, unit: int, buffer: Buffer, texel_format: str) -> None:
        self._targets[unit], self._textures[unit] = GL.GL_TEXTURE_BUFFER, buffer.view(texel_format)

    def sample_surface(self, unit: int, surface: Surface | Layers) -> None:
        self._targets[unit] = GL.GL_TEXTURE_2D_ARRAY if isinstance(surface, Layers) else GL.GL_TEXTURE_2D
        self._textures[unit] = surface.handle.name

    def bind_block(self, binding: int, buffer: Buffer) -> None:
        self._blocks[binding] = buffer.handle.name

    def resize(self, numbers: Sequence[int], first: int, units: int, width: int) -> None:
        """`units` counts work groups or rows, each of `width` invocations."""
        self._numbers[: len(numbers)] = list(numbers)

    def run(self) -> None:
        raise NotImplementedError

    @property
    def parts(self) -> int:
        """Into how many pieces the call can be cut."""
        raise NotImplementedError

    def run_parts(self, parts: range) -> None:
        raise NotImplementedError

    def _prepare(self) -> None:
        global _queued_load
        if _queued_load + self.load > 1:
            flush()
        _queued_load += self.load
        if self.waits:
            BARE_GL.glMemoryBarrier(self._barrier_bits)
        BARE_GL.glUseProgram(self.program.name)
        BARE_GL.glUniform4iv(self._numbers_location, self._vectors, self._numbers)
        if not self._has_multi_bind:
            for unit, (target, texture) in enumerate(zip(self._targets, self._textures, strict=True)):
                BARE_GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
                BARE_GL.glBindTexture(target, texture)
        elif self._textures:
            BARE_GL.glBindTextures(0, len(self._textures), self._textures)
        if self._blocks:
            BARE_GL.glBindBuffersBase(GL.GL_SHADER_STORAGE_BUFFER, 0, len(self._blocks), self._blocks)


class Dispatch(KernelCall):
    """Its first number is that of its first invocation."""

    groups = group_size = 0
    waits = True

    def resize(self, numbers: Sequence[int], first: int, units: int, width: int) -> None:
        super().resize(numbers, first, units, width)
        self.groups, self.group_size = units, width

    def run(self) -> None:
        self._prepare()
        BARE_GL.glDispatchCompute(self.groups, 1, 1)

    @property
    def parts(self) -> int:
        return self.groups

    def run_parts(self, parts: range) -> None:
        """It always waits, as anything may have run since the last part."""
        whole = first, _, _ = self._numbers[0], self.groups, self.waits
        self._numbers[0], self.groups, self.waits = first + parts.start * self.group_size, len(parts), True
        try:
            self.run()
        finally:
            self._numbers[0], self.groups, self.waits = whole


class Draw(KernelCall):
    """`begin_draws` comes before a series of them."""

    framebuffer = 0
    region = (0, 0, 0, 0)

    def resize(self, numbers: Sequence[int], first: int, units: int, width: int) -> None:
        super().resize(numbers, first, units, width)
        self.region = (0, first, width, units)

    def aim_at(self, target: Surface | Layers) -> None:
        self.framebuffer = target.framebuffer_name()

    def run(self) -> None:
        BARE_GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer)
        BARE_GL.glViewport(*self.region)
        self._prepare()
        BARE_GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)

    @property
    def parts(self) -> int:
        return self.region[3]

    def run_parts(self, parts: range) -> None:
        whole = left, bottom, width, _ = self.region
        self.region = (left, bottom + parts.start, width, len(parts))
        try:
            begin_draws()
            self.run()
        finally:
            self.region = whole


def publish_dispatches() -> None:
    """Makes what dispatches wrote visible to every later use, as nobody knows what a caller does with an output."""
    BARE_GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)


def flush() -> None:
    """Hands queued work to the GPU, so that the system's watchdog times it apart from what follows."""
    global _queued_load
    _queued_load = 0.0
    BARE_GL.glFlush()
