import math

import numpy as np
import pytest
from oracle import check, expected, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError

f32, i32 = np.float32, np.int32
EXTREMES = f32([-1e30, -1000, -90, -14, -3, -0.5, -1e-6, 0, 1e-6, 0.5, 3, 14, 90, 1000, 1e30])


def logistic(x):
    return np.exp(-np.logaddexp(0, -x))


@pytest.mark.parametrize(
    ("name", "attributes", "formula"),
    [
        ("Tanh", {}, np.tanh),
        ("Sigmoid", {}, logistic),
        ("Softplus", {}, lambda x: np.logaddexp(0, x)),
        ("Mish", {}, lambda x: x * np.tanh(np.logaddexp(0, x))),
        ("Swish", {"alpha": 2.0}, lambda x: x * logistic(2 * x)),
        ("Elu", {"alpha": 2.0}, lambda x: np.where(x > 0, x, 2 * np.expm1(x.clip(max=0)))),
        ("Celu", {"alpha": 2.0}, lambda x: np.where(x > 0, x, 2 * np.expm1(x.clip(max=0) / 2))),
        ("LeakyRelu", {"alpha": 3.0}, lambda x: np.where(x > 0, x, 3 * x)),
        ("Gelu", {}, np.vectorize(lambda x: x * math.erfc(-x / 2**0.5) / 2)),
        ("Gelu", {"approximate": "tanh"}, lambda x: x * logistic((8 / math.pi) ** 0.5 * (x + 0.044715 * x**3))),
    ],
)
def test_activations_hold_at_extremes(backend, name, attributes, formula):
    (result,) = run(*one_node(name, EXTREMES, opset=24, **attributes), backend)
    np.testing.assert_allclose(result, formula(EXTREMES.astype(float)), rtol=1e-4, atol=1e-10)


def test_erf_has_nearly_all_the_digits_of_float32(backend):
    x = f32([*np.linspace(-6, 6, 2001), *EXTREMES, -np.inf, np.inf, np.nan])
    np.testing.assert_allclose(run(*one_node("Erf", x), backend)[0], [math.erf(n) for n in x], rtol=2e-6)


@pytest.mark.parametrize("constant", [(), (1,)])
@pytest.mark.parametrize(("exponent", "answer"), [(2, [9, 4, 0]), (3, [-27, -8, 0])])
def test_negative_numbers_have_whole_powers(backend, constant, exponent, answer):
    (result,) = run(*one_node("Pow", f32([-3, -2, 0]), f32([[exponent]]), constant=constant), backend)
    np.testing.assert_allclose(result, [answer], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "inputs", "settings"),
    [
        ("Pow", (i32([3, -7, 49, 1000000, 10]), f32([19, 3, 0.5, 0.5, 1.5])), {}),
        ("Div", (i32([7, -7, 7, -7, 2**31 - 1]), i32([2, 2, -2, -2, 3])), {}),
        ("Mod", (i32([7, -7, 7, -7, 6]), i32([3, 3, -3, -3, -3])), {}),
        ("Mod", (np.uint8([7, 255]), np.uint8([3, 16])), {}),
        ("Mod", (f32([7.5, -7.5, 1e6]), f32([2, 2, -3])), {"fmod": 1}),
        ("Mul", (np.int8([100, -100]), np.int8([3, 2])), {}),
        ("Clip", (f32([-np.inf, -1, 2, np.inf]),), {"opset": 7, "max": 1.0}),
        ("Clip", (f32([-np.inf, -1, 2, np.inf]), f32(0)), {}),
        ("Clip", (np.int64([-5, 1, 9]), None, np.int64(3)), {}),
        ("PRelu", (noise(2, 3, 2, 2), noise(3, 1, 1)), {"opset": 7}),
        ("Mean", (noise(2, 1), noise(3), noise()), {}),
        ("Max", (f32([np.nan, 1, 2]), f32([0, np.nan, 3])), {}),
        ("Add", (noise(2, 1, 2, 1, 2, 1, 2, 1), noise(2, 1, 2, 1, 2, 1, 2)), {}),
        ("Add", (noise(2, 0, 3), noise(3)), {}),
        ("Affine", (noise(5),), {"opset": 7, "alpha": 2.0, "beta": -1.0}),
        ("Scale", (noise(5),), {"opset": 7, "scale": 3.0}),
        ("ScaledTanh", (noise(5),), {"opset": 7, "alpha": 2.0, "beta": 0.5}),
        ("ParametricSoftplus", (noise(5),), {"opset": 7, "alpha": 2.0, "beta": 0.5}),
        ("ThresholdedRelu", (noise(9),), {"opset": 7, "alpha": 0.2}),
        ("ImageScaler", (noise(2, 3, 2, 2),), {"opset": 7, "scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
    ],
)
def test_agrees_with_onnxruntime(backend, name, inputs, settings):
    model, feed = one_node(name, *inputs, **settings)
    for result, answer in zip(run(model, feed, backend), expected(model, feed), strict=True):
        assert result.shape == answer.shape
        np.testing.assert_allclose(result, answer, rtol=1e-4 if answer.dtype.kind == "f" else 0)


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
def test_a_shift_may_be_too_long_or_negative(backend, direction):
    x, amounts = np.int8([[-100], [100]]), np.int8([-1, 0, 1, 7, 8, 33])
    check(*one_node("BitShift", x, amounts, opset=28, direction=direction), backend, reference=True)


def test_a_gate_does_not_broadcast():
    with pytest.raises(ModelError, match="one shape"):
        run(*one_node("SwiGLU", noise(2, 3), noise(3), opset=28), BackendType.CPU)
