"""Runs graphs on one backend: traces each stage once for its shapes, and replays the plan after that."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from sentis.errors import ModelError
from sentis.ir import primitives as p
from sentis.ir.dtypes import FLOAT, INT32, Array
from sentis.ir.value import Value, placeholder
from sentis.ops.graph import Graph
from sentis.plan.backend import Backend, Executable
from sentis.plan.rewrite import in_order
from sentis.plan.simplify import simplify
from sentis.plan.trace import KeyGrew, Stage, Trace, explained, leaves, results_of, trace
from sentis.randomness import global_stream, new_stream
from sentis.storage.layout import HOST
from sentis.storage.memory import Data

Item: TypeAlias = Any
"""An entry at run time: Data, a known Value, a list of those, or None."""

KEPT_PLANS = 16
MOST_PLANS = 512
"""One run of a model with loops or cuts uses many plans. Up to this many stay while they are in use."""


@dataclass
class RunReport:
    """What a worker's last run did."""

    dispatches: int = 0
    """The number of compute dispatches and draws."""
    hostOps: list[str] = field(default_factory=list)
    """The ONNX operators whose data a GPU worker had to compute on the CPU."""


@dataclass
class Plan:
    trace: Trace
    inputs: list[Value]
    """One for each Data among the stage's items."""
    outputs: list[Value]
    executable: Executable
    last_used: int = 0


class Runner:
    def __init__(self, backend: Backend) -> None:
        self.report = RunReport()
        self._backend = backend
        self._starts: WeakKeyDictionary[Graph, Stage] = WeakKeyDictionary()
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        self._streams: dict[int, np.random.Generator] = {}
        self._runs = 0

    def run_model(self, graph: Graph, inputs: Sequence[Data], into: Sequence[Data | None]) -> list[Data]:
        """Every output gets storage of its own: that of `into` where it fits, or else new."""
        self.report = RunReport()
        self._runs += 1
        try:
            return self._run(graph, inputs, into)
        except MemoryError as error:
            raise ModelError(f"The model needs more memory than there is. Use a smaller input. {error}") from error

    def allocate_outputs(self, graph: Graph, inputs: Sequence[Data]) -> list[Data] | None:
        """Storage for the outputs of a later run. It computes nothing, so it gives None if shapes depend on data."""
        stage, items = self._start(graph), list(inputs)
        while (plan := self._plan(stage, items, is_model=True, may_read=False)) is not None:
            items = self._results(plan, items, self._storage(plan, ()), is_model=True)
            if plan.trace.next is None:
                return items
            if plan.trace.deferred:
                node, deferred = plan.trace.deferred
                if deferred.like is None:
                    break
                likes = tuple(Data.empty(value.shape, value.dtype, HOST) for value in deferred.like)
                items[len(items) - len(deferred.operands) :] = results_of(node, likes)
            stage = plan.trace.next
        return None

    def run(self, graph: Graph, items: Sequence[Item]) -> list[Item]:
        return self._run(graph, items, None)

    def read(self, tensor: Data | Value) -> Array:
        return tensor.numpy()

    def variable(self, item: Item) -> Item:
        if isinstance(item, np.ndarray):
            return Data.on_host(item, FLOAT if item.dtype.kind == "f" else item.dtype)
        return _mapped(item, lambda leaf: Data.on_host(leaf.numpy(), leaf.dtype) if isinstance(leaf, Value) else leaf)

    def _run(self, graph: Graph, items: Sequence[Item], into: Sequence[Data | None] | None) -> list[Item]:
        stage, is_model = self._start(graph), into is not None
        while True:
            plan = self._plan(stage, items, is_model, may_read=True)
            assert plan
            outputs = self._storage(plan, into if into and plan.trace.next is None else ())
            self._execute(plan, items, outputs)
            items = self._results(plan, items, outputs, is_model)
            if plan.trace.next is None:
                return items
            stage, items = plan.trace.next, self._after_deferred(plan.trace, items)

    def _start(self, graph: Graph) -> Stage:
        if graph not in self._starts:
            self._starts[graph] = Stage.start(graph)
        return self._starts[graph]

    def _plan(self, stage: Stage, items: Sequence[Item], is_model: bool, may_read: bool) -> Plan | None:
        while may_read or not stage.keyed:
            keyed = [data for place in sorted(stage.keyed) for data in _tensors([items[place]])]
            numbers = {data: data.numpy().copy() for data in keyed}
            key = (stage, len(stage.keyed), *map(self._form, items), *(numbers[data].tobytes() for data in keyed))
            try:
                plan = self._plans.pop(key, None) or self._build(stage, items, numbers, is_model)
            except KeyGrew:
                continue
            self._keep(key, plan)
            return plan
        return None

    def _form(self, item: Item) -> Hashable:
        if isinstance(item, Data):
            return item.shape, item.dtype, self._backend.reading_layout(item.layout, item.shape)
        return tuple(map(self._form, item)) if isinstance(item, list) else item

    def _keep(self, key: Hashable, plan: Plan) -> None:
        self._plans[key], plan.last_used = plan, self._runs
        while len(self._plans) > KEPT_PLANS:
            is_in_use = next(iter(self._plans.values())).last_used >= self._runs - 1
            if is_in_use and len(self._plans) <= MOST_PLANS:
                break
            self._plans.popitem(last=False)

    def _build(self, stage: Stage, items: Sequence[Item], numbers: dict[Data, Array], is_model: bool) -> Plan:
        inputs, layouts = [], {}

        def stand_in(place: int, leaf: Data | Value) -> Value:
            if isinstance(leaf, Value):
                return leaf
            # By place: a keyed tensor may also fill a place that is not keyed, where a later run brings another.
            inputs.append(value := placeholder(leaf.shape, leaf.dtype, numbers[leaf] if place in stage.keyed else None))
            layouts[value] = self._backend.reading_layout(leaf.layout, leaf.shape)
            return value

        traced = trace(stage, [_mapped(item, partial(stand_in, place)) for place, item in enumerate(items)])
        if is_model and traced.next is None:
            if not all(isinstance(result, Value) for result in traced.results):
                raise ModelError("The model gives a sequence or an empty optional. Its outputs must be tensors.")
            outputs = list(leaves(traced.results))
        else:
            outputs = list(dict.fromkeys(v for v in leaves(traced.results) if not v.known and v not in layouts))
        simplified = simplify(outputs)
        for value in in_order(simplified):
            if isinstance(value.primitive, p.Entropy):
                layouts[value] = self._backend.reading_layout(HOST, value.shape)
        return Plan(traced, inputs, outputs, self._backend.compile(layouts, simplified))

    def _storage(self, plan: Plan, into: Sequence[Data | None]) -> list[Data]:
        storage = []
        for place, (value, layout) in enumerate(zip(plan.outputs, plan.executable.output_layouts, strict=True)):
            given = into[place] if into else None
            if given and (given.shape, given.layout) == (value.shape, layout):
                storage.append(Data(value.shape, value.dtype, layout, given.memory))
            else:
                storage.append(Data.empty(value.shape, value.dtype, layout))
        return storage

    def _execute(self, plan: Plan, items: Sequence[Item], outputs: Sequence[Data]) -> None:
        given = dict(zip(plan.inputs, _tensors(items), strict=True))
        inputs = [given.get(value) or self._entropy(value) for value in plan.executable.inputs]
        plan.executable.run([x.moved(self._backend.reading_layout(x.layout, x.shape)) for x in inputs], outputs)
        self.report.dispatches += plan.executable.dispatches

    def _entropy(self, value: Value) -> Data:
        assert isinstance(value.primitive, p.Entropy)
        seed = value.primitive.seed
        if seed is not None and seed not in self._streams:
            self._streams[seed] = new_stream(seed)
        stream = global_stream() if seed is None else self._streams[seed]
        return Data.on_host(stream.integers(-(2**31), 2**31, value.shape, np.int32), INT32)

    def _results(self, plan: Plan, items: Sequence[Item], outputs: Sequence[Data], is_model: bool) -> list[Item]:
        if is_model and plan.trace.next is None:
            return list(outputs)
        tensors = dict(zip([*plan.inputs, *plan.outputs], [*_tensors(items), *outputs], strict=True))
        return [_mapped(entry, lambda value: value if value.known else tensors[value]) for entry in plan.trace.results]

    def _after_deferred(self, traced: Trace, items: list[Item]) -> list[Item]:
        if traced.deferred is None:
            return items
        node, deferred = traced.deferred
        first_operand = len(items) - len(deferred.operands)
        is_gpu = self._backend.reading_layout(HOST, ()) != HOST
        if deferred.on_host and is_gpu and node.operator not in self.report.hostOps:
            self.report.hostOps.append(node.operator)
        try:
            results = deferred.run(self, *items[first_operand:])
        except ModelError:
            raise
        except (ValueError, IndexError, OverflowError) as error:
            raise explained(node, error, items[first_operand:]) from error
        return [*items[:first_operand], *results_of(node, tuple(results))]


def _mapped(entry: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(entry, list):
        return [function(leaf) for leaf in entry]
    return None if entry is None else function(entry)


def _tensors(items: Sequence[Item]) -> list[Data]:
    return [leaf for leaf in leaves(items) if isinstance(leaf, Data)]
