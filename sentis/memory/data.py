"""The memory under tensors and plans. It holds 32-bit words, and returns to its pool when nothing refers to it."""

from __future__ import annotations

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np

from engine.graphics.buffers import Buffer
from engine.graphics.surface import Surface
from engine.graphics.textures import RenderTextureFormat
from sentis.errors import TensorStateError, cannot_compute
from sentis.ir.dtypes import FLOAT, Array, DType, Shape, held_as, to_words, word_type
from sentis.memory.fences import Fences
from sentis.memory.layout import HOST, PICTURE, Layout
from sentis.memory.pool import Pool, rounded_bytes
from sentis.memory.readback import GPUReadback, HostReadback, Readback
from sentis.memory.verdicts import Verdict, confirm_all
from sentis.shapes import check_allocation

Resource = TypeVar("Resource", Buffer, Surface)


def texture_format(word: DType) -> RenderTextureFormat:
    return RenderTextureFormat.ARGBFloat if word == FLOAT else RenderTextureFormat.ARGBInt


BUFFERS: Pool[int, Buffer] = Pool(Buffer, lambda size: size)
SURFACES: Pool[tuple[int, int, DType], Surface] = Pool(
    lambda key: Surface(key[0], key[1], texture_format(key[2]).value), lambda key: key[0] * key[1] * 16
)


class Memory(ABC):
    readback: Readback | None = None
    """The latest one."""
    recordings = 0
    """How many recorded commands use it through `buffer` or `bufferAsTexture`, and so cannot follow its tensor."""
    is_abandoned = False
    """Whether its tensor has moved to other memory."""
    _reserved_at: int | None = None
    _writes = 0
    _verdicts: tuple[int, Sequence[Verdict]] = (0, ())

    @property
    def writes(self) -> int:
        return self._writes

    def note_write(self) -> None:
        """Call it when a shader or a job writes this memory, so that an earlier readback is not taken for it."""
        self._writes += 1

    @property
    def verdicts(self) -> Sequence[Verdict]:
        """Those of the GPU's runs that led to its present numbers, which are wrong unless they all pass."""
        writes, verdicts = self._verdicts
        return verdicts if verdicts and writes == self.writes else ()

    @verdicts.setter
    def verdicts(self, verdicts: Sequence[Verdict]) -> None:
        self._verdicts = self.writes, verdicts

    def reserve(self) -> None:
        """Sets it aside for a command buffer to fill. Until then, it holds what its last user left."""
        self._reserved_at = self.writes

    @property
    def is_reserved(self) -> bool:
        return self._reserved_at == self.writes

    def require_values(self) -> None:
        if self.is_reserved:
            raise TensorStateError(
                "This tensor gets its numbers from a command buffer that has not run. "
                "Call Graphics.ExecuteCommandBuffer first, or record this call in the same buffer."
            )

    @abstractmethod
    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        """A new array. This waits for the GPU, or for the job that writes."""

    @abstractmethod
    def write(self, layout: Layout, words: Array) -> None: ...

    @abstractmethod
    def start_readback(self, data: Data) -> Readback: ...


class HostMemory(Memory):
    def __init__(self, words: Array) -> None:
        self.words = words.reshape(-1)
        self.fences = Fences()

    def view(self, shape: Shape, word: DType) -> Array:
        self.fences.before_reading()
        return self.words[: math.prod(shape)].view(word).reshape(shape)

    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        return self.view(shape, word).copy()

    def write(self, layout: Layout, words: Array) -> None:
        self.fences.before_writing()
        self.note_write()
        self.view(words.shape, words.dtype)[...] = words

    def start_readback(self, data: Data) -> Readback:
        if self.readback and self.readback.writes == self.writes and not self.readback.is_done():
            return self.readback
        return HostReadback(self.words, self.writes, self.fences.writer)


class WideMemory(HostMemory):
    """64-bit numbers on their way from one stage of a run to the next. They are cut to words only when read as such."""

    origin = ""
    """The node that computed them."""

    def view(self, shape: Shape, word: DType) -> Array:
        return _as_words(self.words, self.origin).reshape(shape)


class GPUMemory(Memory):
    """Writes are counted on the buffer or surface, where a user's shaders and draws are seen too."""

    total_reads: ClassVar[int] = 0
    """Of all GPU memory, by the host. It only grows: a run takes the difference, so that no path can be missed."""

    @property
    @abstractmethod
    def _resource(self) -> Buffer | Surface: ...

    @property
    def writes(self) -> int:
        return self._resource.writes

    def note_write(self) -> None:
        self._resource.note_write()

    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        GPUMemory.total_reads += 1
        confirm_all(self.verdicts)
        if readback := self._current_readback():
            return readback.read(shape, word)
        return np.require(layout.from_words(self._fetch(self._extent(layout, shape), word), shape), requirements="C")

    def lend(self, resource: Resource) -> Callable[[], Resource]:
        """Gives a recording its buffer or surface at execution, and keeps that out of the pool."""

        def borrow() -> Resource:
            if self.is_abandoned:
                raise TensorStateError(
                    "A command buffer recorded the buffer or texture of a tensor that has since moved to other "
                    "storage, by a Pin or a change of shape. Record it again. To read a tensor without moving it, use "
                    "ReadbackAndClone."
                )
            return resource

        self.recordings += 1
        weakref.finalize(borrow, self._end_loan)
        return borrow

    def _end_loan(self) -> None:
        self.recordings -= 1

    def _current_readback(self) -> Readback | None:
        return self.readback if self.readback and self.readback.writes == self.writes else None

    def start_readback(self, data: Data) -> Readback:
        words = self._extent(data.layout, data.shape)
        return self._current_readback() or GPUReadback(self._resource, data.layout, words, self.verdicts)

    @abstractmethod
    def _extent(self, layout: Layout, shape: Shape) -> int:
        """How many words a read takes."""

    @abstractmethod
    def _fetch(self, count: int, word: DType) -> Array: ...


class BufferMemory(GPUMemory):
    def __init__(self, words: int) -> None:
        self.buffer, _ = BUFFERS.lease(rounded_bytes(words), self)

    @property
    def _resource(self) -> Buffer:
        return self.buffer

    def write(self, layout: Layout, words: Array) -> None:
        self.buffer.write(layout.pack(words))

    def _extent(self, layout: Layout, shape: Shape) -> int:
        return layout.buffer_words(shape)

    def _fetch(self, count: int, word: DType) -> Array:
        return self.buffer.read(count, word)


class TextureMemory(GPUMemory):
    def __init__(self, surface: Surface) -> None:
        self.surface = surface

    @classmethod
    def pooled(cls, width: int, height: int, word: DType) -> TextureMemory:
        memory = cls.__new__(cls)
        memory.surface, _ = SURFACES.lease((width, height, word), memory)
        return memory

    @property
    def _resource(self) -> Surface:
        return self.surface

    def write(self, layout: Layout, words: Array) -> None:
        (width, height), packed = layout.texture_size(words.shape), layout.pack(words)
        texels = np.zeros((height * width, 4), words.dtype)
        texels[: len(packed), : packed.shape[1]] = packed
        self.surface.write(texels.reshape(height, width, 4))

    def _extent(self, layout: Layout, shape: Shape) -> int:
        return 4 * self.surface.width * self.surface.height

    def _fetch(self, count: int, word: DType) -> Array:
        return self.surface.read().ravel()


@dataclass(eq=False, slots=True)
class Data:
    """A tensor as plans see it. It never changes, but a frozen class would be slow to make."""

    shape: Shape
    dtype: DType
    layout: Layout
    memory: Memory

    @staticmethod
    def empty(shape: Shape, dtype: DType, layout: Layout, least_buffer_words: int = 0) -> Data:
        check_allocation(*shape)
        memory: Memory
        if layout.medium == "host":
            memory = HostMemory(np.empty(shape, word_type(dtype)))
        elif layout.medium == "buffer":
            memory = BufferMemory(max(layout.buffer_words(shape), least_buffer_words))
        else:
            memory = TextureMemory.pooled(*layout.texture_size(shape), word_type(dtype))
        return Data(shape, dtype, layout, memory)

    @staticmethod
    def on_host(array: Array, dtype: DType) -> Data:
        return Data(array.shape, dtype, HOST, HostMemory(to_words(array)))

    @staticmethod
    def between_stages(shape: Shape, dtype: DType, layout: Layout) -> Data:
        """Unlike a tensor, it keeps all 64 bits of a number while it is on the host."""
        if layout != HOST or dtype.itemsize < 8:
            return Data.empty(shape, dtype, layout)
        check_allocation(*shape)
        return Data(shape, dtype, HOST, WideMemory(np.empty(shape, dtype)))

    @staticmethod
    def picture(surface: Surface) -> Data:
        return Data((surface.height, surface.width, 4), FLOAT, PICTURE, TextureMemory(surface))

    def words(self) -> Array:
        """The 32-bit numbers. Host memory is not copied. This waits for the GPU, or for the job that writes."""
        if isinstance(self.memory, HostMemory):
            return self.memory.view(self.shape, word_type(self.dtype))
        return self.memory.read(self.layout, self.shape, word_type(self.dtype))

    def numpy(self) -> Array:
        if isinstance(self.memory, WideMemory):
            return self.memory.words.reshape(self.shape)
        return self.words().astype(held_as(self.dtype), copy=False)

    def store(self, numbers: Array, origin: str = "") -> None:
        """The reverse of `numpy`. If a number does not fit, the error names the node `origin`."""
        if isinstance(self.memory, WideMemory):
            self.numpy()[...], self.memory.origin = numbers, origin
        else:
            self.write(_as_words(numbers, origin))

    def request(self) -> Readback:
        """Starts a snapshot, without waiting for it."""
        self.memory.require_values()
        self.memory.readback = self.memory.start_readback(self)
        return self.memory.readback

    def write(self, words: Array) -> None:
        """This waits for every job that reads or writes the memory."""
        self.memory.write(self.layout, words.reshape(self.shape))

    def moved(self, layout: Layout) -> Data:
        """The same numbers in another layout, by way of the host."""
        return self if layout == self.layout else self.copied(layout)

    def copied(self, layout: Layout) -> Data:
        result = Data.empty(self.shape, self.dtype, layout)
        result.write(self.words())
        return result


def _as_words(numbers: Array, origin: str) -> Array:
    try:
        return to_words(numbers)
    except OverflowError as error:
        raise cannot_compute(origin, error) from None
