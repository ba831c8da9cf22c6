"""The memory under tensors and plans. It holds 32-bit words, and returns to its pool when nothing refers to it."""

import math
import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from engine.graphics.buffers import Buffer
from engine.graphics.surface import Surface
from engine.graphics.textures import RenderTextureFormat
from sentis.ir.dtypes import FLOAT, Array, DType, Shape, held_as, to_words, word_type
from sentis.storage.layout import HOST, PICTURE, Layout
from sentis.storage.pool import Pool


def texture_format(word: DType) -> RenderTextureFormat:
    return RenderTextureFormat.ARGBFloat if word == FLOAT else RenderTextureFormat.ARGBInt


BUFFERS: Pool[int, Buffer] = Pool(Buffer, lambda size: size)
SURFACES: Pool[tuple[int, int, DType], Surface] = Pool(
    lambda key: Surface(key[0], key[1], texture_format(key[2]).value), lambda key: key[0] * key[1] * 16
)


class Memory(ABC):
    @abstractmethod
    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        """A new array. This waits for the GPU."""

    @abstractmethod
    def write(self, layout: Layout, words: Array) -> None: ...

    @abstractmethod
    def note_write(self) -> None:
        """Call it when a shader writes this memory, so that an earlier readback is not taken for its contents."""


class HostMemory(Memory):
    def __init__(self, words: Array) -> None:
        self.words = words.reshape(-1)

    def view(self, shape: Shape, word: DType) -> Array:
        return self.words[: math.prod(shape)].view(word).reshape(shape)

    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        return self.view(shape, word).copy()

    def write(self, layout: Layout, words: Array) -> None:
        self.view(words.shape, words.dtype)[...] = words

    def note_write(self) -> None:
        pass


class BufferMemory(Memory):
    def __init__(self, words: int) -> None:
        # Sizes are rounded up by at most an eighth, so that tensors of nearly the same size share buffers.
        step = max(4, 1 << max(words.bit_length() - 4, 0))
        size = 4 * (words + -words % step)
        self.buffer = BUFFERS.take(size)
        weakref.finalize(self, BUFFERS.give_back, size, self.buffer)

    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        words = self.buffer.read(layout.buffer_words(shape), word)
        return layout.unpack(words.reshape(-1, 1 if layout.axis is None else 4), shape)

    def write(self, layout: Layout, words: Array) -> None:
        self.buffer.write(layout.pack(words))

    def note_write(self) -> None:
        self.buffer.note_write()


class TextureMemory(Memory):
    def __init__(self, surface: Surface) -> None:
        self.surface = surface

    @classmethod
    def pooled(cls, width: int, height: int, word: DType) -> "TextureMemory":
        memory = cls(SURFACES.take((width, height, word)))
        weakref.finalize(memory, SURFACES.give_back, (width, height, word), memory.surface)
        return memory

    def read(self, layout: Layout, shape: Shape, word: DType) -> Array:
        return layout.unpack(self.surface.read().reshape(-1, 4), shape).copy()

    def write(self, layout: Layout, words: Array) -> None:
        (width, height), packed = layout.texture_size(words.shape), layout.pack(words)
        texels = np.zeros((height * width, 4), words.dtype)
        texels[: len(packed), : packed.shape[1]] = packed
        self.surface.write(texels.reshape(height, width, 4))

    def note_write(self) -> None:
        self.surface.note_write()


@dataclass(frozen=True, eq=False)
class Data:
    """A tensor as plans see it."""

    shape: Shape
    dtype: DType
    layout: Layout
    memory: Memory

    @staticmethod
    def empty(shape: Shape, dtype: DType, layout: Layout) -> "Data":
        memory: Memory
        if layout.medium == "host":
            memory = HostMemory(np.empty(shape, word_type(dtype)))
        elif layout.medium == "buffer":
            memory = BufferMemory(layout.buffer_words(shape))
        else:
            memory = TextureMemory.pooled(*layout.texture_size(shape), word_type(dtype))
        return Data(shape, dtype, layout, memory)

    @staticmethod
    def on_host(array: Array, dtype: DType) -> "Data":
        return Data(array.shape, dtype, HOST, HostMemory(to_words(array)))

    @staticmethod
    def picture(surface: Surface) -> "Data":
        return Data((surface.height, surface.width, 4), FLOAT, PICTURE, TextureMemory(surface))

    def words(self) -> Array:
        """The 32-bit numbers. Host memory is not copied."""
        if isinstance(self.memory, HostMemory):
            return self.memory.view(self.shape, word_type(self.dtype))
        return self.memory.read(self.layout, self.shape, word_type(self.dtype))

    def numpy(self) -> Array:
        return self.words().astype(held_as(self.dtype), copy=False)

    def write(self, words: Array) -> None:
        self.memory.write(self.layout, words.reshape(self.shape))

    def moved(self, layout: Layout) -> "Data":
        """The same numbers in another layout, by way of the host."""
        if layout == self.layout:
            return self
        result = Data.empty(self.shape, self.dtype, layout)
        result.write(self.words())
        return result
