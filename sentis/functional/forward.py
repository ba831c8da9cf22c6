"""Runs a whole model inside a functional graph."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import onnx
from onnx import shape_inference

from sentis.enums import DataType
from sentis.functional.assembly import IR_VERSION
from sentis.functional.emit import Family, Operand, cast, source_of, spread, tensor
from sentis.functional.sources import Form, Source, Step, form_of, results
from sentis.functional.tensor import FunctionalTensor
from sentis.ir import Value
from sentis.ir.dtypes import DType, Shape, word_type
from sentis.model.importer import Importer
from sentis.model.model import Model
from sentis.model.writer import to_proto
from sentis.plan.trace import KeyGrew, Stage, trace


class Models(Family):
    @staticmethod
    def Forward(model: Model, *inputs: Operand | Sequence[Operand]) -> list[FunctionalTensor]:
        """The model's outputs for these inputs. Several uses of one model share its weights."""
        return _forward("Forward", model, spread(inputs))

    @staticmethod
    def ForwardWithCopy(model: Model, *inputs: Operand | Sequence[Operand]) -> list[FunctionalTensor]:
        """As Forward, with weights of its own, which can be edited apart."""
        return _forward("ForwardWithCopy", model, spread(inputs))


def _forward(call: str, model: Model, inputs: Sequence[Operand]) -> list[FunctionalTensor]:
    if not isinstance(model, Model):
        raise TypeError("it takes a Model first. Use ModelLoader.Load")
    if len(inputs) != len(model.inputs):
        raise ValueError(f"the model has {len(model.inputs)} input(s), but got {len(inputs)}")
    for entry, given in zip(model.inputs, map(tensor, inputs), strict=True):
        _check(entry, given)
    proto = to_proto(model)
    proto.ir_version = max(proto.ir_version, IR_VERSION)
    declared = [form_of(entry.type) for entry in proto.graph.input]
    sources = [_fitted(given, *form) for given, form in zip(inputs, declared, strict=True)]
    forms = _output_forms(proto, sources)
    outputs = results(Step(call, sources, output_count=len(forms), model=proto), forms)
    words = [cast(FunctionalTensor(source), word_type(source.dtype)).value_source for source in outputs]
    return [FunctionalTensor(replace(word, name=entry.name)) for word, entry in zip(words, model.outputs, strict=True)]


def _check(entry: Model.Input, given: FunctionalTensor) -> None:
    fits = (entry.dataType is DataType.Float) == (given.dataType is DataType.Float)
    if not (entry.shape.isRankDynamic or given.shape.isRankDynamic):
        fits &= entry.shape.rank == given.shape.rank
        fits &= all(-1 in sizes or sizes[0] == sizes[1] for sizes in zip(entry.shape, given.shape, strict=False))
    if not fits:
        raise ValueError(
            f"the input {entry.name!r} takes {entry.dataType}{entry.shape}, but got {given}. "
            "If the model works at other sizes, pass inputShapes to ModelLoader.Load"
        )


def _fitted(given: Operand, dtype: DType, shape: Shape | None) -> Source:
    source = source_of(cast(given, dtype))
    return replace(source, shape=shape) if source.shape is None else source


def _output_forms(proto: onnx.ModelProto, sources: Sequence[Source]) -> list[Form]:
    """Works them out anew, as the sizes that a file declares hold only for the inputs that it was exported with."""
    graph, declared = proto.graph, [form_of(entry.type) for entry in proto.graph.output]
    del graph.value_info[:]
    for entry, source in zip(graph.input, sources, strict=True):
        entry.type.CopyFrom(source.onnx_type())
    for entry in graph.output:
        entry.ClearField("type")
    if values := _traced(proto, sources):
        return [(value.dtype, value.shape) for value in values]
    inferred = graph.output
    with suppress(shape_inference.InferenceError):  # Such as for a user's own operator.
        inferred = shape_inference.infer_shapes(proto, data_prop=True).graph.output
    forms = []
    for entry, (declared_type, declared_shape) in zip(inferred, declared, strict=True):
        dtype, shape = form_of(entry.type) if entry.type.tensor_type.elem_type else (declared_type, None)
        forms.append((dtype, (-1,) * len(declared_shape) if shape is None and declared_shape is not None else shape))
    return forms


def _traced(proto: onnx.ModelProto, sources: Sequence[Source]) -> list[Value]:
    """The outputs, if their shapes follow from what is known of the inputs."""
    if not all(source.is_static for source in sources):
        return []
    stage = Stage.start(Importer.for_model(proto).whole_graph(proto.graph))
    try:
        traced = trace(stage, [source.stand_in() for source in sources])
    except KeyGrew:
        return []
    values = [value for value in traced.results if isinstance(value, Value)]
    return values if traced.next is None and len(values) == len(traced.results) else []
