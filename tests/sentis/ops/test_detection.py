import numpy as np
import pytest
from oracle import check, noise, one_node, run

from sentis import BackendType

BOXES = np.float32([[0.3, 1.1, 9.2, 6.4], [-5, -4, 3.5, 2.5], [4.2, 4.2, 4.3, 4.4], [7, 3, 19, 13], [30, 30, 34, 34]])
IMAGES = np.int64([0, 1, 1, 0, 1])


@pytest.mark.parametrize("centred", [0, 1])
def test_suppression(backend, centred):
    inputs = abs(noise(2, 60, 4)), noise(2, 3, 60).round(1), [9], np.float32([0.3]), np.float32([0.5])
    check(*one_node("NonMaxSuppression", *inputs, center_point_box=centred), backend, host_ops=["NonMaxSuppression"])


def test_suppression_without_a_limit_selects_nothing():
    assert run(*one_node("NonMaxSuppression", noise(1, 5, 4), noise(1, 1, 5)), BackendType.CPU)[0].shape == (0, 3)


@pytest.mark.parametrize(("opset", "mode", "ratio"), [(10, "avg", 0), (16, "avg", 2), (16, "max", 0)])
def test_roi_align_of_boxes_that_differ_in_size(opset, mode, ratio):
    attributes = {"mode": mode, "sampling_ratio": ratio, "output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    check(*one_node("RoiAlign", noise(2, 3, 5, 7), BOXES, IMAGES, opset=opset, **attributes), BackendType.CPU)


def test_roi_align_with_many_rows_of_samples():
    check(*one_node("RoiAlign", noise(2, 3, 30, 30), BOXES, IMAGES, spatial_scale=3.0), BackendType.CPU)


def test_roi_align_of_no_boxes(backend):
    assert run(*one_node("RoiAlign", noise(2, 3, 5, 7), BOXES[:0], IMAGES[:0]), backend)[0].shape == (0, 3, 1, 1)


def test_max_roi_pool(backend):
    boxes = np.column_stack([IMAGES, BOXES]).astype(np.float32)
    check(*one_node("MaxRoiPool", noise(2, 3, 5, 7), boxes, pooled_shape=[3, 2], spatial_scale=0.5), backend)
