"""Convolutions at their edge. The usual ones are drawn at random in test_kernels.py."""

import numpy as np
import pytest
from oracle import assert_close, noise, one_node, run


@pytest.mark.parametrize(("channels", "filters"), [(0, 3), (3, 0)])
def test_a_transposed_convolution_of_nothing_is_zero(backend, channels, filters):
    images, weights = noise(1, channels, 4, 4), noise(channels, filters, 2, 2)
    model, feed = one_node("ConvTranspose", images, weights, constant=[1], strides=[2, 2], dilations=[2, 1])
    assert_close(run(model, feed, backend), [np.zeros((1, filters, 9, 8), np.float32)])
