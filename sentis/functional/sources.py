"""The graph behind functional tensors: ONNX nodes that point at their operands, with what is known of each result."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper, shape_inference

from sentis.ir import NeedsNumbers, Value, constant
from sentis.ir.dtypes import BOOL, INT32, Array, DType, Shape
from sentis.ir.value import SMALL, placeholder
from sentis.model.onnx_values import declared_sizes, element_type
from sentis.ops import registry
from sentis.ops.graph import Deferred

OPSET = 21
KEEP_MASKS = {"Concat", "Expand", "Gather", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"}
KEEP_MASKS |= {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "GatherElements", "Where", "Pad", "Trilu"}
KEEP_MASKS |= {"Mul", "Max", "Min", "ReduceMax", "ReduceMin", "ReduceProd"}

Form: TypeAlias = tuple[DType, Shape | None]
"""A type and a shape. An open size is -1, and the shape is None if even the rank is open."""


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """An input, a constant, a node or a whole model. Steps are numbered as they are made, which is a running order."""

    operator: str
    inputs: Sequence[Source | None] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    output_count: int = 1
    domain: str = ""
    model: onnx.ModelProto | None = None
    number: int = field(default_factory=itertools.count().__next__)


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """One result of a step."""

    step: Step
    place: int
    dtype: DType
    shape: Shape | None
    graph: object = None
    """The graph whose inputs it depends on."""
    array: Array | None = None
    is_mask: bool = False
    """Whether it holds the 0 and 1 of a comparison, which `~` swaps."""
    name: str = ""
    """What it is called as an output, unless it is given a name."""

    @property
    def is_static(self) -> bool:
        return self.shape is not None and -1 not in self.shape

    def stand_in(self) -> Value:
        assert self.shape is not None
        return placeholder(self.shape, self.dtype) if self.array is None else constant(self.array, self.dtype)

    def onnx_type(self) -> onnx.TypeProto:
        sizes = None if self.shape is None else [None if size < 0 else size for size in self.shape]
        return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(self.dtype), sizes)


def constant_source(array: Array) -> Source:
    return Source(Step("Constant"), 0, array.dtype, array.shape, array=array)


def results(step: Step, forms: Sequence[Form]) -> list[Source]:
    graphs = {source.graph for source in step.inputs if source and source.graph}
    if len(graphs) > 1:
        raise ValueError("its tensors belong to different graphs. Compile one graph, and Forward it in the other")
    graph = next(iter(graphs), None)
    return [Source(step, place, dtype, shape, graph) for place, (dtype, shape) in enumerate(forms)]


def standard_results(step: Step) -> list[Source]:
    """Our operators check a node most closely, and fold small constants. ONNX's inference also knows open sizes."""
    values = _traced(step)
    sources = results(step, _inferred(step) if values is None else [(value.dtype, value.shape) for value in values])
    for place, value in enumerate(values or ()):
        if value.known and value.size <= SMALL:
            sources[place] = replace(constant_source(np.array(value.numpy(), value.dtype)), graph=sources[place].graph)
    given = [source for source in step.inputs if source]
    ints = [source for source in given if source.dtype == INT32]
    keeps_mask = step.operator in KEEP_MASKS and all(source.is_mask for source in ints)
    if keeps_mask or (step.operator == "Cast" and given[0].dtype == BOOL):
        return [replace(source, is_mask=source.dtype == INT32) for source in sources]
    return sources


def form_of(declared: onnx.TypeProto) -> Form:
    return element_type(declared) or np.dtype(np.float32), declared_sizes(declared)


def _traced(step: Step) -> Sequence[Value] | None:
    if not all(source is None or source.is_static for source in step.inputs):
        return None
    found = registry.find(step.operator, OPSET)
    assert found
    count = {registry.COUNT: step.output_count} if registry.COUNT in found.attributes else {}
    try:
        result = found.function(*(source and source.stand_in() for source in step.inputs), **step.attributes, **count)
    except NeedsNumbers:
        return None
    if isinstance(result, Deferred):
        return None
    return result[: step.output_count] if isinstance(result, tuple) else [result]


def _inferred(step: Step) -> list[Form]:
    reads = [f"x{place}" if source else "" for place, source in enumerate(step.inputs)]
    writes = [f"y{place}" for place in range(step.output_count)]
    given = {name: source for name, source in zip(reads, step.inputs, strict=True) if source}
    small = {name: x.array for name, x in given.items() if x.array is not None and x.array.size <= SMALL}
    try:
        types = shape_inference.infer_node_outputs(
            defs.get_schema(step.operator, OPSET),
            helper.make_node(step.operator, reads, writes, **step.attributes),
            {name: source.onnx_type() for name, source in given.items()},
            {name: numpy_helper.from_array(array) for name, array in small.items()},
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
    except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ValueError(str(error).rpartition("Error] ")[2]) from None
    return [form_of(types[name]) for name in writes]
