"""Works out the types and shapes of a model's values without running it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from onnx import ModelProto, TypeProto, helper, numpy_helper, shape_inference

from sentis.errors import ModelError
from sentis.ir.value import SMALL, Value, placeholder
from sentis.model.onnx_values import declared_sizes, element_type, type_of
from sentis.model.parts import Weights
from sentis.ops.graph import Graph
from sentis.plan.trace import KeyGrew, Stage, trace

TRIAL_SIZES = (1, 256)
"""Stand-ins for open sizes: a batch is often 1, and a picture must halve evenly many times."""


def inferred_types(skeleton: ModelProto, constants: Mapping[str, Weights]) -> dict[str, TypeProto]:
    """What ONNX's rules say, by name. What the file declares of its outputs can be wrong, and has no part in it."""
    proto = ModelProto()
    proto.CopyFrom(skeleton)
    proto.ir_version = max(proto.ir_version, 4)
    proto.graph.ClearField("output")
    types = {}
    for name, weights in constants.items():
        types[name] = helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(weights.dtype), weights.value.shape)
        if weights.value.size <= SMALL:
            proto.graph.initializer.append(numpy_helper.from_array(weights.numpy(), name))
        else:
            proto.graph.input.append(helper.make_value_info(name, types[name]))
    try:
        graph = shape_inference.infer_shapes(proto, data_prop=True).graph
    except shape_inference.InferenceError:  # Such as for a user's own operator, of which ONNX knows nothing.
        graph = proto.graph
    return types | {entry.name: entry.type for entry in (*graph.input, *graph.value_info)}


def traced_types(graph: Graph, inputs: Sequence[TypeProto]) -> list[TypeProto] | None:
    """The types and ranks of the outputs as we compute them. ONNX's rules lose the rank at a computed Reshape."""
    for trial in TRIAL_SIZES:
        if (arguments := _stand_ins(inputs, trial)) is None:
            return None
        try:
            traced = trace(Stage.start(graph), arguments)
        except (ModelError, KeyGrew):
            continue
        if traced.next is None and all(isinstance(result, Value) for result in traced.results):
            return [with_open_sizes(type_of(result)) for result in traced.results]
    return None


def check_runs(graph: Graph, inputs: Sequence[TypeProto]) -> None:
    """Raises what a worker would, as far as that follows from the declared inputs. Open sizes prove nothing."""
    if (arguments := _stand_ins(inputs, None)) is not None:
        with suppress(KeyGrew):
            trace(Stage.start(graph), arguments)


def _stand_ins(inputs: Sequence[TypeProto], open_size: int | None) -> list[Value] | None:
    arguments = []
    for declared in inputs:
        sizes, dtype = declared_sizes(declared), element_type(declared)
        if sizes is None or dtype is None or (open_size is None and -1 in sizes):
            return None
        arguments.append(placeholder(tuple(open_size if open_size and size < 0 else size for size in sizes), dtype))
    return arguments


def with_open_sizes(declared: TypeProto) -> TypeProto:
    """Keeps the element type, the rank and the names of sizes."""
    opened = TypeProto()
    opened.CopyFrom(declared)
    for dim in opened.tensor_type.shape.dim:
        dim.ClearField("dim_value")
    return opened
