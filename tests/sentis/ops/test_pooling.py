import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx.helper import make_node
from oracle import assert_close, check, make_model, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError


@st.composite
def pools(draw):
    rank = draw(st.sampled_from([2, 2, 1, 3]))

    def each_axis(low, high):
        return draw(st.lists(st.integers(low, high), min_size=rank, max_size=rank))

    operator, kernel = draw(st.sampled_from(["MaxPool", "AveragePool", "LpPool"])), each_axis(1, 3)
    attributes = {"kernel_shape": kernel, "strides": each_axis(1, 3)}
    if draw(st.booleans()):
        attributes["pads"] = [draw(st.integers(0, size - 1)) for size in kernel * 2]
        attributes["dilations"], attributes["ceil_mode"] = each_axis(1, 2), draw(st.integers(0, 1))
    else:
        attributes["auto_pad"] = draw(st.sampled_from(["SAME_UPPER", "SAME_LOWER", "VALID"]))
        # ONNX Runtime crops, or fails, where a stride is longer than the kernel.
        attributes["strides"] = list(map(min, attributes["strides"], kernel))
    if operator == "MaxPool":
        attributes |= {"outputs": draw(st.integers(1, 2)), "storage_order": draw(st.integers(0, 1))}
    elif operator == "LpPool":
        attributes["p"] = draw(st.integers(1, 3))
    elif not attributes.get("ceil_mode") or max(attributes["dilations"]) == 1:
        attributes["count_include_pad"] = draw(st.integers(0, 1))
    x = noise(draw(st.integers(1, 2)), draw(st.integers(1, 6)), *each_axis(5, 9))
    return one_node(operator, x, **attributes)


@settings(max_examples=10)
@given(case=pools())
def test_random_pools(backend, case):
    check(*case, backend)


@pytest.mark.parametrize("dilation", [1, 2])
def test_only_dilated_averages_count_what_ceil_mode_adds(dilation):
    window = {"kernel_shape": [3], "strides": [2], "pads": [1, 1], "dilations": [dilation]}
    case = one_node("AveragePool", noise(1, 2, 8), ceil_mode=1, count_include_pad=1, **window)
    check(*case, BackendType.CPU, reference=dilation > 1)


def test_the_first_of_equal_maxima_gives_the_index(backend):
    x = -np.ones((2, 2, 4, 4), np.int8)
    check(*one_node("MaxPool", x, outputs=2, kernel_shape=[2, 3], pads=[1, 1, 1, 1]), backend)


def test_unpooling_restores_an_odd_size(backend):
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [
        make_node("MaxPool", ["x"], ["largest", "places"], **window),
        make_node("MaxUnpool", ["largest", "places", "shape"], ["y"], **window),
    ]
    feed = {"x": noise(2, 3, 5, 7)}
    check(make_model(nodes, feed, weights={"shape": feed["x"].shape}), feed, backend)


def test_a_long_average_keeps_its_digits(backend):
    case = one_node("GlobalAveragePool", np.full((1, 2, 1024, 1024), 2, np.float32))
    assert_close(run(*case, backend), [np.full((1, 2, 1, 1), 2.0)], 1e-6)


def test_global_lp_pool():
    check(*one_node("GlobalLpPool", noise(2, 3, 4, 5), p=3), BackendType.CPU)


def test_an_empty_batch(backend):
    case = one_node("MaxPool", noise(0, 3, 4, 4), outputs=2, kernel_shape=[2, 2])
    assert [result.shape for result in run(*case, backend)] == [(0, 3, 3, 3)] * 2


def test_col2im_adds_overlapping_blocks(backend):
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]}
    check(*one_node("Col2Im", noise(2, 18, 12), [5, 6], [2, 3], constant=[1, 2], **window), backend)


def test_col2im_refuses_a_wrong_number_of_blocks():
    with pytest.raises(ModelError, match="does not hold 16 blocks"):
        run(*one_node("Col2Im", noise(1, 4, 9), [5, 5], [2, 2]), BackendType.CPU)
