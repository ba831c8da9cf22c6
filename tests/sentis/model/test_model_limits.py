"""What is too large is refused before it is made, and work grows no faster than the model."""

import cProfile
import pstats

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from oracle import make_model, noise, one_node, parse_model, run

from benchmarks import model_loading
from sentis import BackendType, ComputeTensorData, CPUTensorData, ModelLoader, NativeTensorArray, Tensor, TensorShape
from sentis.errors import InputError, ModelError
from sentis.ops import control

HUGE, X, PICTURE = 2**40, noise(2, 2), noise(1, 1, 2, 2)
TOO_LARGE = {
    "Expand": ([X, [HUGE, 2, 2]], {}),
    "Tile": ([X, [2**20, 2**20]], {}),
    "ConstantOfShape": ([[2**16, 2**16]], {}),
    "Range": ([0, HUGE, 1], {}),
    "Pad": ([X, [0, 0, 2**30, 2**30]], {"mode": "wrap"}),
    "Resize": ([PICTURE, None, np.float32([1, 1, 5e8, 5e8])], {}),
    "OneHot": ([[0, 1, 2], 2**30, np.float32([0, 1])], {}),
    "HannWindow": ([HUGE], {}),
    "DFT": ([noise(1, 4, 1), HUGE], {}),
    "MaxPool": ([PICTURE], {"kernel_shape": [2**20] * 2, "pads": [2**19] * 4}),
    "RandomUniform": ([], {"shape": [2**20, 2**20]}),
    "Add": ([np.zeros((2**16, 1), "f"), np.zeros(2**16, "f")], {}),
}


def load(model):
    return ModelLoader.Load(model.SerializeToString())


@pytest.mark.parametrize("operator", TOO_LARGE)
def test_a_computed_size_past_the_limit_names_its_node(operator, backend):
    inputs, attributes = TOO_LARGE[operator]
    stored = [place for place, given in enumerate(inputs) if isinstance(given, list | int)]
    with pytest.raises(ModelError, match=rf"\({operator}\).*limit is 2,147,483,647 elements"):
        run(*one_node(operator, *inputs, constant=stored, **attributes), backend)


def test_a_declared_size_past_the_limit_is_refused_on_loading():
    dense, sparse = (make_model([helper.make_node("Neg", ["w"], ["y"])], {}) for _ in range(2))
    dense.graph.initializer.add(name="w", dims=[HUGE], data_type=1)
    parts = numpy_helper.from_array(np.float32([1]), "w"), numpy_helper.from_array(np.int64([0]))
    sparse.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2**20, 2**20]))
    for model in (dense, sparse, parse_model("g (float[N, 65536, 65536] w) => (float y) { y = Neg(w) }")):
        with pytest.raises(ModelError, match=r"declares 'w' as a tensor shaped.*limit"):
            load(model)


@pytest.mark.parametrize(
    "make", [lambda n: Tensor[float](TensorShape(2, n // 2)), CPUTensorData, ComputeTensorData, NativeTensorArray]
)
def test_a_users_own_tensor_has_the_same_limit(make):
    with pytest.raises(InputError, match="limit is 2,147,483,647 elements"):
        make(2**31)


def test_rank_is_limited():
    with pytest.raises(ModelError, match="'x0', of 9 axes"):
        load(one_node("Neg", np.zeros([1] * 9, "f"))[0])
    with pytest.raises(ModelError, match="33 axes, and the limit is 32"):
        run(*one_node("Unsqueeze", X, np.arange(31), constant=[1]), BackendType.CPU)


def nested_branches(depth):
    model = make_model([], {"x": X}, weights={"yes": True})
    graph = model.graph
    for _ in range(depth):
        other = helper.make_graph([], "else", [], [onnx.ValueInfoProto(name="x")])
        graph.node.append(helper.make_node("If", ["yes"], ["y"], else_branch=other))
        graph = graph.node[0].attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
        graph.output.add(name="y")
    graph.node.append(helper.make_node("Neg", ["x"], ["y"]))
    return model


def nested_functions(depth, body):
    """In `body`, NEXT is the function one level down, and the last of them negates."""
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    functions = [f"{header} F{n} (x) => (y) {{ {body.replace('NEXT', f'local.F{n + 1}')} }}" for n in range(depth)]
    last = f"{header} F{depth} (x) => (y) {{ y = Neg(x) }}"
    return parse_model("\n".join(["g (float[2, 2] x) => (float y) { y = local.F0(x) }", *functions, last]))


def test_nesting_is_limited():
    for deepest in (nested_branches(32), nested_functions(63, "y = NEXT(x)")):
        assert np.array_equal(run(deepest, {"x": X}, BackendType.CPU)[0], -X)
    for too_deep in (nested_branches(33), nested_functions(64, "y = NEXT(x)"), nested_functions(2000, "y = NEXT(x)")):
        with pytest.raises(ModelError, match="too deeply"):
            load(too_deep)


def test_functions_may_neither_recur_nor_explode():
    with pytest.raises(ModelError, match="'F0', that calls itself"):
        load(nested_functions(1, "y = local.F0(x)"))
    with pytest.raises(ModelError, match="expand to more than 1,000,000 nodes"):
        load(nested_functions(30, "a = NEXT(x)  y = NEXT(a)"))


def test_a_graph_that_is_passed_to_a_function_cannot_hide_a_recursion():
    model = parse_model("""
        g (bool c) => (float y) {
            y = local.Choose<g = a () => (float r) {
                r = If<then_branch: graph = @g, else_branch: graph = @g>(c)
            }>(c)
        }
        <domain: "local", opset_import: ["": 21]>
        Choose <g> (c) => (y) { y = If<then_branch: graph = @g, else_branch: graph = @g>(c) }""")
    with pytest.raises(ModelError, match="too deeply"):
        load(model)


def counting_loop(trips, condition, go_on):
    return parse_model(f"""
        g (float x) => (float y) <bool yes = {{1}}, int64 most = {{{2**63 - 1}}}, float one = {{1}}> {{
            y = Loop<body = b (int64 i, bool go, float a) => (bool on, float next) {{
                next = Add(a, one)
                on = {go_on}
            }}>({trips}, {condition}, x)
        }}""")


@pytest.mark.parametrize(
    "parts", [('""', '""', "Identity(go)"), ("most", "yes", "Identity(yes)"), ("most", '""', "Less(a, one)")]
)
def test_a_loop_that_plainly_never_ends_is_refused_at_once(parts, backend):
    with pytest.raises(ModelError, match=r"\(Loop\).*does not end within 1,000,000 trips"):
        run(counting_loop(*parts), {"x": np.float32(0)}, backend)


def test_any_other_loop_is_stopped_at_the_limit(monkeypatch):
    monkeypatch.setattr(control, "MOST_TRIPS", 20)
    until_one = counting_loop("most", "yes", "Less(next, one)")
    assert run(until_one, {"x": np.float32(-19)}, BackendType.CPU)[0] == 1
    with pytest.raises(ModelError, match="does not end within 20 trips"):
        run(until_one, {"x": np.float32(-20)}, BackendType.CPU)


def calls_made(content, backend):
    with cProfile.Profile() as profile:
        model_loading.load_and_run(content, backend)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("build", model_loading.MODELS, ids=lambda build: build.__name__)
@pytest.mark.parametrize(
    "backend", [BackendType.CPU, pytest.param(BackendType.GPUCompute, marks=pytest.mark.exhaustive)], ids=str
)
def test_work_grows_with_the_model_and_no_faster(build, backend):
    model_loading.load_and_run(build(50), backend)
    assert calls_made(build(200), backend) < 4.5 * calls_made(build(50), backend)
