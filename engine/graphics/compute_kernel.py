"""One compiled kernel of a user's compute shader, and the buffers and textures that are bound to it."""

import ctypes
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from engine.base.errors import DisposedError
from engine.graphics.buffers import Buffer, ComputeBuffer
from engine.graphics.compute_source import ComputeSource, Entry
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.kernels import flush, publish_dispatches
from engine.graphics.programs import Program
from engine.graphics.surface import Surface
from engine.graphics.textures import RenderTexture, Texture
from engine.graphics.uniforms import Uniform

IMAGE_FORMAT = re.compile(r"\b(?:r|rg|rgba)(?:8|16|32)(?:f|i|ui|_snorm)?\b|\br11f_g11f_b10f\b|\brgb10_a2(?:ui)?\b")
LONGEST_NAME = 1024


@dataclass(frozen=True)
class Block:
    binding: int
    least_bytes: int
    stride: int
    """Of the array of open length that ends it, or 0."""


class ComputeKernel:
    def __init__(self, source: ComputeSource, entry: Entry, program: Program, uniforms: Iterable[Uniform]) -> None:
        self.name, self.program, self._source = entry.name, program, source
        sizes = np.zeros(3, np.int32)
        GL.glGetProgramiv(program.name, GL.GL_COMPUTE_WORK_GROUP_SIZE, sizes)
        self.group_size = (int(sizes[0]), int(sizes[1]), int(sizes[2]))
        self._most_groups = [_most_groups(axis) for axis in range(3)]
        blocks, unused = _storage_blocks(program), source.unused_blocks(entry)
        self.blocks = {name: block for name, block in blocks.items() if name not in unused}
        self.buffers: dict[str, tuple[Callable[[], Buffer], int]] = {}
        """Each with its size in bytes. Memory is often larger, and `length()` must not count the excess."""
        self.textures: dict[str, Callable[[], Surface]] = {}
        textures = [uniform for uniform in uniforms if uniform.type.is_texture]
        self._samplers = [uniform for uniform in textures if not _is_image(uniform)]
        self._images = [uniform for uniform in textures if _is_image(uniform)]
        program.use()
        for unit, uniform in (*enumerate(self._samplers), *enumerate(self._images)):
            GL.glUniform1i(uniform.location, unit)

    def check_buffer(self, name: str, buffer: ComputeBuffer) -> None:
        block, size, most = self.blocks[name], buffer.count * buffer.stride, device().limits.storage_bytes
        if block.stride % buffer.stride and buffer.stride % block.stride:
            raise self._source.error(
                f"the elements of {name!r} lie {block.stride} bytes apart, which does not fit {buffer!r}. "
                "A vec3 takes 16 bytes: pad the data, or declare floats."
            )
        # Drivers round a block's size up to 16 bytes, as Buffer does.
        if not size or size + -size % 16 < block.least_bytes:
            raise self._source.error(f"{buffer!r} is too small for {name!r}, which takes {block.least_bytes} bytes.")
        if size > most:
            raise self._source.error(f"{buffer!r} is too large for {name!r}: this device allows {most:,} bytes.")

    def check_image(self, uniform: Uniform, texture: Texture) -> None:
        if not _is_image(uniform):
            return
        stored, declared = texture.pixel_format.internal.lower(), IMAGE_FORMAT.search(_layout_of(uniform))
        if not IMAGE_FORMAT.fullmatch(stored) or not (isinstance(texture, RenderTexture) or _is_read_only(uniform)):
            raise self._source.error(
                f"{texture!r} cannot be the image {uniform.name!r}. Read it as a sampler2D, or give a RenderTexture."
            )
        if declared and declared[0] != stored:
            raise self._source.error(
                f"{uniform.name!r} is declared as {declared[0]}, but {texture!r} is {stored}. Write layout({stored})."
            )

    def check_groups(self, groups: tuple[int, int, int]) -> None:
        for axis, count, most in zip("XYZ", groups, self._most_groups, strict=True):
            if not isinstance(count, int | np.integer) or not 0 <= count <= most:
                raise self._source.error(
                    f"threadGroups{axis} must be a whole number from 0 to {most:,} on this device, not {count!r}. "
                    f"It counts groups of {self.group_size} threads."
                )

    def dispatch(self, groups: tuple[int, int, int]) -> None:
        self.program.use()
        written: list[Buffer | Surface] = [*self._bind_buffers(), *self._bind_textures()]
        # Earlier work may still be reading what this overwrites.
        GL.glMemoryBarrier(
            GL.GL_SHADER_STORAGE_BARRIER_BIT | GL.GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL.GL_TEXTURE_FETCH_BARRIER_BIT
        )
        GL.glDispatchCompute(*map(int, groups))
        publish_dispatches()
        flush()  # Nobody knows how long a user's kernel takes.
        for memory in written:
            memory.note_write()
        device().check(f"run the kernel {self.name} of {self._source.name}")

    def _bind_buffers(self) -> list[Buffer]:
        """Returns those that the kernel may write."""
        written = []
        for name, block in self.blocks.items():
            if name not in self.buffers:
                raise self._source.error(f"the kernel {self.name} needs a buffer for {name!r}. Call SetBuffer first.")
            memory_of, size = self.buffers[name]
            try:
                memory = memory_of()
            except DisposedError:
                raise self._disposed(name, "SetBuffer") from None
            GL.glBindBufferRange(GL.GL_SHADER_STORAGE_BUFFER, block.binding, memory.handle.name, 0, size)
            if name not in self._source.read_only_blocks:
                written.append(memory)
        return written

    def _bind_textures(self) -> list[Surface]:
        """Returns those that the kernel may write."""
        # Making a surface binds it, so all are made before any is bound.
        samplers, images = ([self._surface(each.name) for each in group] for group in (self._samplers, self._images))
        for unit, surface in enumerate(samplers):
            surface.bind(unit)
        for unit, surface in enumerate(images):
            stored = getattr(GL, f"GL_{surface.format.internal}")
            GL.glBindImageTexture(unit, surface.handle.name, 0, GL.GL_FALSE, 0, GL.GL_READ_WRITE, stored)
        return [surface for uniform, surface in zip(self._images, images, strict=True) if not _is_read_only(uniform)]

    def _surface(self, name: str) -> Surface:
        if name not in self.textures:
            raise self._source.error(f"the kernel {self.name} needs a texture for {name!r}. Call SetTexture first.")
        try:
            return self.textures[name]()
        except DisposedError:
            raise self._disposed(name, "SetTexture") from None

    def _disposed(self, name: str, setter: str) -> DisposedError:
        return DisposedError(f"{self._source.name}: what was bound to {name!r} has been disposed. Call {setter} again.")


def _is_image(uniform: Uniform) -> bool:
    return "image" in uniform.type.name


def _is_read_only(uniform: Uniform) -> bool:
    return "readonly" in re.findall(r"\w+", uniform.declaration)


def _layout_of(uniform: Uniform) -> str:
    return " ".join(re.findall(r"\(([^)]*)\)", uniform.declaration))


def _most_groups(axis: int) -> int:
    count = GL.GLint()
    GL.glGetIntegeri_v(GL.GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, count)
    return min(int(count.value), device().limits.work_groups)


def _storage_blocks(program: Program) -> dict[str, Block]:
    """Gives each block a binding of its own, whatever the source asked for."""

    def resources(interface: int, *properties: int) -> Iterable[list[int]]:
        count, values = np.zeros(1, np.int32), np.zeros(len(properties), np.int32)
        GL.glGetProgramInterfaceiv(program.name, interface, GL.GL_ACTIVE_RESOURCES, count)
        for index in range(count[0]):
            asked = np.array(properties, np.uint32)
            GL.glGetProgramResourceiv(program.name, interface, index, len(asked), asked, len(values), None, values)
            yield values.tolist()

    def open_strides(length: int, stride: int) -> dict[int, int]:
        members = resources(GL.GL_BUFFER_VARIABLE, GL.GL_BLOCK_INDEX, length, stride)
        return {block: step for block, count, step in members if count == 0}

    # An array of structs is described by the second pair, and one of numbers or vectors by the first.
    strides = open_strides(GL.GL_ARRAY_SIZE, GL.GL_ARRAY_STRIDE)
    strides |= open_strides(GL.GL_TOP_LEVEL_ARRAY_SIZE, GL.GL_TOP_LEVEL_ARRAY_STRIDE)
    blocks, name = {}, ctypes.create_string_buffer(LONGEST_NAME)
    for index, (least_bytes,) in enumerate(resources(GL.GL_SHADER_STORAGE_BLOCK, GL.GL_BUFFER_DATA_SIZE)):
        GL.glGetProgramResourceName(program.name, GL.GL_SHADER_STORAGE_BLOCK, index, len(name), None, name)
        GL.glShaderStorageBlockBinding(program.name, index, index)
        blocks[name.value.decode()] = Block(index, least_bytes, strides.get(index, 0))
    return blocks
