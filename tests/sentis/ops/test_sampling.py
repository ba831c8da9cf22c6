import numpy as np
import pytest
from oracle import check, noise, one_node

from sentis import BackendType


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align", [0, 1])
def test_grid_sample_far_outside(mode, padding, align):
    attributes = {"mode": mode, "padding_mode": padding, "align_corners": align}
    check(*one_node("GridSample", noise(2, 3, 4, 5), 3 * noise(2, 6, 7, 2), **attributes), BackendType.CPU)


def test_grid_sample_of_opset_16(backend):
    case = one_node("GridSample", noise(2, 5, 1, 4), 2 * noise(2, 3, 3, 2), opset=16, mode="bilinear")
    check(*case, backend)


def test_affine_grid_one_pixel_high(backend):
    check(*one_node("AffineGrid", noise(2, 2, 3), [2, 1, 1, 4], constant=[1]), backend)


def test_deform_conv_with_every_attribute():
    inputs = noise(2, 6, 5, 6), noise(4, 3, 2, 3), noise(2, 36, 3, 4), noise(4), np.tanh(noise(2, 18, 3, 4))
    attributes = {"group": 2, "offset_group": 3, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]}
    check(*one_node("DeformConv", *inputs, opset=22, **attributes), BackendType.CPU)
