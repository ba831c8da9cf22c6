"""Calls a graph's operators on values, until the graph ends or a node must wait for a run's results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from engine.graphics.progress import Task, report
from sentis.errors import ModelError
from sentis.ir import primitives as p
from sentis.ir.symbols import is_symbolic
from sentis.ir.value import NeedsNumbers, Value, originating_in, walk
from sentis.ops.graph import Closure, Deferred, Entry, Graph, Inline, Node
from sentis.plan.doubles import needs_doubles

Scope: TypeAlias = object
Name: TypeAlias = tuple[Scope, str]

MOST_KEYED_NUMBERS = 64
"""Integer inputs up to this size join the plan's key when a shape or a branch is computed from them."""


class Frame(NamedTuple):
    """One use of a graph, and the place of its next node."""

    graph: Graph
    scope: Scope
    place: int = 0

    @property
    def node(self) -> Node:
        return self.graph.nodes[self.place]

    def advanced(self) -> "Frame":
        return Frame(self.graph, self.scope, self.place + 1)

    def named(self, *names: str) -> list[Name]:
        return [(self.scope, name) for name in names]

    def read(self, entries: Mapping[Name, Entry], *names: str) -> list[Entry]:
        constants = self.graph.constants
        return [entries.get((self.scope, name), constants.get(name)) if name else None for name in names]


class Site(NamedTuple):
    """Where a size comes from: an axis of a stage's variable, or one of its numbers."""

    place: int
    leaf: int
    axis: int
    is_number: bool = False


@dataclass(eq=False)
class Stage:
    """The rest of a graph, from its start or from a cut."""

    frames: Sequence[Frame]
    """Each but the last is at the node that the next one stands in for."""
    variables: Sequence[Name]
    known: Mapping[Name, Entry] = field(default_factory=dict)
    keyed: set[int] = field(default_factory=set)
    """The places of the variables whose numbers the trace depends on."""
    varying: set[Site] = field(default_factory=set)
    unforeseen: set[int] = field(default_factory=set)
    """After a plan for a range of sizes, the places of the variables whose sizes come from data."""
    follows_a_range: bool = False
    _last_sizes: dict[Site, int] = field(default_factory=dict)

    def note_sizes(self, sizes: Mapping[Site, int]) -> list[bool]:
        """Whether each is worth a symbol. A size of 0 or 1 changes too much of a plan."""
        self.varying.update(site for site, size in sizes.items() if self._last_sizes.get(site, size) != size)
        self._last_sizes.update(sizes)
        return [
            size > 1
            and (site in self.varying or site.place in self.unforeseen or (site.is_number and self.follows_a_range))
            for site, size in sizes.items()
        ]

    @staticmethod
    def start(graph: Graph) -> "Stage":
        frame = Frame(graph, object())
        return Stage([frame], frame.named(*graph.inputs, *graph.captures))


@dataclass
class Trace:
    results: list[Entry]
    """The graph's outputs; or the next stage's variables, with the deferred operator's operands in place of its own."""
    next: Stage | None = None
    deferred: tuple[Node, Deferred] | None = None
    share: float = 1.0
    """The fraction of the stage's nodes that come before the cut."""

    def hand_on(self) -> None:
        """Tells the next stage which sizes will vary, so that it need not find that out over several runs."""
        if self.next:
            passed = len(self.results) - len(self.deferred[1].operands if self.deferred else ())
            self.next.follows_a_range, self.next.unforeseen = True, set(range(passed, len(self.next.variables)))
            for place, entry in enumerate(self.results[:passed]):
                for leaf, value in enumerate(leaves([entry])):
                    self.next.varying |= {
                        Site(place, leaf, n) for n, size in enumerate(value.shape) if is_symbolic(size)
                    }


class KeyGrew(Exception):
    """More of the stage's variables are keyed now, so it must be traced again with their numbers."""


def trace(stage: Stage, arguments: Sequence[Entry], has_doubles: bool = True) -> Trace:
    names = {**stage.known, **dict(zip(stage.variables, arguments, strict=True))}
    frames, called = list(stage.frames), 0
    while True:
        frame = frames[-1]
        if frame.place == len(frame.graph.nodes):
            result: Any = tuple(frames.pop().read(names, *frame.graph.outputs))
            if not frames:
                return Trace(list(result))
            frame = frames[-1]
        else:
            report(Task.TRACING, _share(called, frames))
            entries = frame.read(names, *frame.node.inputs, *frame.node.captures)
            try:
                result = _call(frame.node, entries)
            except NeedsNumbers as need:
                _key_if_small(stage, arguments, need.value)
                return replace(_cut_for_numbers(stage, names, frames, need.value), share=_share(called, frames))
            if not has_doubles and needs_doubles(_values_in(result), list(leaves(entries))):
                result = _in_doubles(frame.node, entries, result)
        node = frame.node
        if isinstance(result, Deferred):
            cut = _cut(names, [*frames[:-1], frame.advanced()], frame.named(*node.outputs))
            return Trace([*cut.results, *result.operands], cut.next, (node, result), _share(called, frames))
        if isinstance(result, Inline):
            inner = Stage.start(result.graph)
            names.update(zip(inner.variables, result.arguments, strict=True))
            frames += inner.frames
        else:
            names.update(zip(frame.named(*node.outputs), results_of(node, result), strict=True))
            frames[-1] = frame.advanced()
        called += 1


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
    inputs, captured = entries[: len(node.inputs)], iter(entries[len(node.inputs) :])
    attributes = dict(node.attributes)
    for name, graph in attributes.items():
        if isinstance(graph, Graph):
            attributes[name] = Closure(graph, tuple(next(captured) for _ in graph.captures))
    try:
        with originating_in(str(node) if node.operator else ""):
            return node.function(*inputs, **attributes)
    except ModelError:
        raise
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, MemoryError) as error:
        raise explained(node, error, inputs) from error


def _values_in(result: Any) -> list[Value]:
    if isinstance(result, Deferred | Inline):
        result = tuple(result.operands if isinstance(result, Deferred) else result.arguments)
    return list(leaves(result if isinstance(result, tuple) else [result]))


def _in_doubles(node: Node, entries: Sequence[Entry], result: Any) -> Deferred:
    reads = tuple(f"in{place}" for place in range(len(entries)))
    own = replace(node, inputs=reads[: len(node.inputs)], captures=reads[len(node.inputs) :])
    own = replace(own, outputs=tuple(name and f"out{place}" for place, name in enumerate(node.outputs)))
    graph = Graph((own,), reads, own.outputs)
    like = result if isinstance(result, tuple) else (result,)
    is_plain = all(isinstance(each, Value) for each in like)
    return Deferred(
        lambda machine, *items: machine.run_in_doubles(graph, items), entries, True, like if is_plain else None
    )


def _share(called: int, frames: Sequence[Frame]) -> float:
    return called / (called + sum(len(frame.graph.nodes) - frame.place for frame in frames))


def _key_if_small(stage: Stage, arguments: Sequence[Entry], needed: Value) -> None:
    sources = {value for value in walk([needed], _follows_from_sizes) if not _follows_from_sizes(value)}
    is_small = all(not (is_symbolic(x.size) or x.is_float) and x.size <= MOST_KEYED_NUMBERS for x in sources)
    if is_small or isinstance(needed.primitive, p.Input):
        places = {place for place, entry in enumerate(arguments) if sources.intersection(leaves([entry]))}
        if places - stage.keyed:
            stage.keyed |= places
            raise KeyGrew


def _follows_from_sizes(value: Value) -> bool:
    return value.known or isinstance(value.primitive, p.Table)


def _cut_for_numbers(stage: Stage, names: Mapping[Name, Entry], frames: Sequence[Frame], needed: Value) -> Trace:
    frame, node = frames[-1], frames[-1].node
    operands = {name: set(leaves([names.get(name)])) for name in frame.named(*node.inputs, *node.captures) if name[1]}
    sources = set(walk([needed], set().union(*operands.values()).__contains__))
    cut = _cut(names, frames, [])
    assert cut.next
    cut.next.keyed = {place for place, name in enumerate(cut.next.variables) if sources & operands.get(name, set())}
    newly_keyed = {cut.next.variables[place] for place in cut.next.keyed} - {stage.variables[n] for n in stage.keyed}
    if frames == stage.frames and not newly_keyed:
        raise ModelError(f"The model's {node} needs numbers that it computes itself.")
    return cut


def _cut(names: Mapping[Name, Entry], frames: Sequence[Frame], arriving: Sequence[Name]) -> Trace:
    # A frame that waits for another has read its node's inputs already.
    ahead = {frame.scope: frame if frame is frames[-1] else frame.advanced() for frame in frames}
    live = {
        (scope, name): entry
        for (scope, name), entry in names.items()
        if scope in ahead and ahead[scope].graph.last_readers.get(name, -1) >= ahead[scope].place
    }
    known = {name: entry for name, entry in live.items() if all(value.known for value in leaves([entry]))}
    computed = [name for name in live if name not in known]
    return Trace([live[name] for name in computed], Stage(list(frames), [*computed, *arriving], known))
