"""Turns traced values into GPU calls: lower, block, fuse, assign memory, generate."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from engine.graphics.device import device
from engine.graphics.layers import Layers
from engine.graphics.progress import Task, reporting
from sentis.backends.cpu import CPUBackend
from sentis.backends.gpu import tuned
from sentis.backends.gpu.blocking import Blocking
from sentis.backends.gpu.checks import with_checks
from sentis.backends.gpu.executable import Bindable, Checks, GPUExecutable
from sentis.backends.gpu.generating import Generator
from sentis.backends.gpu.loads import device_words
from sentis.backends.gpu.lower import lower
from sentis.backends.gpu.primitives import PackedConv, PaddedMatMul
from sentis.backends.gpu.shader import Target
from sentis.backends.gpu.spreading import spread_long_sums
from sentis.backends.gpu.tuning import Tuning
from sentis.errors import ModelError
from sentis.ir.dtypes import Shape, word_type
from sentis.ir.symbols import Tape, capacity, highest, typical
from sentis.ir.value import Value, walk
from sentis.memory.data import BufferMemory, Data, Memory, TextureMemory, texture_format
from sentis.memory.layout import HOST, PICTURE, ROW_MAJOR_BUFFER, Layout, default_axis
from sentis.memory.pool import SHADER_SHARING_WORDS
from sentis.plan.fuse import fuse, is_elementwise
from sentis.plan.memory import FreeRegisters, Register, assign_registers
from sentis.plan.rewrite import in_order, is_computed, stored

AMPLE_WORDS = 2**20
"""A plan for a range of sizes sets aside this much for an intermediate value that may need it."""


class GPUBackend:
    """GPUCompute keeps its values in buffers, and GPUPixel in textures. Each reads tensors from both."""

    def __init__(self, medium: Literal["buffer", "texture"]) -> None:
        gpu = device()
        self._target = Target(medium, gpu.limits, tuned.table_for(medium))
        # A buffer takes an array as it lies, where a texture would have the host pack it.
        self._most_uploaded_words = gpu.limits.storage_bytes // 4 if medium == "buffer" else gpu.limits.buffer_texels
        # Both live for as long as some plan of this worker uses them.
        self._weights: WeakKeyDictionary[Value, dict[Layout, Memory]] = WeakKeyDictionary()
        self._scratch: WeakKeyDictionary[Bindable, Register] = WeakKeyDictionary()

    @cached_property
    def with_doubles(self) -> CPUBackend:
        return CPUBackend()

    def reading_layout(self, layout: Layout, shape: Shape) -> Layout:
        if layout.medium != "host":
            return layout
        if math.prod(shape) <= self._most_uploaded_words:
            return ROW_MAJOR_BUFFER
        is_image = len(shape) == 4 and shape[3] > 4
        return Layout("texture", 1 if is_image else default_axis(shape))

    def can_hold(self, shape: Shape, axis: int | None) -> bool:
        return not self._target.excess(shape, Layout(self._target.medium, axis))

    def compile(
        self,
        inputs: Mapping[Value, Layout],
        outputs: Sequence[Value],
        *,
        tape: Tape | None = None,
        as_picture: bool = False,
    ) -> GPUExecutable:
        outputs, problems = with_checks(outputs)
        target, most_reads = self._target, self._most_reads(outputs)
        spread = spread_long_sums(outputs, target.tuning, self.can_hold)
        lowered = lower(spread, target.tuning, most_reads, self._most_patch_words(), self.can_hold)
        made = self.reading_layout(HOST, ())  # By the runner: random words, and tables that follow from sizes.
        inputs = {x: inputs.get(x, made) for x in in_order(lowered) if not (x.operands or x.known)}
        blocking = Blocking(inputs, self.can_hold)
        values = blocking.with_copies(lowered)
        if target.medium == "texture":
            # An output is written a texel at a time, so it is quicker to compute a heavy one in tiles and copy it.
            heavy = _heavy_outputs(values, target.tuning)
            values = [stored(value, blocking.axis(value)) if value in heavy else value for value in values]
        results = [
            stored(value, PICTURE.axis if as_picture else blocking.axis(value), place)
            for place, value in enumerate(values)
        ]
        axes = blocking.axes(results)
        kernels = fuse(results, axes, most_reads)
        layouts, leased = {**inputs}, set(results)
        for root in (kernel.root for kernel in kernels):
            layouts[root] = PICTURE if as_picture and root in leased else self._layout(root, axes[root], root in leased)
        generator = Generator(layouts, axes, target)
        layouts |= {
            kernel.root: generator.shader(kernel).scratch_layout()
            for kernel in kernels
            if kernel.root not in leased and layouts[kernel.root].medium == "texture"
        }
        read = list(dict.fromkeys(value for kernel in kernels for value in kernel.reads if value in inputs))
        for value in (*(kernel.root for kernel in kernels), *read):
            self._check_fit(value, layouts[value])
        registers = assign_registers(
            kernels, lambda root: None if root in leased else self._demand(root, layouts[root])
        )
        scratch = self._scratch_for(set(registers.values()))

        def memory_of(value: Value, layout: Layout) -> Bindable | None:
            if value in layouts:
                return scratch[registers[value]] if value in registers else None
            return self._weight(value, layout)

        result_layouts = [layouts.get(value, Layout(target.medium)) for value in results]
        checks = Checks(results.pop(), result_layouts.pop(), problems) if problems else None
        executable = GPUExecutable(read, results, result_layouts, checks, target, tape)
        # The driver compiles the earlier programs while the later ones are written.
        generated = [(kernel, generator.generate(kernel)) for kernel in reporting(Task.GENERATING, kernels)]
        for kernel, code in reporting(Task.COMPILING, generated):
            executable.add(kernel, layouts[kernel.root], code, memory_of)
        return executable

    def finish(self) -> None:
        device().finish()

    def scratch_memory(self) -> list[Bindable]:
        """What its plans keep for their intermediate values."""
        return list(self._scratch)

    def _layout(self, value: Value, axis: int | None, is_output: bool) -> Layout:
        """A texture holds far more than the buffer that a shader can write, so GPUCompute draws its largest values."""
        in_buffer = ROW_MAJOR_BUFFER if is_output else Layout("buffer", axis)
        fits = self._target.medium == "buffer" and not self._target.excess(value.shape, in_buffer)
        return in_buffer if fits else Layout("texture", axis)

    def _demand(self, value: Value, layout: Layout) -> tuple[Hashable, int]:
        limits = self._target.limits
        if layout.medium == "buffer":
            return None, capacity(layout.buffer_words(value.shape), AMPLE_WORDS, limits.storage_bytes // 4)
        (width, height), layers = layout.texture_size(value.shape), math.prod(layout.tile)
        rows = capacity(height, AMPLE_WORDS // (4 * width * layers), limits.texture_size)
        return (width, word_type(value.dtype), layers), rows

    def _most_reads(self, outputs: Sequence[Value]) -> int:
        """How many values one kernel may load. Each can take two bindings, for blocks and for single elements."""
        limits = self._target.limits
        bindings = limits.texture_units
        if limits.storage_bindings and any(4 * highest(x.size) > limits.buffer_texels for x in in_order(outputs)):
            bindings = min(bindings, limits.storage_bindings - 1)
        return bindings // 2

    def _most_patch_words(self) -> int:
        """The room for one of Winograd's tensors. GPUPixel has none, as a fragment cannot write a whole patch."""
        limits = self._target.limits
        return min(limits.storage_bytes // 4, limits.buffer_texels) if self._target.medium == "buffer" else 0

    def _weight(self, value: Value, layout: Layout) -> Memory:
        copies = self._weights.setdefault(value, {})
        if layout not in copies:
            self._check_fit(value, layout)
            data = Data.empty(value.shape, value.dtype, layout, SHADER_SHARING_WORDS)
            data.write(device_words(value))
            copies[layout] = data.memory
        return copies[layout]

    def _scratch_for(self, registers: set[Register]) -> dict[Register, Bindable]:
        """A worker's plans never run at once, so they share memory wherever it is large enough."""
        memories = {register: memory for memory, register in self._scratch.items()}
        spare, chosen = FreeRegisters(), {}
        for held in memories:
            spare.add(held)
        for register in sorted(registers, key=lambda register: -register.size):
            fitting = spare.take_fitting(register.kind, register.size)
            chosen[register] = memories[fitting] if fitting else _allocate(register)
            self._scratch[chosen[register]] = fitting or register
        return chosen

    def _check_fit(self, value: Value, layout: Layout) -> None:
        if layout.medium == "buffer" and layout.buffer_words(value.shape) <= self._target.limits.buffer_texels:
            return  # A buffer texture reads it, and one that is written was given a layout that fits.
        if excess := self._target.excess(value.shape, layout):
            where = f" in the model's {value.origin}" if value.origin else ""
            raise ModelError(f"A tensor shaped {value.shape}{where} {excess}. Use a smaller input, or another backend.")


def _heavy_outputs(outputs: Sequence[Value], tuning: Tuning) -> set[Value]:
    """Those that a large product or convolution would write, directly or through maps."""

    def is_heavy(value: Value) -> bool:
        if not (is_computed(value) and isinstance(value.primitive, PackedConv | PaddedMatMul)):
            return False
        return typical(value.size * value.operands[1].shape[-2]) >= tuning.least_tiled_cost

    return {x for x in outputs if any(map(is_heavy, walk([x], lambda value: not is_elementwise(value))))}


def _allocate(register: Register) -> Bindable:
    if register.kind is None:
        return BufferMemory(register.size)
    assert isinstance(register.kind, tuple)
    width, word, layers = register.kind
    if layers > 1:
        return Layers(width, register.size, layers, texture_format(word).value)
    return TextureMemory.pooled(width, register.size, word)
