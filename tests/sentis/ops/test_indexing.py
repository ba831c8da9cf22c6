import numpy as np
import pytest
from numpy import int64 as i64
from oracle import check, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError

X = noise(2, 3, 4)


@pytest.mark.parametrize(
    ("name", "inputs", "settings"),
    [
        ("Gather", (X, np.int32(-1)), {"axis": 1}),
        ("Gather", (X, i64([[3, 1], [-1, 1]])), {"axis": -1, "constant": (1,)}),
        ("Gather", (X, i64([])), {}),
        ("GatherElements", (X, i64([[[2, -1], [0, 1]]])), {"axis": 1}),
        ("GatherND", (X, i64([[[-1, 2], [0, -4]], [[1, 1], [2, 3]]])), {"batch_dims": 1}),
        ("Scatter", (X, i64([[[2, 0]], [[1, 1]]]), noise(2, 1, 2)), {"opset": 9, "axis": 1}),
        ("ScatterElements", (X, i64([[[-1, 3, 0]]]), noise(1, 1, 3)), {"axis": -1, "reduction": "mul"}),
        ("ScatterND", (X, i64([[1, -1], [1, 2], [0, 0]]), noise(3, 4)), {"reduction": "max"}),
        ("ScatterND", (X, np.zeros((0, 2), i64), noise(0, 4)), {}),
        ("Where", (X[0, :, :1] > 0, np.float32([np.nan, 1, np.inf, 2]), noise(2, 1, 1)), {}),
        ("Compress", (X, np.array([False, True])), {"axis": -1, "constant": (1,)}),
    ],
)
def test_agrees_with_onnxruntime(backend, name, inputs, settings):
    check(*one_node(name, *inputs, **settings), backend)


@pytest.mark.parametrize(
    ("name", "inputs", "settings"),
    [
        ("NonZero", (X > 0,), {}),
        ("NonZero", (X * 0,), {}),
        ("Compress", (X, X.ravel() > 0), {}),
        ("Unique", (i64([[3, 1, 3, 0], [2, 5, 2, 9]]),), {"axis": -1, "sorted": 0, "outputs": 4}),
    ],
)
def test_sizes_that_depend_on_data_are_found_on_the_host(backend, name, inputs, settings):
    check(*one_node(name, *inputs, **settings), backend, host_ops=[name])


def test_the_mean_of_scattered_integers_neither_overflows_nor_rounds_up(backend):
    inputs = np.int8([100, -1, 5]), i64([0, 0, 1]), np.int8([120, 127, -2])
    assert run(*one_node("ScatterElements", *inputs, opset=29, reduction="mean"), backend)[0].tolist() == [115, -2, 5]


def test_a_circular_cache_wraps_each_sample_on_its_own(backend):
    node = one_node("TensorScatter", X, noise(2, 2, 4), i64([2, 7]), opset=24, mode="circular")
    check(*node, backend, reference=True)


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize(
    ("name", "inputs", "place"),
    [
        ("Gather", (X, i64([2])), 1),
        ("GatherElements", (X, i64([[[-3]]])), 1),
        ("GatherND", (X, i64([[0, 3]])), 1),
        ("ScatterND", (X, i64([[1, -4]]), noise(1, 4)), 1),
        ("TensorScatter", (X, noise(2, 2, 4), i64([0, 2])), 2),
    ],
)
def test_an_index_out_of_range_is_an_error_and_no_neighbour(name, inputs, place, constant):
    with pytest.raises(ModelError, match="index"):
        run(*one_node(name, *inputs, opset=24, constant=[place] * constant), BackendType.CPU)
