import ml_dtypes
import numpy as np
import pytest
from onnx.helper import make_node
from oracle import assert_close, check, expected, make_model, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError
from sentis.ops.gguf import FORMATS


def codes(dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max + 1, shape).astype(dtype)


def scales(*shape):
    return np.asarray(0.01 + abs(noise(*shape)) / 50)


def test_halves_round_to_even_before_the_zero_point_is_added(backend):
    x = np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 1e20, -np.inf])
    case = one_node("QuantizeLinear", x, np.float32(1), np.int8(3))
    assert_close(run(*case, backend), [np.int8([3, 5, 5, 3, 1, 127, -128])])


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int16])
def test_blocks_that_do_not_fill_their_axis(dtype):
    nodes = [
        make_node("QuantizeLinear", ["x", "scale", "zero"], ["codes"], axis=-1, block_size=4),
        make_node("DequantizeLinear", ["codes", "scale", "zero"], ["y"], axis=-1, block_size=4),
    ]
    feed = {"x": noise(2, 10) / 5}
    check(make_model(nodes, feed, weights={"scale": scales(2, 3), "zero": codes(dtype, 2, 3)}), feed, BackendType.CPU)


def test_float8_saturates(backend):
    nodes = [make_node("QuantizeLinear", ["x", "s", "z"], ["q"]), make_node("DequantizeLinear", ["q", "s", "z"], ["y"])]
    feed, weights = {"x": 200 * noise(20)}, {"s": np.float32(0.5), "z": np.zeros((), ml_dtypes.float8_e4m3fn)}
    check(make_model(nodes, feed, weights=weights), feed, backend)


def test_dynamic_quantization_of_zeros(backend):
    check(*one_node("DynamicQuantizeLinear", np.zeros(4, np.float32), outputs=3), backend)


def test_integer_sums_stay_exact_beyond_what_floats_hold(backend):
    a, b, zero = codes(np.uint8, 2, 3001) | 128, codes(np.uint8, 3001, 3) | 128, np.uint8([1, 2, 3])
    assert_close(run(*one_node("MatMulInteger", a, b, None, zero), backend), [a.astype(int) @ (b - zero)])


def test_a_convolution_with_a_scale_for_each_filter(backend):
    x, weights = (codes(np.uint8, 1, 4, 6, 5), scales(), np.uint8(120)), codes(np.uint8, 6, 2, 3, 3)
    inputs = *x, weights, scales(6), np.full(6, 130, np.uint8), np.float32(0.2), np.uint8(99), np.arange(6, dtype="i4")
    check(*one_node("QLinearConv", *inputs, constant=range(1, 9), group=2, pads=[1, 1, 1, 1]), backend)


def test_scales_that_do_not_fit_the_axis():
    with pytest.raises(ModelError, match=r"shaped \(3,\), not \(2,\)"):
        run(*one_node("QuantizeLinear", noise(2, 3), scales(2)), BackendType.CPU)


@pytest.mark.parametrize(("radix", "group_size"), [(5, 3), (200, 8)])
def test_packing_groups_of_up_to_63_bits(radix, group_size):
    x, grouping = codes(np.uint8, 2, 19) % radix, {"radix": radix, "group_size": group_size, "opset": 29}
    check(*(packing := one_node("Pack", x, **grouping)), BackendType.CPU, reference=True)
    (words,) = run(*packing, BackendType.CPU)
    assert_close(run(*one_node("Unpack", words.astype(np.uint8), 19, constant=[1], **grouping), BackendType.CPU), [x])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FORMATS)
def test_gguf_formats(name):
    form = FORMATS[name]
    model, feed = one_node(
        "DequantizePacked", codes(np.uint8, 64 * form.bytes), opset=29, format=name, shape=[64, form.numbers]
    )
    np.testing.assert_array_equal(run(model, feed, BackendType.CPU), expected(model, feed, reference=True))


def test_a_codebook_format_is_refused():
    case = one_node("DequantizePacked", codes(np.uint8, 66), opset=29, format="gguf:iq2_xxs", shape=[256])
    with pytest.raises(ModelError, match="'gguf:iq2_xxs' is not supported"):
        run(*case, BackendType.CPU)
