"""Runs graphs on one backend, a stage after another: at once, or as fast as a caller takes the kernels."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from sentis.errors import ModelError
from sentis.ir import primitives as p
from sentis.ir.dtypes import FLOAT, INT32, Array
from sentis.ir.value import Value
from sentis.memory.data import Data
from sentis.memory.layout import HOST
from sentis.ops.graph import Graph
from sentis.plan.backend import Backend
from sentis.plan.cache import Item, Plan, Plans, mapped, tensors_in
from sentis.plan.trace import Trace, explained, results_of
from sentis.plan.work import RunParts, Work
from sentis.randomness import global_stream, new_stream


@dataclass
class RunReport:
    """What a worker's last run did."""

    dispatches: int = 0
    """The number of compute dispatches and draws."""
    hostOps: list[str] = field(default_factory=list)
    """The ONNX operators whose data a GPU worker had to compute on the CPU."""


@dataclass(frozen=True)
class Stretch:
    """Work that must all be run, in order, before the next stretch is asked for."""

    work: Sequence[tuple[Work, RunParts]]
    share: float
    """The fraction that it makes up of what was left of the run."""


class Runner:
    def __init__(self, backend: Backend) -> None:
        self.report = RunReport()
        self.backend = backend
        self.plans = Plans(backend)
        self._streams: dict[int | None, np.random.Generator] = {}

    def run_model(self, graph: Graph, inputs: Sequence[Data], into: Sequence[Data | None]) -> list[Data]:
        """Every output gets storage of its own: that of `into` where it fits, or else new."""
        with self._new_run():
            return self._run(graph, inputs, into)

    def stretches(
        self, graph: Graph, inputs: Sequence[Data], into: Sequence[Data | None]
    ) -> Generator[Stretch, None, list[Data]]:
        """The same run, for the caller to make. No other run may come between, as plans share their memory."""
        stage, items = self.plans.start(graph), list(inputs)
        with self._new_run():
            while True:
                plan = self.plans.find(stage, items, is_model=True)
                assert plan
                outputs = self._storage(plan, into if plan.trace.next is None else ())
                work = plan.work[:-1] if plan.trace.deferred else plan.work
                with plan.executable.in_parts(self._operands(plan, items), outputs) as runs:
                    yield Stretch(list(zip(work, runs, strict=True)), plan.trace.share)
                items = self._results(plan, items, outputs, is_model=True)
                if plan.trace.next is None:
                    return items
                if plan.trace.deferred:
                    yield Stretch([(plan.work[-1], self._deferred_in_place(plan.trace, items))], 0)
                stage = plan.trace.next

    def foresee(self, graph: Graph, inputs: Sequence[Data]) -> tuple[list[Plan], list[Data] | None]:
        """The plans of a later run, and storage for its outputs.

        It computes nothing, so where shapes depend on data it stops early and gives no storage.
        """
        stage, items, plans = self.plans.start(graph), list(inputs), []
        while (plan := self.plans.find(stage, items, is_model=True, may_read=False)) is not None:
            plans.append(plan)
            items = self._results(plan, items, self._storage(plan, ()), is_model=True)
            if plan.trace.next is None:
                return plans, items
            if plan.trace.deferred:
                node, deferred = plan.trace.deferred
                if deferred.like is None:
                    break
                likes = tuple(Data.empty(value.shape, value.dtype, HOST) for value in deferred.like)
                items[len(items) - len(deferred.operands) :] = results_of(node, likes)
            stage = plan.trace.next
        return plans, None

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Runs inside the block take no numbers from the real random streams."""
        streams, self._streams = self._streams, {None: new_stream(0)}
        try:
            yield
        finally:
            self._streams = streams

    def run(self, graph: Graph, items: Sequence[Item]) -> list[Item]:
        return self._run(graph, items, None)

    def read(self, tensor: Data | Value) -> Array:
        return tensor.numpy()

    def variable(self, item: Item) -> Item:
        if isinstance(item, np.ndarray):
            return Data.on_host(item, FLOAT if item.dtype.kind == "f" else item.dtype)
        return mapped(item, lambda leaf: Data.on_host(leaf.numpy(), leaf.dtype) if isinstance(leaf, Value) else leaf)

    @contextmanager
    def _new_run(self) -> Iterator[None]:
        self.report = RunReport()
        self.plans.runs += 1
        try:
            yield
        except MemoryError as error:
            raise ModelError(f"The model needs more memory than there is. Use a smaller input. {error}") from error

    def _run(self, graph: Graph, items: Sequence[Item], into: Sequence[Data | None] | None) -> list[Item]:
        stage, is_model = self.plans.start(graph), into is not None
        while True:
            plan = self.plans.find(stage, items, is_model)
            assert plan
            outputs = self._storage(plan, into if into and plan.trace.next is None else ())
            plan.executable.run(self._operands(plan, items), outputs)
            self.report.dispatches += plan.executable.dispatches
            items = self._results(plan, items, outputs, is_model)
            if plan.trace.next is None:
                return items
            stage, items = plan.trace.next, self._after_deferred(plan.trace, items)

    def _deferred_in_place(self, traced: Trace, items: list[Item]) -> RunParts:
        def run(parts: range) -> int:
            items[:] = self._after_deferred(traced, items)
            return 0  # What it runs counts itself.

        return run

    def _storage(self, plan: Plan, into: Sequence[Data | None]) -> list[Data]:
        storage = []
        for place, (value, layout) in enumerate(zip(plan.outputs, plan.executable.output_layouts, strict=True)):
            given = into[place] if into else None
            if given and (given.shape, given.layout) == (value.shape, layout):
                storage.append(Data(value.shape, value.dtype, layout, given.memory))
            else:
                storage.append(Data.empty(value.shape, value.dtype, layout))
        return storage

    def _operands(self, plan: Plan, items: Sequence[Item]) -> list[Data]:
        given = dict(zip(plan.inputs, tensors_in(items), strict=True))
        inputs = [given.get(value) or self._entropy(value) for value in plan.executable.inputs]
        return [x.moved(self.backend.reading_layout(x.layout, x.shape)) for x in inputs]

    def _entropy(self, value: Value) -> Data:
        assert isinstance(value.primitive, p.Entropy)
        seed = value.primitive.seed
        if seed is not None and seed not in self._streams:
            self._streams[seed] = new_stream(seed)
        stream = self._streams.get(seed) or global_stream()
        return Data.on_host(stream.integers(-(2**31), 2**31, value.shape, np.int32), INT32)

    def _results(self, plan: Plan, items: Sequence[Item], outputs: Sequence[Data], is_model: bool) -> list[Item]:
        if is_model and plan.trace.next is None:
            return list(outputs)
        tensors = dict(zip([*plan.inputs, *plan.outputs], [*tensors_in(items), *outputs], strict=True))
        return [mapped(entry, lambda value: value if value.known else tensors[value]) for entry in plan.trace.results]

    def _after_deferred(self, traced: Trace, items: list[Item]) -> list[Item]:
        if traced.deferred is None:
            return items
        node, deferred = traced.deferred
        first_operand = len(items) - len(deferred.operands)
        is_gpu = self.backend.reading_layout(HOST, ()) != HOST
        if deferred.on_host and is_gpu and node.operator not in self.report.hostOps:
            self.report.hostOps.append(node.operator)
        try:
            results = deferred.run(self, *items[first_operand:])
        except ModelError:
            raise
        except (ValueError, IndexError, OverflowError) as error:
            raise explained(node, error, items[first_operand:]) from error
        return [*items[:first_operand], *results_of(node, tuple(results))]
