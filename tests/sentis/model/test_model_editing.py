"""Each edit must reach both a new worker and a saved file."""

import copy
import io

import numpy as np
import onnx
import pytest
from oracle import assert_close, expected, noise, parse_model, schedule

from sentis import (
    BackendType,
    Constant,
    DataType,
    DynamicTensorShape,
    Model,
    ModelAsset,
    ModelLoader,
    ModelWriter,
    TensorShape,
    Worker,
)
from sentis.errors import InputError, ModelError

CHAIN = """g (float[N, 2] x, float[N, 2] z) => (float[N, 2] y, int64[N, 1] best) <float[2] w = {2, -3}> {
    scaled = Mul(x, w)  positive = Relu(scaled)  y = Add(positive, z)  best = ArgMax<axis = 1>(y) }"""
BRANCH = """g (float[2] x, bool c) => (float[2] y) { a = Abs(x)  n = Neg(x)
    y = If(c) <then_branch = t () => (float[2] r) <float[2] k = {1, 2}> { r = Add(a, k) },
               else_branch = e () => (float[2] r) { k = Constant<value = float[2] {5, 6}>()  r = Mul(x, k) }> }"""
X, Z, W = noise(3, 2), noise(3, 2, seed=1), np.float32([2, -3])
Y = np.maximum(X * W, 0) + Z


def load(text=CHAIN):
    return ModelLoader.Load(parse_model(text).SerializeToString())


def check_edit(model, feed, answers, backend=BackendType.CPU):
    ModelWriter.Save(stream := io.BytesIO(), model)
    saved = onnx.load_from_string(stream.getvalue())
    onnx.checker.check_model(saved, full_check=True)
    assert [entry.name for entry in saved.graph.input] == [entry.name for entry in model.inputs] == list(feed)
    assert [entry.name for entry in saved.graph.output] == [entry.name for entry in model.outputs] == list(answers)
    assert_close(expected(saved, feed), answers.values())
    with Worker(model, backend) as worker:
        assert_close(schedule(worker, feed), answers.values())


def test_the_lists_describe_the_file():
    model = load()
    (weights,), product = model.constants, model.layers[0]
    assert [layer.opName for layer in model.layers] == ["Mul", "Relu", "Add", "ArgMax"]
    assert (product.inputs, product.outputs) == ([model.inputs[0].index, weights.index], [model.IndexOf("scaled")])
    assert (product.name, product.profilerMarker) == ("#0", "node '#0' (Mul)")
    assert model.outputs[0].index == model.layers[2].outputs[0]
    assert (weights.shape, weights.dataType, weights.lengthBytes) == ((2,), DataType.Float, 8)
    assert (weights.weights.tolist(), Model.Version, Model().ProducerName) == ([2, -3], 30, "Script")
    clip = load("g (float[2] x, float m) => (float[2] y) { y = Clip(x, , m) }")
    assert clip.layers[0].inputs == [0, -1, 1]


def test_inner_values_become_outputs(backend):
    model = load()
    model.outputs.clear()
    model.AddOutput("features", model.layers[0].outputs[0])
    model.AddOutput("positive")
    for name, value in {"again": "scaled", "fed": "x", "weights": "w", "class": "best"}.items():
        model.AddOutput(name, value)
    assert model.outputs[-1].dataType is DataType.Int
    answers = {"features": X * W, "positive": np.maximum(X * W, 0), "again": X * W, "fed": X, "weights": W}
    check_edit(model, {"x": X, "z": Z}, answers | {"class": Y.argmax(1, keepdims=True)}, backend)


def test_ends_are_reordered_and_renamed_even_to_names_in_use():
    model = load()
    model.inputs.reverse()
    model.outputs.reverse()
    model.inputs[0].name, model.inputs[1].name, model.outputs[1].name = "x", "scaled", "w"
    check_edit(model, {"x": Z, "scaled": X}, {"best": Y.argmax(1, keepdims=True), "w": Y})


def test_ends_with_no_index_stand_for_those_of_the_file():
    model = load()
    model.inputs[0] = Model.Input("whole", DataType.Int, DynamicTensorShape(1, 2))
    model.outputs[:] = [Model.Output("sum", DataType.Float)]
    check_edit(model, {"whole": np.int32([[4, 1]]), "z": Z[:1]}, {"sum": np.float32([[8, 0]]) + Z[:1]})


def test_a_model_is_cut_at_both_ends():
    model = load()
    model.inputs[:] = [Model.Input("middle", DataType.Float, TensorShape(3, 2), model.layers.pop(0).outputs[0])]
    model.outputs[:] = [Model.Output("positive", DataType.Float, model.IndexOf("positive"))]
    check_edit(model, {"middle": X}, {"positive": np.maximum(X, 0)})


def test_constants_are_replaced_and_layers_rewired(backend):
    model = load()
    del model.outputs[1]
    model.constants[0].weights = [1, 5]
    relu = model.layers.pop(1)
    model.layers[1].inputs[0] = relu.inputs[0]
    model.layers.reverse()
    check_edit(model, {"x": X, "z": Z}, {"y": X * [1, 5] + Z}, backend)
    model.constants[0] = Constant(model.constants[0].index, TensorShape(1), [7])
    model.constants.append(Constant(100, TensorShape(1, 2), [0.5, 1.5]))
    model.layers[1].inputs[1] = 100
    del model.inputs[1]
    check_edit(model, {"x": X}, {"y": X * 7 + [0.5, 1.5]}, backend)


def test_edits_reach_into_branches():
    model, x = load(BRANCH), np.float32([-1, 3])
    assert sorted(entry.weights.tolist() for entry in model.constants) == [[1, 2], [5, 6]]
    choice = model.layers[2]
    choice.inputs[choice.inputs.index(model.IndexOf("a"))] = model.IndexOf("n")
    model.inputs[0].name, model.inputs[0].shape = "r", (1, 2)
    model.constants[1].weights = [10, 20]
    check_edit(model, {"r": x[None], "c": np.array(True)}, {"y": np.float32([[2, -1]])})
    check_edit(model, {"r": x[None], "c": np.array(False)}, {"y": np.float32([[-10, 60]])})


def test_models_of_one_asset_share_weights_but_not_edits(tmp_path):
    onnx.save(parse_model(CHAIN), tmp_path / "chain.onnx")
    asset = ModelAsset(tmp_path / "chain.onnx")
    edited, untouched = ModelLoader.Load(asset), ModelLoader.Load(asset)
    assert np.shares_memory(edited.constants[0].weights, untouched.constants[0].weights)
    assert edited.runnable_graph is untouched.runnable_graph
    with Worker(edited, BackendType.CPU) as earlier:
        edited.constants[0].weights = [0, 0]
        edited.layers[2].inputs[1] = edited.inputs[0].index
        edited.inputs[0].shape.Set(0, 9)
        edited.metadata.MetadataProps["key"] = "value"
        assert_close(schedule(earlier, {"x": X, "z": Z})[:1], [Y])
    assert edited.runnable_graph is edited.runnable_graph is copy.deepcopy(edited).runnable_graph
    for model in (untouched, ModelLoader.Load(asset)):
        assert model.metadata.MetadataProps == {}
        check_edit(model, {"x": X, "z": Z}, {"y": Y, "best": Y.argmax(1, keepdims=True)})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.layers.pop(1), r"index 4 \('positive'\), which its node '#2' \(Add\) reads"),
        (lambda m: m.inputs.pop(), r"'z'\), which its node '#2'"),
        (lambda m: m.constants.append(Constant(2, (1,), [1.0])), "index 2 from both"),
        (lambda m: m.outputs.clear(), "no outputs"),
        (lambda m: m.layers.append("Relu"), "only Layer"),
        (lambda m: m.layers[1].inputs.append(0), "'#1'.*too many"),
        (lambda m: setattr(m.layers[1], "inputs", ["x"]), "'x' as an index"),
        (lambda m: setattr(m.layers[1], "inputs", [m.IndexOf("y")]), "cycle"),
        (lambda m: setattr(m.outputs[0], "index", 99), "index 99.*output 0"),
        (lambda m: setattr(m.outputs[0], "name", "best"), "two outputs called 'best'"),
        (lambda m: setattr(m.outputs[0], "dataType", DataType.Int), "says Int, but index 5 is Float"),
    ],
)
def test_a_broken_model_neither_runs_nor_saves(edit, message):
    edit(model := load())
    with pytest.raises(ModelError, match=message):
        Worker(model, BackendType.CPU)
    with pytest.raises(ModelError, match=message):
        ModelWriter.Save(io.BytesIO(), model)


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (lambda m: m.AddOutput("scale"), InputError, "Did you mean 'scaled'"),
        (lambda m: m.AddOutput("#1"), InputError, "is a layer.*'positive'"),
        (lambda m: m.AddOutput("extra", 99), InputError, "index 99"),
        (lambda m: m.AddOutput("y", 3), InputError, "already has an output"),
        (lambda m: m.constants[0].weights.fill(0), ValueError, "read-only"),
        (lambda m: setattr(m.constants[0], "weights", [1, 2, 3]), InputError, r"shaped \(2\)"),
        (lambda m: setattr(m.constants[0], "weights", [1, 1e60]), InputError, "cannot express 1e"),
        (lambda m: setattr(m.layers[0], "opName", "Add"), AttributeError, "opName"),
        (lambda m: m.inputs[0].shape.Set(2, 1), InputError, "no axis 2"),
    ],
)
def test_an_impossible_edit_is_refused_at_once(edit, error, message):
    with pytest.raises(error, match=message):
        edit(load())


def test_dynamic_shapes():
    first, second = load("g (float[N, ?, 3] a, float[M, N] b) => (float[M, N] y) { y = Relu(b) }").inputs
    shape = DynamicTensorShape(first.shape)
    assert (str(shape), str(second.shape), shape) == ("(d0, ?, 3)", "(d1, d0)", DynamicTensorShape(-1, -1, 3))
    shape.Set(0, 2)
    shape.Set(-2, 5)
    assert (shape.ToTensorShape(), first.shape.Get(0)) == ((2, 5, 3), -1)
    shape.SetDynamic(0)
    assert (str(shape), shape.IsStatic()) == ("(?, 5, 3)", False)
    assert DynamicTensorShape.Ones(2) == DynamicTensorShape(TensorShape(1, 1))
    any_rank = DynamicTensorShape(load("g (float[] x) => (float[] y) { y = Relu(x) }").inputs[0].shape)
    assert (any_rank.isRankDynamic, str(any_rank)) == (True, "?")


def test_a_loop_is_saved_for_a_new_shape():
    model = load("""g (float[2] x, int64 n) => (float[2] y, float[?, 2] all) {
        y, all = Loop(n, , x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] r, float[2] s) {
            d = Identity(c)  r = Add(v, v)  s = Neg(v) }> }""")
    model.inputs[0].shape = DynamicTensorShape(5)
    x = noise(5)
    check_edit(model, {"x": x, "n": np.array(2)}, {"y": x * 4, "all": np.stack([-x, -2 * x])})


@pytest.mark.parametrize("mistake", ["shape", "type", "omitted"])
def test_an_edit_that_cannot_run_is_not_saved(mistake):
    model = load("g (float[2] x) => (float[2] y) <float[2] w = {2, -3}> { y = Mul(x, w) }")
    model.constants.append(Constant(9, [1], [2]))
    if mistake == "shape":
        model.inputs[0].shape.Set(0, 3)
    else:
        model.layers[0].inputs[1] = 9 if mistake == "type" else -1
    with pytest.raises(ModelError, match="Mul"):
        ModelWriter.Save(io.BytesIO(), model)


def test_a_list_is_no_index():
    model = load()
    with pytest.raises(InputError, match="Take one from a layer's outputs"):
        model.AddOutput("scaled", model.layers[0].outputs)


def test_an_axis_that_a_shape_lacks():
    for size_at in (TensorShape(2, 3).__getitem__, DynamicTensorShape(2, 3).Get):
        with pytest.raises(IndexError, match=r"\(2, 3\) has no axis 2"):
            size_at(2)


def test_inputs_and_outputs_are_equal_without_their_indices():
    model = load()
    assert model.inputs[0] == Model.Input("x", DataType.Float, DynamicTensorShape(-1, 2))
    assert model.outputs == [Model.Output("y", DataType.Float), Model.Output("best", DataType.Int)]
