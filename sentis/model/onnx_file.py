"""Reads an ONNX file into a Model."""

import os
from pathlib import Path
from typing import BinaryIO

import onnx
from google.protobuf.message import DecodeError

from engine.errors import suggest
from sentis.callers import warn
from sentis.enums import DataType
from sentis.errors import ModelError
from sentis.ir import Value
from sentis.ir.dtypes import DType, held_as, is_float
from sentis.model.importer import Importer
from sentis.model.model import Model
from sentis.model.onnx_values import declared_sizes, element_type
from sentis.ops.graph import Graph, Inline
from sentis.shapes import DynamicTensorShape


def read_model(source: str | os.PathLike[str] | bytes | BinaryIO) -> Model:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    label = str(path or "The model")
    try:
        return _model(_parse(source) if path is None else _parse_file(path), label)  # type: ignore[arg-type]
    except ModelError as error:
        raise ModelError(f"{label} {error}") from None
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{label} cannot be loaded: {error}") from None


def model_from_proto(proto: onnx.ModelProto) -> Model:
    return read_model(proto.SerializeToString())


def _parse_file(path: Path) -> onnx.ModelProto:
    if path.suffix.lower() == ".sentis":
        raise ModelError("is in Unity's own format. Load the ONNX file that it was made from.")
    if not path.is_file():
        neighbours = [file.name for file in path.parent.glob("*.onnx")]
        raise ModelError(f"does not exist. {suggest(path.name, neighbours) if neighbours else 'Check the path.'}")
    proto = _parse(path.read_bytes())
    onnx.load_external_data_for_model(proto, str(path.parent))
    return proto


def _parse(source: bytes | BinaryIO) -> onnx.ModelProto:
    content = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else source.read()
    try:
        proto = onnx.load_model_from_string(content)
    except DecodeError:
        proto = onnx.ModelProto()
    if not proto.graph.output:
        raise ModelError("is not a whole ONNX model. Export or download it again.")
    return proto


def _model(proto: onnx.ModelProto, label: str) -> Model:
    _drop_dangling_outputs(proto.graph, label)
    graph = Importer.for_model(proto).whole_graph(proto.graph)
    declared = [entry for entry in proto.graph.input if entry.name in graph.inputs]
    types = [_input_type(entry) for entry in declared]

    def from_tensors(*tensors: Value) -> Inline:
        return Inline(graph, [tensor.astype(dtype) for tensor, dtype in zip(tensors, types, strict=True)])

    model = Model(
        Graph.of(from_tensors, len(declared), len(graph.outputs)),
        [Model.Input(e.name, _data_type(dtype), _shape(e)) for e, dtype in zip(declared, types, strict=True)],
        [Model.Output(entry.name, _data_type(element_type(entry.type))) for entry in proto.graph.output],
        proto.producer_name,
    )
    model._proto = proto
    return model


def _drop_dangling_outputs(graph: onnx.GraphProto, label: str) -> None:
    defined = {name for node in graph.node for name in node.output}
    defined |= {entry.name for entry in (*graph.input, *graph.initializer)}
    defined |= {sparse.values.name for sparse in graph.sparse_initializer}
    dangling = [entry for entry in graph.output if entry.name not in defined]
    names = ", ".join(repr(entry.name) for entry in dangling)
    if len(dangling) == len(graph.output):
        raise ModelError(f"has no node that produces its outputs ({names}). Export it again.")
    if dangling:
        warn(f"{label} declares outputs that nothing produces, which are left out: {names}.")
    for entry in dangling:
        graph.output.remove(entry)


def _input_type(entry: onnx.ValueInfoProto) -> DType:
    dtype = element_type(entry.type)
    if dtype is None:
        raise ModelError(f"has an input, {entry.name!r}, that is not a tensor. Only tensors can be fed to a model.")
    held_as(dtype)
    return dtype


def _data_type(dtype: DType | None) -> DataType:
    return DataType.Float if dtype is None or is_float(dtype) else DataType.Int


def _shape(entry: onnx.ValueInfoProto) -> DynamicTensorShape:
    sizes = declared_sizes(entry.type)
    return DynamicTensorShape._of_any_rank() if sizes is None else DynamicTensorShape(sizes)
