"""Measures how far a model's functions expand, and how deep its graphs go, before any of it is built."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from onnx import FunctionProto, NodeProto

from sentis.errors import ModelError
from sentis.model.protos import subgraphs

FunctionKey: TypeAlias = tuple[str, str, str]

MOST_LEVELS = 64
"""Of function calls and nested graphs together."""
MOST_EXPANDED_NODES = 1_000_000
TOO_DEEP = "nests its graphs and functions too deeply: the limits are 32 graphs, and 64 levels in all. Flatten it."
TOO_MANY = f"has functions that expand to more than {MOST_EXPANDED_NODES:,} nodes. Repeat work with a Loop instead."


class _Extent(NamedTuple):
    nodes: int
    levels: int


def check_nesting(nodes: Iterable[NodeProto], functions: Mapping[FunctionKey, FunctionProto]) -> None:
    measured: dict[FunctionKey, _Extent | None] = {}

    def of_function(key: FunctionKey, level: int) -> _Extent:
        if key not in measured:
            measured[key] = None
            defaults = [attribute.g.node for attribute in functions[key].attribute_proto]
            measured[key] = of_nodes([*functions[key].node, *(node for body in defaults for node in body)], level, 1)
        if (extent := measured[key]) is None:
            raise ModelError(f"has a function, {key[1]!r}, that calls itself. ONNX does not allow that.")
        return extent

    def of_nodes(nodes: Iterable[NodeProto], level: int, weight: int) -> _Extent:
        """Only nodes inside functions have weight: the file's size bounds the others."""
        if level > MOST_LEVELS:
            raise ModelError(TOO_DEEP)
        count = levels = 0
        for node in nodes:
            inner = [of_nodes(graph.node, level + 1, weight) for graph in subgraphs(node)]
            if (key := (node.domain, node.op_type, node.overload)) in functions:
                inner.append(of_function(key, level + 1))
            count += weight + sum(extent.nodes for extent in inner)
            levels = max([levels, *(extent.levels + 1 for extent in inner)])
        return _Extent(count, levels)

    whole = of_nodes(nodes, 0, 0)
    if whole.levels > MOST_LEVELS:
        raise ModelError(TOO_DEEP)
    if whole.nodes > MOST_EXPANDED_NODES:
        raise ModelError(TOO_MANY)


@dataclass
class Expansion:
    """Holds the same limits while functions are expanded. A graph that is passed to one cannot be measured before."""

    nodes: int = 0
    levels: int = 0

    @contextmanager
    def entering(self, nodes: int) -> Iterator[None]:
        self.nodes += nodes
        if self.levels > MOST_LEVELS or self.nodes > MOST_EXPANDED_NODES:
            raise ModelError(TOO_DEEP if self.levels > MOST_LEVELS else TOO_MANY)
        self.levels += 1
        yield
        self.levels -= 1
