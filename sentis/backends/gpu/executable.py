"""A plan as a flat list of prebound calls. Only the inputs and outputs are bound anew for each run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from engine.graphics.kernels import Dispatch, Draw, KernelCall, flush, publish_dispatches
from sentis.backends.gpu.shader import Shader
from sentis.ir.value import Value
from sentis.storage.layout import Layout
from sentis.storage.memory import BufferMemory, Data, Memory, TextureMemory


@dataclass
class GPUExecutable:
    inputs: Sequence[Value]
    outputs: Sequence[Value]
    output_layouts: Sequence[Layout]
    dispatches: int = 0
    _steps: list[Callable[[], None]] = field(default_factory=list)
    _slots: list[tuple[Value, Callable[[Memory], None]]] = field(default_factory=list)
    _prebound: list[tuple[Value, Memory]] = field(default_factory=list)
    """Keeps weights in the worker's cache, and intermediates out of the pool."""
    _read: set[Hashable] = field(default_factory=set)
    _written: set[Hashable] = field(default_factory=set)
    """What dispatches have touched since the last barrier."""

    def add(self, shader: Shader, memory_of: Callable[[Value, Layout], Memory | None]) -> None:
        """`memory_of` gives None for an input or an output."""
        calls, sampled, blocks = shader.calls(), shader.loads.sampled, shader.loads.blocks
        for call in calls:
            bindings = [
                *((s.value, s.layout, partial(_sample, call, unit, s.texel_format)) for unit, s in enumerate(sampled)),
                *((s.value, s.layout, partial(_bind_block, call, binding)) for binding, s in enumerate(blocks)),
                (shader.root, shader.layout, partial(_write_to, call, len(blocks))),
            ]
            for value, layout, bind in bindings:
                if memory := memory_of(value, layout):
                    bind(memory)
                    self._prebound.append((value, memory))
                else:
                    self._slots.append((value, bind))
            self._steps += [call.run] if len(calls) == 1 else [call.run, flush]
        self.dispatches += len(calls)
        if isinstance(calls[0], Dispatch):
            *read, written = (memory_of(value, layout) or value for value, layout, _ in bindings)
            calls[0].waits = self._is_hazard(set(read), written)

    def run(self, inputs: Sequence[Data], outputs: Sequence[Data]) -> None:
        given = dict(zip([*self.inputs, *self.outputs], [*inputs, *outputs], strict=True))
        for value, bind in self._slots:
            bind(given[value].memory)
        for step in self._steps:
            step()
        if self._written:
            publish_dispatches()

    def _is_hazard(self, read: set[Hashable], written: Hashable) -> bool:
        is_hazard = bool(read & self._written) or written in self._read or written in self._written
        if is_hazard:
            self._read, self._written = set(), set()
        self._read |= read
        self._written.add(written)
        return is_hazard


def _sample(call: KernelCall, unit: int, texel_format: str, memory: Memory) -> None:
    if isinstance(memory, TextureMemory):
        call.sample_surface(unit, memory.surface)
    else:
        assert isinstance(memory, BufferMemory)
        call.sample_buffer(unit, memory.buffer, texel_format)


def _bind_block(call: KernelCall, binding: int, memory: Memory) -> None:
    assert isinstance(memory, BufferMemory)
    call.bind_block(binding, memory.buffer)


def _write_to(call: KernelCall, binding: int, memory: Memory) -> None:
    if isinstance(call, Draw):
        assert isinstance(memory, TextureMemory)
        call.target = memory.surface
    else:
        _bind_block(call, binding, memory)
