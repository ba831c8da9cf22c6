"""A snapshot of a model's editable lists, and the graph that it describes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper

from sentis.enums import DataType
from sentis.errors import ModelError
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, INT32, DType, held_as
from sentis.model import protos
from sentis.model.importer import Importer
from sentis.model.onnx_values import element_type
from sentis.model.parts import OMITTED, Operation, Weights
from sentis.model.source import Source
from sentis.ops.graph import Graph, Inline

ELEMENT_TYPES: dict[DataType, DType] = {
    DataType.Float: FLOAT,
    DataType.Int: INT32,
    DataType.Short: np.dtype(np.int16),
    DataType.Byte: np.dtype(np.uint8),
}


@dataclass(frozen=True)
class Wiring:
    """Everything that decides what a model computes. Equal wirings of one source share a graph."""

    inputs: tuple[tuple[int, DataType], ...]
    outputs: tuple[tuple[int, DataType], ...]
    layers: tuple[tuple[Operation, tuple[int, ...], tuple[int, ...]], ...]
    constants: tuple[tuple[int, Weights], ...]


def runnable(skeleton: ModelProto, constants: Mapping[str, Weights]) -> Graph:
    """The graph that a worker runs on the tensors that it is given."""
    inputs = skeleton.graph.input
    # The importer meets the constants as inputs, so that their numbers are not copied into a proto.
    listed = [*inputs, *(ValueInfoProto(name=name) for name in constants)]
    imported = Importer.for_model(skeleton).whole_graph(
        GraphProto(node=skeleton.graph.node, input=listed, output=skeleton.graph.output)
    )
    values = {name: weights.value for name, weights in constants.items()}
    graph = replace(imported, inputs=tuple(entry.name for entry in inputs), constants={**imported.constants, **values})
    types = [_input_type(entry) for entry in inputs]

    def from_tensors(*tensors: Value) -> Inline:
        return Inline(graph, [tensor.astype(dtype) for tensor, dtype in zip(tensors, types, strict=True)])

    return Graph.of(from_tensors, len(inputs), len(graph.outputs))


def _input_type(entry: ValueInfoProto) -> DType:
    dtype = element_type(entry.type)
    if dtype is None:
        raise ModelError(f"has an input, {entry.name!r}, that is not a tensor. Only tensors can be fed to a model.")
    held_as(dtype)
    return dtype


class Assembly(NamedTuple):
    """What the outputs depend on. In the skeleton, inputs have types but no shapes, and outputs only names."""

    skeleton: ModelProto
    constants: dict[str, Weights]
    names: dict[int, str]


def assemble(source: Source, wiring: Wiring, known_names: Mapping[int, str]) -> Assembly:
    names = _names(source, wiring, known_names)
    skeleton = ModelProto()
    skeleton.CopyFrom(source.skeleton)
    graph = skeleton.graph
    for field in ("input", "output", "node"):
        graph.ClearField(field)
    for index, data_type in wiring.inputs:
        dtype = source.type_of(names[index]) or ELEMENT_TYPES[data_type]
        graph.input.append(helper.make_tensor_value_info(names[index], helper.np_dtype_to_tensor_dtype(dtype), None))
    graph.output.extend(ValueInfoProto(name=names[index]) for index, _ in wiring.outputs)
    graph.node.extend(_node(source, *layer, names) for layer in wiring.layers)
    protos.sort_and_prune(graph)

    readers = {entry.name: f"output {place}" for place, entry in enumerate(graph.output)}
    for node in reversed(graph.node):
        readers |= dict.fromkeys(filter(None, (*node.input, *protos.captures(node))), protos.label(node))
    constants = {
        names[index]: weights.converted(source.type_of(names[index]) or weights.dtype, f"The constant {index}")
        for index, weights in wiring.constants
        if names[index] in readers
    }
    defined = {*protos.defined_in(graph), *constants}
    for index, name in names.items():
        if name in readers and name not in defined:
            raise ModelError(
                f"has no input, constant or layer that gives index {index} ({name!r}), "
                f"which its {readers[name]} reads. Give that another index to read."
            )
    return Assembly(skeleton, constants, names)


def _names(source: Source, wiring: Wiring, known_names: Mapping[int, str]) -> dict[int, str]:
    """A name for each index in use, each of which must be given only once."""
    giver: dict[int, str] = {}
    givers = [(index, "an input") for index, _ in wiring.inputs]
    givers += [(index, "a constant") for index, _ in wiring.constants]
    for operation, _, writes in wiring.layers:
        givers += [(index, protos.label(operation.node)) for index in writes if index != OMITTED]
    for index, label in givers:
        if index in giver:
            raise ModelError(f"gets index {index} from both {giver[index]} and {label}. Remove one of them.")
        giver[index] = label
    read = [index for _, reads, _ in wiring.layers for index in reads if index != OMITTED]
    taken = {*protos.names_in(source.skeleton.graph), *known_names.values()}
    names = {}
    for index in dict.fromkeys([*giver, *read, *(index for index, _ in wiring.outputs)]):
        if not isinstance(index, int | np.integer) or index < 0:
            raise ModelError(f"uses {index!r} as an index. Give a whole number from 0, as model.IndexOf(name) does.")
        names[index] = known_names.get(index) or protos.claim(f"value_{index}", taken)
    return names


def _node(
    source: Source, operation: Operation, reads: Sequence[int], writes: Sequence[int], names: Mapping[int, str]
) -> NodeProto:
    label = protos.label(operation.node)
    if operation.opset != source.opset:
        raise ModelError(
            f"has opset {source.opset}, but its {label} comes from a model of opset {operation.opset}. "
            "Join models with Functional.Forward."
        )
    node = NodeProto()
    node.CopyFrom(operation.node)
    own = len(node.input) if operation.captures else len(reads)
    if len(reads) != own + len(operation.captures) or OMITTED in reads[own:]:
        raise ModelError(f"must give its {label} the {len(operation.captures)} inputs that its bodies read, last.")
    node.input[:] = [names.get(index, "") for index in reads[:own]]
    node.output[:] = [names.get(index, "") for index in writes]
    for body in protos.subgraphs(node):
        protos.rename(body, {old: names[index] for old, index in zip(operation.captures, reads[own:], strict=True)})
    return node
