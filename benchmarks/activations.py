"""The memory that a run takes, beside the largest set of the model's tensors that are alive at once."""

import tracemalloc
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.feeds import Feed
from engine.graphics.layers import Layers
from sentis import BackendType, ModelLoader, Tensor, Worker
from sentis.backends.gpu.backend import GPUBackend
from sentis.ir import Value
from sentis.memory.data import BufferMemory, Memory, TextureMemory
from sentis.plan.fuse import is_anchor
from sentis.plan.rewrite import in_order, is_computed
from sentis.plan.simplify import simplify

WORD_BYTES = 4


@dataclass(frozen=True)
class Activations:
    """Both count inputs and outputs, and neither counts weights."""

    peak_bytes: int
    alive_bytes: int


def activations(model: Path, feed: Feed, backend: str) -> Activations:
    with ExitStack() as held:
        worker = held.enter_context(Worker(ModelLoader.Load(model), BackendType[backend]))
        tensors: dict[str, Tensor[Any]] = {name: held.enter_context(Tensor(array)) for name, array in feed.items()}
        worker.Schedule(tensors)
        runner = worker.live_execution().runner
        stages = [plan.outputs for plan in runner.plans.kept()]
        if isinstance(runner.backend, GPUBackend):
            outputs = WORD_BYTES * sum(value.size for value in stages[-1])
            peak = outputs + sum(map(_bytes_of, runner.backend.scratch_memory()))
        else:
            tracemalloc.start()  # NumPy reports its arrays to it, temporary ones too.
            held.callback(tracemalloc.stop)
            worker.Schedule(tensors)
            _, peak = tracemalloc.get_traced_memory()
    inputs = WORD_BYTES * sum(array.size for array in feed.values())
    alive = max(most_alive(simplify(stage, runner.backend.can_hold)) for stage in stages)
    return Activations(inputs + peak, inputs + WORD_BYTES * alive)


def most_alive(outputs: Sequence[Value]) -> int:
    """In elements, with no padding. A map or a view takes the place of the operands that end there."""
    computed = [value for value in in_order(outputs) if is_computed(value) and not value.known]
    last_reader = {operand: value for value in computed for operand in value.operands}
    alive: set[Value] = set()
    most = 0
    for value in computed:
        with_operands = alive | {value}
        alive = with_operands - {x for x in value.operands if last_reader[x] is value and x not in outputs}
        most = max(most, sum(x.size for x in (with_operands if is_anchor(value) else alive)))
    return most


def _bytes_of(memory: Memory | Layers) -> int:
    if isinstance(memory, Layers):
        return 4 * WORD_BYTES * memory.texels
    if isinstance(memory, BufferMemory):
        return memory.buffer.size
    assert isinstance(memory, TextureMemory)
    return 4 * WORD_BYTES * memory.surface.width * memory.surface.height
