"""Whole models inside a functional graph."""

import warnings

import numpy as np
import onnx
import pytest
from oracle import assert_close, expected, noise, one_node, parse_model, schedule

from sentis import (
    BackendType,
    DataType,
    Functional,
    FunctionalGraph,
    ModelLoader,
    ModelQuantizer,
    ModelWriter,
    QuantizationType,
    Worker,
)
from sentis.errors import InputError, ModelError
from sentis.model.writer import to_proto

LAYER = """layer (float[N, 2] input_0, int64[N] rows, bool flip) => (float16[N, 2] output_0, int64 count)
    <float[2, 2] Add = {1, 2, 3, 4}> {
    picked = Gather(input_0, rows)
    y = If(flip) <then_branch = a () => (float[N, 2] t) { t = MatMul(picked, Add) },
                  else_branch = b () => (float[N, 2] e) { e = Neg(picked) }>
    output_0 = Cast <to = 10> (y)
    count = Size(rows)
}"""


def load(proto, **options):
    return ModelLoader.Load(proto.SerializeToString(), **options)


def run(model, feed):
    with Worker(model, BackendType.CPU) as worker:
        return schedule(worker, feed)


def wrapped(model):
    graph = FunctionalGraph()
    inputs = [graph.AddInput(model, place, entry.name) for place, entry in enumerate(model.inputs)]
    return graph.Compile(Functional.Forward(model, inputs))


@pytest.mark.parametrize(("forward", "copies"), [(Functional.Forward, 1), (Functional.ForwardWithCopy, 2)])
def test_one_model_twice(forward, copies):
    model, graph = load(parse_model(LAYER, opset=12)), FunctionalGraph()
    x, rows, flip = graph.AddInputs(model)
    once, count = forward(model, x, rows, flip)
    twice, _ = forward(model, once + 1, rows, flip)
    result = graph.Compile(once, twice, count)
    assert [str(once), str(count)] == ["Float(?, 2)", "Int()"]
    assert [entry.name for entry in result.outputs] == ["output_0", "output_0_1", "count"]
    proto = to_proto(result)
    assert sum(list(weights.dims) == [2, 2] for weights in proto.graph.initializer) == copies

    x, weights = np.float32([[1, 2], [3, 4]]), np.float32([[1, 2], [3, 4]])
    feed = {"input_0": x, "input_1": np.int32([1, 0]), "input_2": np.array(1, np.int32)}
    answers = [x[::-1] @ weights, (x @ weights + 1) @ weights, 2]
    assert_close(run(result, feed), answers)
    assert_close(expected(proto, feed), answers)


@pytest.mark.parametrize(
    ("operator", "opset", "scale", "attributes"),
    [
        ("Upsample", 9, 2.5, {}),
        ("Upsample", 9, 2, {"mode": "linear"}),
        ("Resize", 10, 3, {}),
        ("Resize", 10, 0.7, {}),
        ("Softmax", 11, None, {"axis": 1}),
        ("Hardmax", 11, None, {"axis": 1}),
        ("Swish", 24, None, {}),
    ],
)
def test_other_opsets_keep_their_meaning(operator, opset, scale, attributes):
    scales = [np.float32([1, 1, scale, scale])] if scale else []
    proto, feed = one_node(operator, noise(1, 2, 4, 6), *scales, opset=opset, constant=[1] * len(scales), **attributes)
    twice_wrapped = wrapped(wrapped(load(proto)))
    assert_close(run(twice_wrapped, feed), expected(proto, feed))
    if not to_proto(twice_wrapped).functions:
        assert_close(expected(to_proto(twice_wrapped), feed), expected(proto, feed))


@pytest.mark.parametrize("opset", [15, 21])
def test_functions_of_the_same_name_stay_apart(opset):
    text = """g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": OPSET]> F (a) => (b) { b = OPERATOR(a) }""".replace("OPSET", str(opset))
    first, second = (load(parse_model(text.replace("OPERATOR", name), opset)) for name in ("Neg", "Exp"))
    graph = FunctionalGraph()
    model = graph.Compile(Functional.Forward(second, Functional.Forward(first, graph.AddInputs(first))))
    feed = {"input_0": noise(2)}
    assert_close(run(model, feed), [np.exp(-noise(2))])
    assert_close(expected(to_proto(model), feed), [np.exp(-noise(2))])


def test_shapes_follow_the_inputs_and_not_the_file():
    model = load(parse_model("g (float[2] x) => (float[2] y) { y = Neg(x) }"), inputShapes={"x": [-1]})
    graph = FunctionalGraph()
    results = [Functional.Forward(model, graph.AddInput[float]([size]))[0] for size in (7, -1)]
    assert list(map(str, results)) == ["Float(7)", "Float(?)"]


def test_a_compiled_model_is_quantised_and_saved(tmp_path):
    graph, feed = FunctionalGraph(), {"input_0": noise(2, 64)}
    model = graph.Compile((graph.AddInput[float]([-1, 64]) @ noise(64, 64)).Relu())
    ModelQuantizer.QuantizeWeights(QuantizationType.Float16, model)
    ModelWriter.Save(tmp_path / "small.onnx", wrapped(model))
    assert (tmp_path / "small.onnx").stat().st_size < 0.6 * noise(64, 64).nbytes
    answers = [np.maximum(noise(2, 64) @ noise(64, 64), 0)]
    assert_close(expected(onnx.load(tmp_path / "small.onnx"), feed), answers, 1e-2)


def test_inputs_that_do_not_fit():
    model, graph = load(parse_model(LAYER)), FunctionalGraph()
    x, rows, flip = graph.AddInputs(model)
    with pytest.raises(InputError, match=r"has 3 input\(s\), but got 1"):
        Functional.Forward(model, x)
    with pytest.raises(InputError, match=r"'input_0' takes Float\(.+, 2\), but got Float\(\?, 1\)"):
        Functional.Forward(model, x[:, :1], rows, flip)
    with pytest.raises(InputError, match=r"'rows' takes Int"):
        Functional.Forward(model, x, rows.Float(), flip)


SHAPES = {"silero-vad": {"input": [1, 512], "sr": []}}


@pytest.mark.parametrize("name", ["mnist-8", "mlagents-lstm", "mlagents-dangling", "silero-vad", "squeezenet-fp16"])
def test_third_party_models(test_data, name):
    with warnings.catch_warnings(action="ignore"):
        model = ModelLoader.Load(test_data / "models" / f"{name}.onnx")
    feed = {}
    for entry in model.inputs:
        shape = SHAPES.get(name, {}).get(entry.name, None)
        shape = [abs(size) for size in entry.shape] if shape is None else shape
        feed[entry.name] = abs(noise(*shape)) if entry.dataType is DataType.Float else np.full(shape, 16000, np.int32)
    result = wrapped(model)
    assert [entry.name for entry in result.outputs] == [entry.name for entry in model.outputs]
    is_random = any(node.op_type.startswith(("Random", "Multinomial")) for node in to_proto(model).graph.node)
    ours, theirs = run(result, feed), expected(to_proto(result), feed)
    onnx.checker.check_model(to_proto(result))
    assert [x.shape for x in ours] == [x.shape for x in theirs]
    if not is_random:
        assert_close(ours, run(model, feed))
        assert_close(ours, theirs, 0.05 if "fp16" in name else 1e-3)


def test_a_model_that_keeps_its_own_opset_is_not_saved(tmp_path):
    proto, _ = one_node("Hardmax", noise(1, 2, 3), opset=11)
    with pytest.raises(ModelError, match=r"opset 11 that Functional\.Forward could not convert"):
        ModelWriter.Save(tmp_path / "mixed.onnx", wrapped(wrapped(load(proto))))
    assert not any(tmp_path.iterdir())
