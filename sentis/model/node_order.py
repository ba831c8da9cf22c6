"""Puts a graph's nodes in an order in which they can run."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sentis.errors import ModelError
from sentis.ops.graph import Node


def in_running_order(nodes: Sequence[Node], outputs: Sequence[str]) -> tuple[Node, ...]:
    """The nodes that `outputs` depend on. ONNX asks for sorted files, but not every exporter writes them."""
    producers = {name: node for node in nodes for name in node.outputs if name}
    sources: dict[Node, list[Node]] = {}
    wanted = [producers[name] for name in outputs if name in producers]
    while wanted:
        if (node := wanted.pop()) not in sources:
            sources[node] = [producers[name] for name in (*node.inputs, *node.captures) if name in producers]
            wanted += sources[node]
    places = {node: place for place, node in enumerate(nodes)}
    if all(places[source] < places[node] for node in sources for source in sources[node]):
        return tuple(node for node in nodes if node in sources)
    try:
        return tuple(TopologicalSorter(sources).static_order())
    except CycleError as error:
        raise ModelError(f"has a cycle: its {error.args[1][0]} depends on its own output. Export it again.") from None
