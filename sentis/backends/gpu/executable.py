"""A plan as a flat list of prebound calls. Only the inputs and outputs are bound anew for each run."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from engine.graphics.kernels import Dispatch, Draw, KernelCall, flush, publish_dispatches
from engine.graphics.layers import Layers
from engine.graphics.programs import begin_draws
from engine.graphics.progress import Task, report, reporting
from engine.graphics.surface import Surface
from sentis.backends.gpu.shader import Generated, Launch, Target
from sentis.ir.symbols import Tape, typical
from sentis.ir.value import Value
from sentis.memory.data import BufferMemory, Data, Memory, TextureMemory
from sentis.memory.layout import Layout
from sentis.memory.verdicts import Verdict, still_open
from sentis.plan.fuse import Kernel
from sentis.plan.work import RunParts, Work, kind_of, nodes_of, share_of

Bindable: TypeAlias = Memory | Layers


class Checks(NamedTuple):
    """The output that no caller sees, and the node and the reason for each check that it can name."""

    verdict: Value
    layout: Layout
    problems: Sequence[tuple[str, str]]


@dataclass
class GPUExecutable:
    inputs: Sequence[Value]
    outputs: Sequence[Value]
    output_layouts: Sequence[Layout]
    checks: Checks | None
    target: Target
    tape: Tape | None
    dispatches: int = 0
    _steps: list[Callable[[], None]] = field(default_factory=list)
    _kernels: list[tuple[Kernel, int, int, Sequence[KernelCall]]] = field(default_factory=list)
    """Each with its cost, its number of parts and its calls."""
    _launches: dict[int, tuple[Launch, list[KernelCall]]] = field(default_factory=dict)
    """By identity, as kernels of one form share them."""
    _sized_for: object = None
    _has_run: bool = False
    """Some drivers put off most of the compiling until then."""
    _slots: list[tuple[Value, Callable[[Bindable], None]]] = field(default_factory=list)
    _prebound: list[tuple[Value, Bindable]] = field(default_factory=list)
    """Keeps weights in the worker's cache, and intermediates out of the pool."""
    _read: set[Hashable] = field(default_factory=set)
    _written: set[Hashable] = field(default_factory=set)
    """What dispatches have touched since the last barrier."""

    def add(
        self,
        kernel: Kernel,
        layout: Layout,
        generated: Generated,
        memory_of: Callable[[Value, Layout], Bindable | None],
    ) -> None:
        """`memory_of` gives None for an input or an output."""
        (program, launches, sampled, blocks, cost), is_draw = generated, layout.medium != "buffer"
        kind, calls = Draw if is_draw else Dispatch, list[KernelCall]()
        for launch in launches:
            calls.append(kind(program, [0] * len(launch.numbers), len(sampled), len(blocks) + (not is_draw)))
            self._launches.setdefault(id(launch), (launch, []))[1].append(calls[-1])
        if is_draw and begin_draws not in self._steps[:1]:
            self._steps.insert(0, begin_draws)
        for call in calls:
            bindings = [
                *((s.value, s.layout, partial(_sample, call, unit, s.texel_format)) for unit, s in enumerate(sampled)),
                *((s.value, s.layout, partial(_bind_block, call, binding)) for binding, s in enumerate(blocks)),
                (kernel.root, layout, partial(_write_to, call, len(blocks))),
            ]
            for value, its_layout, bind in bindings:
                if memory := memory_of(value, its_layout):
                    bind(memory)
                    self._prebound.append((value, memory))
                else:
                    self._slots.append((value, bind))
            self._steps.append(call.run)
        self.dispatches += len(calls)
        self._kernels.append((kernel, cost, sum(typical(launch.units) for launch in launches), calls))
        if self.target.medium == "buffer":
            *read, written = (memory_of(value, its_layout) or value for value, its_layout, _ in bindings)
            calls[0].waits = self._is_hazard(set(read), written)

    def run(self, inputs: Sequence[Data], outputs: Sequence[Data]) -> None:
        verdicts = self._bind(inputs, outputs)
        for step in self._steps if self._has_run else reporting(Task.FIRST_RUN, self._steps):
            step()
        self._publish(outputs, verdicts)

    def work(self) -> list[Work]:
        return [_work(*entry) for entry in self._kernels]

    @contextmanager
    def in_parts(self, inputs: Sequence[Data], outputs: Sequence[Data]) -> Iterator[list[RunParts]]:
        verdicts = self._bind(inputs, outputs)
        yield [partial(self._run_parts, place) for place in range(len(self._kernels))]
        self._publish(outputs, verdicts)

    def _bind(self, inputs: Sequence[Data], outputs: Sequence[Data]) -> list[Verdict]:
        """Returns the verdicts that the outputs will depend on."""
        if self._sized_for is not (sizes := self.tape.values if self.tape else ()):
            self._resize()
            self._sized_for = sizes
        given = dict(zip([*self.inputs, *self.outputs], [*inputs, *outputs], strict=True))
        verdicts = still_open([verdict for data in inputs for verdict in data.memory.verdicts])
        if checks := self.checks:
            given[checks.verdict] = place = Data.empty((), checks.verdict.dtype, checks.layout)
            verdicts.append(Verdict(place.request, checks.problems))
        for value, bind in self._slots:
            bind(given[value].memory)
        return verdicts

    def _resize(self) -> None:
        for launch, calls in self._launches.values():
            numbers, (first, units, width, cost) = list(map(int, launch.numbers)), map(int, launch[1:])
            for call in calls:
                call.resize(numbers, first, units, width)
                call.load = cost / self.target.tuning.submission_cost

    def _run_parts(self, place: int, parts: range) -> int:
        """The parts of a kernel stand for the groups or rows of its calls, one after another."""
        _, _, count, calls = self._kernels[place]
        if not self._has_run:
            report(Task.FIRST_RUN, place / len(self._kernels))
        first, made, units = 0, 0, share_of(sum(call.parts for call in calls), parts, count)
        for call in calls:
            if own := range(max(units.start - first, 0), min(units.stop - first, call.parts)):
                call.run_parts(own)
                flush()
                made += 1
            first += call.parts
        if self._written:
            publish_dispatches()  # The run may be dropped here, and its memory go to the next.
        return made

    def _publish(self, outputs: Sequence[Data], verdicts: Sequence[Verdict]) -> None:
        self._has_run = True
        if self._written:
            publish_dispatches()
        for data in outputs:
            data.memory.note_write()
            data.memory.verdicts = verdicts

    def _is_hazard(self, read: set[Hashable], written: Hashable) -> bool:
        is_first = not self._written  # Work from before the plan may still be reading anything that it writes.
        is_hazard = is_first or bool(read & self._written) or written in self._read or written in self._written
        if is_hazard:
            self._read, self._written = set(), set()
        self._read |= read
        self._written.add(written)
        return is_hazard


def _work(kernel: Kernel, cost: int, parts: int, calls: Sequence[KernelCall]) -> Work:
    kind = kind_of(kernel.anchor) if kernel.anchor is not None else "elementwise"
    return Work(nodes_of(kernel.inlined()), kind, kernel.root.shape, cost, parts)


def _sample(call: KernelCall, unit: int, texel_format: str, memory: Bindable) -> None:
    if isinstance(memory, BufferMemory):
        call.sample_buffer(unit, memory.buffer, texel_format)
    else:
        call.sample_surface(unit, _texture(memory))


def _bind_block(call: KernelCall, binding: int, memory: Bindable) -> None:
    assert isinstance(memory, BufferMemory)
    call.bind_block(binding, memory.buffer)


def _write_to(call: KernelCall, binding: int, memory: Bindable) -> None:
    if isinstance(call, Draw):
        call.aim_at(_texture(memory))
    else:
        _bind_block(call, binding, memory)


def _texture(memory: Bindable) -> Surface | Layers:
    assert isinstance(memory, TextureMemory | Layers)
    return memory.surface if isinstance(memory, TextureMemory) else memory
