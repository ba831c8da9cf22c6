"""Loads from memory. Every address is clamped, so no index can read outside its buffer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.graphics.device import Limits
from sentis.backends.gpu.bounds import device_range
from sentis.backends.gpu.code import Code, Index, Point, with_index
from sentis.backends.gpu.functions import scalar_type, vector_type
from sentis.backends.gpu.packing import packing_of
from sentis.backends.gpu.tuning import Tuning
from sentis.backends.gpu.unpacking import Unpacker
from sentis.ir.dtypes import INT32, Array, Shape, word_type
from sentis.ir.value import Value
from sentis.memory.layout import Layout


@dataclass(frozen=True)
class Source:
    """One way in which a shader reads one value."""

    value: Value
    layout: Layout
    lanes: Literal[1, 4]

    @property
    def texel_format(self) -> str:
        return ("R32" if self.lanes == 1 else "RGBA32") + ("F" if self.value.is_float else "I")


def device_words(value: Value) -> Array:
    """A known value in 32 bits. Larger integers saturate, which `checks` allows for."""
    numbers = value.numpy()
    if numbers.dtype.kind in "iu" and numbers.dtype.itemsize == 8:
        numbers = numbers.clip(*device_range(value.dtype))
    return np.asarray(numbers.astype(word_type(value.dtype), copy=False))


class Loads:
    def __init__(
        self,
        code: Code,
        layouts: Mapping[Value, Layout],
        medium: Literal["buffer", "texture"],
        limits: Limits,
        tuning: Tuning,
    ) -> None:
        """`layouts` holds the values that lie in memory. A weight is laid out as its reader likes."""
        self.sampled: list[Source] = []
        self.blocks: list[Source] = []
        """Buffers that are too large for a buffer texture, or that this device reads faster as storage buffers."""
        self.unpackers: dict[Value, Unpacker] = {}
        self._code, self._layouts, self._medium, self._limits = code, layouts, medium, limits
        self._reading = tuning.reading
        self._texels: dict[tuple[Value, Point, int], str] = {}

    def declarations(self) -> list[str]:
        lines = []
        for unit, source in enumerate(self.sampled):
            sampler = "samplerBuffer" if source.layout.medium == "buffer" else "sampler2D"
            sampler += "Array" if source.layout.tile else ""
            lines.append(f"uniform {'' if source.value.is_float else 'i'}{sampler} t{unit};")
        for binding, source in enumerate(self.blocks):
            element = (scalar_type if source.lanes == 1 else vector_type)(source.value.dtype)
            lines.append(
                f"layout(std430, binding = {binding}) readonly buffer B{binding} {{ {element} b{binding}[]; }};"
            )
        return lines

    def element(self, value: Value, point: Point) -> str:
        if packing_of(value):
            axis = next((axis for axis, index in enumerate(point) if index.lane is not None), None)
            unpacker = self.unpackers.get(value) or self.unpackers.setdefault(value, Unpacker(value, axis))
            return unpacker.element(self._code, self._stored_element, point)
        return self._stored_element(value, point)

    def _stored_element(self, value: Value, point: Point) -> str:
        code = self._code
        if value.known and value.size == 1:
            bits = code.number(value, int(device_words(value).reshape(1).view(INT32)[0]))
            return code.let("float", f"intBitsToFloat({bits})") if value.is_float else bits
        in_blocks = [axis for axis, index in enumerate(point) if index.lane is not None and value.shape[axis] > 1]
        layout = self._layouts.get(value) or self._weight_layout(value, in_blocks[0] if in_blocks else None)
        axis = layout.block_axis(value.shape) if value.rank - 1 in in_blocks else layout.axis
        if axis is None:
            if layout.medium == "buffer":
                return self._from_buffer(Source(value, layout, 1), code.text(code.ravel(point, value.shape)))
            return f"{self._from_texture(Source(value, layout, 4), point)}.x"
        block, lane = self._split(point[axis] if value.shape[axis] > 1 else Index())
        point = with_index(point, axis, block)
        if isinstance(lane, int):
            return f"{self._whole_texel(value, layout, point, axis)}.{'xyzw'[lane]}"
        if layout.medium == "buffer":
            position = self._texel_position(value, point, axis)
            return self._from_buffer(Source(value, layout, 1), code.let("int", f"4 * {position} + {lane}"))
        return code.let(scalar_type(value.dtype), f"{self._whole_texel(value, layout, point, axis)}[{lane}]")

    def block(self, value: Value, point: Point, axis: int) -> str | None:
        """The four elements of block `point[axis]`, if one load gives just those."""
        layout = self._layouts.get(value) or self._weight_layout(value, axis)
        is_whole = layout.axis == axis and value.shape[axis] >= 4 and not packing_of(value)
        return self._whole_texel(value, layout, point, axis) if is_whole else None

    def _whole_texel(self, value: Value, layout: Layout, point: Point, axis: int) -> str:
        if (key := (value, point, axis)) not in self._texels:
            source = Source(value, layout, 4)
            if layout.medium == "buffer":
                self._texels[key] = self._from_buffer(source, self._texel_position(value, point, axis))
            else:
                fetch = self._from_picture if layout.medium == "picture" else self._from_texture
                self._texels[key] = fetch(source, point)
        return self._texels[key]

    def _texel_position(self, value: Value, point: Point, axis: int) -> str:
        return self._code.text(self._code.ravel(point, Layout("buffer", axis).texel_shape(value.shape)))

    def _weight_layout(self, value: Value, axis: int | None) -> Layout:
        """Fragment shaders too read a buffer texture faster than a plain one, which holds the most."""
        plain = Layout("texture", axis)
        if self._reading == "textures" and max(plain.texture_size(value.shape)) <= self._limits.texture_size:
            return plain
        words = Layout("buffer", axis).buffer_words(value.shape)
        fits_a_block = self._medium == "buffer" and 4 * words <= self._limits.storage_bytes
        return Layout("buffer" if words <= self._limits.buffer_texels or fits_a_block else "texture", axis)

    def _split(self, index: Index) -> tuple[Index, int | str]:
        """The block, and the lane within it, which is a number if that is known while generating."""
        if index.lane is not None:
            return index.with_lane(None), index.lane
        if not index.base:
            return Index(offset=index.offset // 4), index.offset % 4
        position = self._code.text(index)
        return Index(self._code.let("int", f"{position} >> 2")), self._code.let("int", f"{position} & 3")

    def _from_buffer(self, source: Source, position: str) -> str:
        count = source.layout.buffer_words(source.value.shape) // source.lanes
        position = self._clamped(position, source, count)
        glsl_type = (scalar_type if source.lanes == 1 else vector_type)(source.value.dtype)
        if count > self._limits.buffer_texels or self._prefers_block(source, 4 * source.lanes * count):
            return self._code.let(glsl_type, f"b{_slot(self.blocks, source)}[{position}]")
        fetch = f"texelFetch(t{_slot(self.sampled, source)}, {position})"
        return self._code.let(glsl_type, fetch + (".x" if source.lanes == 1 else ""))

    def _prefers_block(self, source: Source, size: int) -> bool:
        """One binding is kept for the result."""
        has_binding = source in self.blocks or len(self.blocks) < self._limits.storage_bindings - 1
        return self._reading == "storage buffers" and has_binding and size <= self._limits.storage_bytes

    def _from_texture(self, source: Source, point: Point) -> str:
        if source.layout.tile:
            return self._from_layers(source, point)
        code, shape = self._code, source.value.shape
        position = code.text(code.ravel(point, source.layout.texel_shape(shape)))
        position = self._clamped(position, source, source.layout.texel_count(shape))
        return self._texel(source, f"ivec2({self._column_and_row(source, position)})")

    def _from_layers(self, source: Source, point: Point) -> str:
        """Sampling clamps by itself, and unlike texelFetch it spares llvmpipe a mipmap look-up for each pixel."""
        code, sampler = self._code, f"t{_slot(self.sampled, source)}"
        point, layer = self._tile_and_layer(point, source.layout.tile)
        counts, order = source.layout.tile_counts(source.value.shape), source.layout.axis_order(len(point))
        position = code.text(code.ravel(tuple(point[axis] for axis in order), [counts[axis] for axis in order]))
        step = code.let("vec2", f"1.0 / vec2(textureSize({sampler}, 0).xy)")
        centre = f"(vec2({self._column_and_row(source, position)}) + 0.5) * {step}"
        return code.let(vector_type(source.value.dtype), f"textureLod({sampler}, vec3({centre}, {layer}), 0.0)")

    def _column_and_row(self, source: Source, position: str) -> str:
        shift = source.layout.width_shift(source.value.shape)
        mask, rows = self._code.number((source, "mask"), (1 << shift) - 1), self._code.number((source, "shift"), shift)
        return f"{position} & {mask}, {position} >> {rows}"

    def _tile_and_layer(self, point: Point, tile: Shape) -> tuple[Point, str]:
        code, tiles, layers = self._code, list(point), []
        for axis, side in enumerate(tile):
            if side > 1:
                tiles[axis], place = code.quotient_and_remainder(point[axis], side)
                layers.append(code.product(place.base, math.prod(tile[axis + 1 :])))
        return tuple(tiles), code.total(layers)

    def _from_picture(self, source: Source, point: Point) -> str:
        y, x = (self._clamped(self._code.text(point[a]), (source, a), source.value.shape[a]) for a in (0, 1))
        return self._texel(source, f"ivec2({x}, {y})")

    def _texel(self, source: Source, at: str) -> str:
        return self._code.let(vector_type(source.value.dtype), f"texelFetch(t{_slot(self.sampled, source)}, {at}, 0)")

    def _clamped(self, position: str, key: object, count: int) -> str:
        last = self._code.number((key, "last"), max(count - 1, 0))  # Memory for no elements still holds one.
        return self._code.let("int", f"int(min(uint({position}), uint({last})))")


def _slot(sources: list[Source], source: Source) -> int:
    if source not in sources:
        sources.append(source)
    return sources.index(source)
