import numpy as np
import pytest
from numpy import float32 as f32
from numpy import int64 as i64
from oracle import check, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError

X, IMAGE = noise(2, 3, 5), noise(2, 8, 4, 6)
END = 2**63 - 1


@pytest.mark.parametrize(
    ("name", "inputs", "settings"),
    [
        ("Slice", (X,), {"opset": 9, "starts": [1, -3], "ends": [END, -1], "axes": [0, 2]}),
        ("Slice", (X, i64([END]), i64([-END]), i64([-1]), i64([-2])), {"constant": (1, 2)}),
        ("Slice", (X, i64([-1]), i64([END]), i64([1]), i64([-1])), {"constant": (1, 2)}),
        ("Slice", (X, i64([-99]), i64([-99]), i64([1]), i64([-1])), {}),
        ("Slice", (X, i64([2]), i64([1])), {}),
        ("DynamicSlice", (X, i64([1]), i64([4]), i64([2])), {"opset": 9}),
        ("Crop", (IMAGE,), {"opset": 7, "border": [1, 2, 3, 0]}),
        ("Crop", (IMAGE,), {"opset": 7, "border": [2, 1, 0, 0], "scale": [2, 3]}),
        ("Pad", (X,), {"opset": 7, "pads": [0, 1, -1, 1, 0, 2], "value": 1.5}),
        ("Pad", (X, i64([2, -1, 1, 2]), None, i64([-1, 1])), {"mode": "edge"}),
        ("Pad", (X, i64([0, 4, 1, 0, 2, 7])), {"mode": "wrap"}),
        ("Pad", (noise(0, 2), i64([1, 0, 1, 1]), f32(7)), {}),
        ("Split", (X,), {"opset": 7, "axis": 2, "split": [1, 0, 4], "outputs": 3}),
        ("Split", (IMAGE,), {"opset": 13, "axis": 1, "outputs": 2}),
        ("Squeeze", (noise(1, 3, 1),), {"opset": 7}),
        ("Squeeze", (noise(1, 3, 1),), {"opset": 11, "axes": [-1]}),
        ("Unsqueeze", (X,), {"opset": 11, "axes": [-1, 0, 2]}),
        ("Reshape", (noise(2, 0, 3), i64([0, -1, 1])), {}),
        ("Reshape", (noise(1, 1), i64([])), {}),
        ("Flatten", (X,), {"axis": 3}),
        ("Transpose", (noise(2, 1, 2, 3, 1, 2, 2, 2),), {}),
        ("Concat", (X, noise(2, 0, 5), X), {"axis": -2}),
        ("Expand", (noise(3, 1), i64([2, 1, 0])), {}),
        ("Tile", (X, i64([2, 1, 3])), {}),
        ("Tile", (X, i64([1, 0, 2])), {}),
        ("DepthToSpace", (IMAGE,), {"opset": 7, "blocksize": 2}),
        ("Trilu", (X > 0, i64(-1)), {}),
        ("Trilu", (f32([[1, np.nan], [2, 3]]),), {"upper": 0}),
        ("ReverseSequence", (X, i64([3, 1])), {"batch_axis": 0, "time_axis": 1}),
        ("Range", (f32(1), f32(-1), f32(-0.3)), {}),
        ("Range", (i64(5), i64(5), i64(2)), {}),
        ("OneHot", (f32([[0, -1.5], [3, -4]]), f32([3]), f32([-1, 2])), {"axis": 1}),
    ],
)
def test_agrees_with_onnxruntime(backend, name, inputs, settings):
    check(*one_node(name, *inputs, **settings), backend)


def test_one_hot_took_no_negative_indices_before_opset_11(backend):
    (result,) = run(*one_node("OneHot", i64([-1, 1]), i64(2), f32([0, 1]), opset=9), backend)
    assert result.tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("name", "inputs", "settings", "reason"),
    [
        ("Reshape", (X, i64([4, -1])), {}, "cannot be reshaped"),
        ("Reshape", (X, i64([-1, -1, -1])), {}, "cannot be reshaped"),
        ("Squeeze", (X, i64([1])), {}, "not all of size 1"),
        ("Unsqueeze", (X, i64([0, -5])), {}, "twice"),
        ("Split", (X, i64([1, 2])), {"outputs": 2}, "do not add up"),
        ("Split", (X,), {"opset": 13, "axis": 1, "outputs": 2}, "equal parts"),
        ("Slice", (X, i64([0]), i64([1]), i64([0]), i64([0])), {}, "step cannot be zero"),
        ("Pad", (X, i64([1, 1])), {}, "need 6"),
        ("Pad", (X, i64([-2, 0, 0, -1, 0, 0])), {}, "remove more"),
        ("Pad", (noise(0), i64([1, 1])), {"mode": "edge"}, "empty"),
        ("ConstantOfShape", (i64([2, -1]),), {}, "negative size"),
        ("DepthToSpace", (IMAGE,), {"blocksize": 3}, "do not fill blocks"),
        ("Range", (i64(0), i64(1), i64(0)), {}, "step is 0"),
    ],
)
def test_nonsense_is_refused_by_name(name, inputs, settings, reason):
    with pytest.raises(ModelError, match=f"{name}.*{reason}"):
        run(*one_node(name, *inputs, **settings), BackendType.CPU)
