"""Reads an ONNX file into a Model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from engine.errors import suggest
from engine.watched import note_file
from sentis.callers import warn
from sentis.errors import ModelError
from sentis.model.model import Model
from sentis.model.protos import defined_in
from sentis.model.source import Source

UNNAMED = "The model"


def read_model(source: str | os.PathLike[str] | bytes | BinaryIO) -> Model:
    if isinstance(source, str | os.PathLike):
        return model_from_proto(read_proto(Path(source)), str(Path(source)))
    with _blamed_on(UNNAMED):
        proto = _parse(bytes(source) if isinstance(source, bytes | bytearray | memoryview) else source.read())
    return model_from_proto(proto)


def read_proto(path: Path) -> onnx.ModelProto:
    """The file as it is, whether or not we can run it."""
    note_file(path, check=read_model)
    with _blamed_on(str(path)):
        if path.suffix.lower() == ".sentis":
            raise ModelError("is in Unity's own format. Load the ONNX file that it was made from.")
        if path.is_dir():
            raise ModelError("is a folder. Name the ONNX file in it.")
        if not path.is_file():
            neighbours = [file.name for file in path.parent.glob("*.onnx")]
            raise ModelError(f"does not exist. {suggest(path.name, neighbours) if neighbours else 'Check the path.'}")
        proto = _parse(path.read_bytes())
        for tensor in filter(uses_external_data, proto.graph.initializer):
            note_file(path.parent / ExternalDataInfo(tensor).location)
        onnx.load_external_data_for_model(proto, str(path.parent))
        return proto


def model_from_proto(proto: onnx.ModelProto, label: str = UNNAMED) -> Model:
    """Takes `proto` apart, as a copy would hold the weights once more. Messages begin with `label`."""
    with _blamed_on(label):
        _drop_dangling_outputs(proto.graph, label)
        return Model._of(Source.taken_from(proto))


@contextmanager
def _blamed_on(label: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{label} {error}") from None
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{label} cannot be loaded: {error}") from None


def _parse(content: bytes) -> onnx.ModelProto:
    try:
        proto = onnx.load_model_from_string(content)
    except DecodeError:
        proto = onnx.ModelProto()
    if not proto.graph.output:
        raise ModelError("is not a whole ONNX model. Export or download it again.")
    return proto


def _drop_dangling_outputs(graph: onnx.GraphProto, label: str) -> None:
    defined = set(defined_in(graph))
    dangling = [entry for entry in graph.output if entry.name not in defined]
    names = ", ".join(repr(entry.name) for entry in dangling)
    if len(dangling) == len(graph.output):
        raise ModelError(f"has no node that produces its outputs ({names}). Export it again.")
    if dangling:
        warn(f"{label} declares outputs that nothing produces, which are left out: {names}.")
    for entry in dangling:
        graph.output.remove(entry)
