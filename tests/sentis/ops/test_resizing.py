import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle import assert_close, check, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError

COORDINATES = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric"]


@st.composite
def resizes(draw):
    def pair(numbers):
        return [draw(numbers), draw(numbers)]

    x = noise(draw(st.integers(1, 2)), draw(st.integers(1, 6)), *pair(st.integers(4, 12)))
    mode = draw(st.sampled_from(["nearest", "linear", "cubic"]))
    attributes = {"mode": mode, "coordinate_transformation_mode": draw(st.sampled_from(COORDINATES))}
    if mode == "nearest":
        attributes["nearest_mode"] = draw(st.sampled_from(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]))
    elif mode == "cubic":
        attributes["cubic_coeff_a"] = draw(st.sampled_from([-0.75, -0.5]))
        attributes["exclude_outside"] = draw(st.integers(0, 1))
    if mode != "nearest":
        attributes["antialias"] = draw(st.integers(0, 1))
    if draw(st.booleans()):
        scales = np.float32([1, 1, *pair(st.sampled_from([2, 0.3, 0.5, 0.75, 1, 1.5, 1.7, 3]))])
        assume(x.shape != tuple((scales * x.shape).astype(int)))
        return one_node("Resize", x, None, scales, constant=[2], **attributes)
    return one_node("Resize", x, None, None, [*x.shape[:2], *pair(st.integers(1, 20))], constant=[3], **attributes)


@settings(max_examples=10)
@given(case=resizes())
def test_random_resizes(backend, case):
    check(*case, backend)


@pytest.mark.parametrize(
    ("mode", "coordinates", "answer"),
    [
        ("linear", "half_pixel", [0, 1, 3, 4]),
        ("linear", "asymmetric", [0, 2, 4, 4]),
        ("nearest", "asymmetric", [0, 0, 4, 4]),
    ],
)
def test_no_mode_stands_in_for_another(backend, mode, coordinates, answer):
    attributes = {"mode": mode, "coordinate_transformation_mode": coordinates, "nearest_mode": "floor"}
    case = one_node("Resize", np.float32([0, 4]), None, np.float32([2]), **attributes)
    assert_close(run(*case, backend), [np.float32(answer)])


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_opsets(mode):
    x = noise(1, 3, 5, 7)
    check(*one_node("Upsample", x, opset=7, scales=[1.0, 1.0, 2.0, 1.5], mode=mode), BackendType.CPU)
    check(*one_node("Resize", x, np.float32([1, 1, 0.6, 2.5]), opset=10, mode=mode), BackendType.CPU)


def test_opset_11_passes_empty_tensors_for_what_it_omits():
    inputs = noise(1, 2, 3, 4), noise(0), noise(0), [1, 2, 7, 5]
    attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    check(*one_node("Resize", *inputs, opset=11, constant=[1, 2, 3], **attributes), BackendType.CPU)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_a_crop_whose_region_is_an_input(backend, mode):
    inputs = noise(1, 2, 6, 7), np.float32([0, 0, 0.1, -0.3, 1, 1, 1.2, 0.8]), None, [1, 2, 5, 4]
    attributes = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0, "mode": mode}
    check(*one_node("Resize", *inputs, constant=[3], **attributes), backend)


def test_integers_are_rounded_and_saturate(backend):
    case = one_node("Resize", np.uint8([[0, 0, 255, 255, 7]]), None, np.float32([1, 3]), mode="cubic")
    check(*case, backend, reference=True)


@pytest.mark.parametrize(
    ("scales", "sizes", "message"),
    [(None, None, "either scales or sizes"), (np.float32([1, 0]), None, "above 0"), (None, [4], "each of 2 axes")],
)
def test_refusals(scales, sizes, message):
    with pytest.raises(ModelError, match=message):
        run(*one_node("Resize", noise(2, 2), None, scales, sizes), BackendType.CPU)
