"""Walking, renaming and sorting ONNX graphs, with the graphs nested in their nodes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from onnx import GraphProto, NodeProto

from sentis.errors import escaped
from sentis.model.node_order import in_running_order
from sentis.ops.graph import Node

FORWARD_DOMAIN = "sentis.forward"
"""Of the functions in which Functional.Forward keeps a model that it cannot convert to the common opset."""


def label(node: NodeProto) -> str:
    return f"node {node.name!r} ({escaped(node.op_type)})"


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def graphs_in(graph: GraphProto) -> Iterator[GraphProto]:
    """The graph itself, then those nested in it at any depth."""
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from graphs_in(inner)


def defined_in(graph: GraphProto) -> list[str]:
    names = [entry.name for entry in (*graph.input, *graph.initializer)]
    names += [sparse.values.name for sparse in graph.sparse_initializer]
    names += [name for node in graph.node for name in node.output if name]
    return list(dict.fromkeys(names))


def names_in(graph: GraphProto) -> set[str]:
    return {name for inner in graphs_in(graph) for name in defined_in(inner)}


def captures(node: NodeProto) -> tuple[str, ...]:
    """What the graphs among the node's attributes read from outside."""
    found = []
    for graph in subgraphs(node):
        own = {"", *defined_in(graph)}
        read = [name for inner in graph.node for name in (*inner.input, *captures(inner))]
        found += [name for name in (*read, *(entry.name for entry in graph.output)) if name not in own]
    return tuple(dict.fromkeys(found))


def claim(wanted: str, taken: set[str]) -> str:
    """A name like `wanted` that was free, and is now taken."""
    name, copies = wanted, 1
    while name in taken:
        copies += 1
        name = f"{wanted}_{copies}"
    taken.add(name)
    return name


def rename(graph: GraphProto, new_names: Mapping[str, str]) -> None:
    for inner in graphs_in(graph):
        sparse = (entry.values for entry in inner.sparse_initializer)
        for entry in (*inner.input, *inner.output, *inner.value_info, *inner.initializer, *sparse):
            entry.name = new_names.get(entry.name, entry.name)
        for node in inner.node:
            node.input[:] = [new_names.get(name, name) for name in node.input]
            node.output[:] = [new_names.get(name, name) for name in node.output]


def decode_names(graph: GraphProto) -> None:
    """Protobuf gives bytes for a name that is not UTF-8, and then refuses to take them back."""
    nodes = [node for inner in graphs_in(graph) for node in inner.node]
    names: set[Any] = {*names_in(graph), *(name for node in nodes for name in (node.name, *node.input))}
    if decoded := {name: name.decode(errors="backslashreplace") for name in names if not isinstance(name, str)}:
        rename(graph, decoded)
        for node in nodes:
            node.name = decoded.get(node.name, node.name)


def make_names_unique(graph: GraphProto) -> None:
    """Nested graphs may reuse a name. Afterwards each name means one value, so renaming can ignore scopes."""
    taken, uses = names_in(graph), Counter[str]()
    for inner in graphs_in(graph):
        names = defined_in(inner)
        uses.update(names)
        if new_names := {name: claim(f"{name}_{uses[name]}", taken) for name in names if uses[name] > 1}:
            rename(inner, new_names)


def set_nodes(graph: GraphProto, nodes: Iterable[NodeProto]) -> None:
    kept = list(nodes)
    del graph.node[:]
    graph.node.extend(kept)


def sort_and_prune(graph: GraphProto) -> None:
    """Leaves the nodes that the outputs depend on, each after those that it reads."""
    protos = {}
    for proto in graph.node:
        for inner in subgraphs(proto):
            sort_and_prune(inner)
        reads, writes = (*proto.input, *captures(proto)), tuple(proto.output)
        protos[Node(tuple, reads, writes, operator=proto.op_type, name=proto.name)] = proto
    set_nodes(graph, (protos[node] for node in in_running_order(list(protos), [entry.name for entry in graph.output])))
