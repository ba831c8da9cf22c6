"""Winograd's F(4x4, 3x3): a 3x3 convolution as 36 matrix products, with a quarter of the multiplications."""

from collections.abc import Sequence

import numpy as np

from sentis import ir
from sentis.backends.gpu.primitives import FromPatches, ToPatches
from sentis.backends.gpu.tuning import Tuning
from sentis.ir import primitives as p
from sentis.ir.dtypes import FLOAT, Array
from sentis.ir.value import Value, apply
from sentis.storage.layout import blocks

TAPS, TILE, PATCH = 3, 4, 6
POINTS = (0, 0.5**0.5, -(0.5**0.5), 2**0.5, -(2**0.5))
"""These round less than the usual 0, 1, -1, 2 and -2."""


def _evaluation(terms: int) -> Array:
    """Takes a polynomial to its values at the points, and at infinity."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


INPUT_MATRIX, OUTPUT_MATRIX = np.linalg.inv(_evaluation(PATCH)).T.round(12), _evaluation(TILE).T


def is_worthwhile(convolved: Value, tuning: Tuning, most_words: int) -> bool:
    """The transforms cost a pass over each image, which only many channels repay."""
    conv, (_, weights) = convolved.primitive, convolved.operands
    assert isinstance(conv, p.Conv)
    if not (weights.known and weights.dtype == FLOAT and conv.groups == 1 and weights.shape[2:] == (TAPS, TAPS)):
        return False
    batch, _, height, width = convolved.shape
    words = batch * PATCH**2 * -(-height // TILE) * -(-width // TILE) * 4 * blocks(max(weights.shape[:2]))
    return (
        all(window.stride == window.dilation == 1 for window in conv.windows)
        and min(weights.shape[:2]) >= tuning.least_winograd_channels
        and min(height, width) >= 3 * TILE
        and words <= most_words
    )


def patches_and_filters(images: Value, weights: Value, windows: Sequence[p.Window]) -> tuple[Value, Value]:
    """Both transformed: [batch, 36, tiles, channels] and [1, 36, channels, filters]."""
    down, across = (p.Window(PATCH, -(-window.positions // TILE), TILE, 1, window.before) for window in windows)
    shape = (images.shape[0], down.positions * across.positions, PATCH**2, images.shape[1])
    transform = ir.constant(np.kron(_evaluation(TAPS), _evaluation(TAPS)))
    filters = transform @ weights.transpose(2, 3, 1, 0).reshape(TAPS**2, -1)
    patches = apply(ToPatches(shape, (down, across)), images)
    return patches.moveaxis(2, 1), filters.reshape(1, PATCH**2, images.shape[1], -1)


def images_of(products: Value, shape: Sequence[int]) -> Value:
    return apply(FromPatches(tuple(shape)), products)
