import numpy as np
import pytest
from numpy import float32 as f32
from numpy import int64 as i64
from oracle import check, noise, one_node, parse_model, run

from sentis import BackendType
from sentis.errors import ModelError

X = noise(2, 3, 5)
TIES = np.int32([[3, -(2**31), 3, 2**31 - 1, 0], [1, 1, 1, -4, -4]])


@pytest.mark.parametrize(
    ("name", "inputs", "settings"),
    [
        ("ReduceMean", (np.int32([[-7, 2], [7, 2]]), i64([1])), {}),
        ("ReduceL2", (np.int32([[3, 4], [50000, 120000]]), i64([1])), {"constant": (1,)}),
        ("ReduceL1", (X, i64([])), {"noop_with_empty_axes": 1}),
        ("ReduceMax", (noise(), i64([0])), {"keepdims": 0}),
        ("ReduceLogSumExp", (f32([[1000, 1001], [-1000, -1001], [-np.inf, 2]]),), {"opset": 11, "axes": [1]}),
        ("ArgMax", (TIES,), {"opset": 7, "axis": 1, "keepdims": 0}),
        ("ArgMin", (TIES,), {"axis": -1, "select_last_index": 1}),
        ("ArgMax", (f32([-np.inf, -np.inf]),), {}),
        ("TopK", (X,), {"opset": 7, "k": 2, "axis": 1, "outputs": 2}),
        ("TopK", (TIES, i64([5])), {"outputs": 2}),
        ("TopK", (TIES, i64([1])), {"outputs": 2}),
        ("TopK", (X, i64([1])), {"axis": 0, "largest": 0, "outputs": 2}),
        ("TopK", (X, i64([0])), {"outputs": 2}),
        ("CumSum", (X, i64(-2)), {"exclusive": 1, "reverse": 1}),
        ("CumSum", (X[:1], i64(0)), {"exclusive": 1}),
    ],
)
def test_agrees_with_onnxruntime(backend, name, inputs, settings):
    check(*one_node(name, *inputs, **settings), backend)


def test_a_long_axis_is_read_to_its_end(backend):
    x = np.arange(200_000, dtype=f32)
    assert run(*one_node("ArgMax", x), backend)[0].tolist() == [199_999]
    assert run(*one_node("ReduceSum", np.ones_like(x)), backend)[0].tolist() == [200_000]


def test_each_prefix_of_a_log_sum_keeps_its_own_scale(backend):
    x = f32([-np.inf, -np.inf, -1000, -1000, 0, 1000, np.inf, np.inf])
    (result,) = run(*one_node("LogCumSumExp", x, opset=29), backend)
    np.testing.assert_allclose(result, np.logaddexp.accumulate(x), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "inputs", "reason"),
    [("TopK", (X, i64([6])), "k is 6"), ("ArgMax", (noise(0, 2),), "empty"), ("ReduceSum", (X, i64([3])), "axis 3")],
)
def test_nonsense_is_refused(name, inputs, reason):
    with pytest.raises(ModelError, match=reason):
        run(*one_node(name, *inputs), BackendType.CPU)


@pytest.mark.parametrize(
    ("call", "kind", "a", "b"),
    [
        ("Mod<fmod = 1>", "float", abs(noise(1024, 4)) * 1e9, np.float32([0.37])),
        ("Pow", "int32", np.ones((1024, 4), np.int32), np.full((1024, 4), 2**20, np.int32)),
    ],
)
def test_a_long_sum_of_a_function_that_loops_is_not_cut_short(backend, call, kind, a, b):
    model = parse_model(
        f"""g ({kind}[N, M] a, {kind}[] b) => ({kind}[1, M] y) {{
            terms = {call}(a, b)
            y = ReduceSum<axes = [0]>(terms)
        }}""",
        opset=12,
    )
    check(model, {"a": a, "b": b}, backend)


@pytest.mark.parametrize("place", range(4))
def test_a_maximum_keeps_nan_wherever_it_lies(backend, place):
    x = noise(2, 1, 4, 4)
    x[..., place] = np.nan
    for name, attributes in (("MaxPool", {"kernel_shape": [1, 4]}), ("ReduceMax", {}), ("ReduceMin", {})):
        assert np.isnan(run(*one_node(name, x, **attributes), backend)[0]).all()
    (padded,) = run(*one_node("MaxPool", x, kernel_shape=[1, 2], pads=[0, 1, 0, 1]), backend)
    assert np.isnan(padded[..., place : place + 2]).all()
