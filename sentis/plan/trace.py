"""Calls a graph's operators on values, until the graph ends or a node must wait for a run's results."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from sentis.errors import ModelError
from sentis.ir import primitives as p
from sentis.ir.value import NeedsNumbers, Value, originating_in, walk
from sentis.ops.graph import Closure, Deferred, Entry, Graph, Inline, Node

Scope: TypeAlias = object
Name: TypeAlias = tuple[Scope, str]

MOST_KEYED_NUMBERS = 64
"""Integer inputs up to this size join the plan's key when a shape or a branch is computed from them."""


@dataclass(frozen=True)
class Step:
    """A node in the scope of one use of its graph."""

    node: Node
    reads: Scope
    writes: Scope

    @property
    def inputs(self) -> list[Name]:
        return [(self.reads, name) for name in (*self.node.inputs, *self.node.captures)]

    @property
    def outputs(self) -> list[Name]:
        return [(self.writes, name) for name in self.node.outputs]


@dataclass(eq=False)
class Stage:
    """The rest of a graph, from its start or from a cut."""

    steps: Sequence[Step]
    variables: Sequence[Name]
    known: Mapping[Name, Entry]
    outputs: Sequence[Name]
    keyed: set[int] = field(default_factory=set)
    """The places of the variables whose numbers the trace depends on."""

    @staticmethod
    def start(graph: Graph) -> "Stage":
        scope = object()
        return Stage(
            [Step(node, scope, scope) for node in graph.nodes],
            [(scope, name) for name in (*graph.inputs, *graph.captures)],
            {(scope, name): value for name, value in graph.constants.items()},
            [(scope, name) for name in graph.outputs],
        )


@dataclass
class Trace:
    results: list[Entry]
    """The graph's outputs; or the next stage's variables, with the deferred operator's operands in place of its own."""
    next: Stage | None = None
    deferred: tuple[Node, Deferred] | None = None
    share: float = 1.0
    """The fraction of the stage's nodes that come before the cut."""


class KeyGrew(Exception):
    """More of the stage's variables are keyed now, so it must be traced again with their numbers."""


def trace(stage: Stage, arguments: Sequence[Entry]) -> Trace:
    names = {**stage.known, **dict(zip(stage.variables, arguments, strict=True))}
    pending, called = deque(stage.steps), 0
    while pending:
        step, share = pending.popleft(), called / (called + len(pending) + 1)
        called += 1
        try:
            result = _call(step.node, [names[name] if name[1] else None for name in step.inputs])
        except NeedsNumbers as need:
            _key_if_small(stage, arguments, need.value)
            return replace(_cut_for_numbers(stage, names, [step, *pending], need.value), share=share)
        if isinstance(result, Deferred):
            cut = _cut(stage, names, pending, step.outputs)
            return Trace([*cut.results, *result.operands], cut.next, (step.node, result), share)
        if isinstance(result, Inline):
            inner = Stage.start(result.graph)
            names |= {**inner.known, **dict(zip(inner.variables, result.arguments, strict=True))}
            pending.extendleft(reversed([*inner.steps, _handover(inner, step)]))
        else:
            names.update(zip(step.outputs, results_of(step.node, result), strict=True))
    return Trace([names[name] for name in stage.outputs])


def results_of(node: Node, result: Any) -> tuple[Any, ...]:
    """One result for each output that the node names."""
    results = result if isinstance(result, tuple) else (result,)
    if any(node.outputs[len(results) :]):
        raise ModelError(f"{node} names {len(node.outputs)} outputs, but the operator gives {len(results)}.")
    return (*results, *[None] * len(node.outputs))[: len(node.outputs)]


def leaves(entries: Sequence[Any]) -> Iterator[Any]:
    """The tensors among entries, those inside sequences too."""
    for entry in entries:
        if isinstance(entry, list):
            yield from entry
        elif entry is not None:
            yield entry


def explained(node: Node, error: Exception, operands: Sequence[Any]) -> ModelError:
    shapes = ", ".join(str(tuple(operand.shape)) for operand in leaves(operands))
    return ModelError(f"The model's {node} cannot run on inputs shaped {shapes}: {error}.")


def _call(node: Node, entries: Sequence[Entry]) -> Any:
    inputs, captured = entries[: len(node.inputs)], list(entries[len(node.inputs) :])
    attributes = dict(node.attributes)
    for name, graph in attributes.items():
        if isinstance(graph, Graph):
            attributes[name] = Closure(graph, tuple(captured.pop(0) for _ in graph.captures))
    try:
        with originating_in(str(node) if node.operator else ""):
            return node.function(*inputs, **attributes)
    except ModelError:
        raise
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, MemoryError) as error:
        raise explained(node, error, inputs) from error


def _handover(inner: Stage, outer: Step) -> Step:
    """Gives the outputs of an inlined graph the names that its caller has for them."""
    scope = inner.outputs[0][0]
    names = tuple(name for _, name in inner.outputs)
    node = Node(lambda *entries: entries, names, outer.node.outputs, operator=outer.node.operator, name=outer.node.name)
    return Step(node, scope, outer.writes)


def _key_if_small(stage: Stage, arguments: Sequence[Entry], needed: Value) -> None:
    sources = {value for value in walk([needed], lambda value: value.known) if not value.known}
    is_small = all(value.size <= MOST_KEYED_NUMBERS and not value.is_float for value in sources)
    if is_small or isinstance(needed.primitive, p.Input):
        places = {place for place, entry in enumerate(arguments) if sources.intersection(leaves([entry]))}
        if places - stage.keyed:
            stage.keyed |= places
            raise KeyGrew


def _cut_for_numbers(stage: Stage, names: Mapping[Name, Entry], steps: Sequence[Step], needed: Value) -> Trace:
    operands = {name: set(leaves([names[name]])) for name in steps[0].inputs if name[1]}
    sources = set(walk([needed], set().union(*operands.values()).__contains__))
    cut = _cut(stage, names, steps, [])
    assert cut.next
    cut.next.keyed = {place for place, name in enumerate(cut.next.variables) if sources & operands.get(name, set())}
    if list(steps) == list(stage.steps) and cut.next.keyed <= stage.keyed:
        raise ModelError(f"The model's {steps[0].node} needs numbers that it computes itself.")
    return cut


def _cut(stage: Stage, names: Mapping[Name, Entry], steps: Sequence[Step], arriving: Sequence[Name]) -> Trace:
    read_later = dict.fromkeys([*(name for step in steps for name in step.inputs), *stage.outputs])
    live = {name: names[name] for name in read_later if name in names and name[1]}
    known = {name: entry for name, entry in live.items() if all(value.known for value in leaves([entry]))}
    computed = [name for name in live if name not in known]
    return Trace([live[name] for name in computed], Stage(list(steps), [*computed, *arriving], known, stage.outputs))
