"""What the NumPy backend keeps between runs, and what it may overwrite within one."""

import tracemalloc

import numpy as np
import pytest
from onnx import helper
from oracle import assert_close, check, expected, make_model, make_worker, noise, one_node, parse_model, schedule

from sentis import BackendType, Tensor


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (3, 2), (1, 1)], ids=["row by row", "dense", "pointwise"])
def test_plans_share_a_convolutions_weights(size, stride):
    weights = noise(512, 256, size, size)
    model, feed = one_node("Conv", noise(1, 256, 3, 3), weights, constant=[1], strides=[stride] * 2)
    with make_worker(model, BackendType.CPU) as worker:
        schedule(worker, feed)
        tracemalloc.start()
        try:
            for width in (4, 5, 6):
                schedule(worker, {"x0": noise(1, 256, 3, width)})
            kept, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert kept < weights.nbytes


@pytest.mark.parametrize("strides", [(1, 2), (2, 1)])
def test_unlike_convolutions_can_read_the_same_weights(strides):
    nodes = [helper.make_node("Conv", ["x", "w"], [f"y{stride}"], strides=[stride] * 2) for stride in strides]
    feed, outputs = {"x": noise(1, 6, 7, 8)}, [node.output[0] for node in nodes]
    check(make_model(nodes, feed, outputs, {"w": noise(5, 6, 3, 2)}), feed, BackendType.CPU)


@pytest.mark.parametrize(
    "body",
    [
        "y = Neg(x)  z = Sin(y)",
        "a = Sin(x)  y = Neg(a)  z = Abs(a)",
        "a = Sin(x)  view = Transpose(a)  y = Neg(a)  z = Abs(view)",
        "a = Sin(x)  view = Transpose(a)  y = Neg(view)  z = Abs(a)",
        "wide = Cast<to = 11>(x)  a = Neg(wide)  y = Cast<to = 1>(a)  z = Abs(x)",
        "same = MaxPool<kernel_shape = [1, 1]>(x)  y = Neg(same)  z = Abs(x)",
        "w = Constant<value_floats = [1.0, 2.0, 3.0]>()  a = Neg(w)  y = Sub(a, x)  z = Abs(x)",
    ],
    ids=["output", "second reader", "viewed", "view", "cast input", "pooled input", "weight"],
)
def test_a_map_overwrites_nothing_that_is_read_again(body):
    model = parse_model(f"g (float[N, C, H, W] x) => (float[A, B, D, E] y, float[F, G, I, J] z) {{ {body} }}")
    numbers = noise(1, 1, 3, 3)
    with make_worker(model, BackendType.CPU) as worker, Tensor(numbers) as x:
        for _ in range(2):
            worker.Schedule(x)
            assert_close([worker.PeekOutput(name).DownloadToArray() for name in "yz"], expected(model, {"x": numbers}))
        np.testing.assert_array_equal(x.DownloadToArray(), numbers)
