"""The ONNX operators, a file to a family, each written once over the primitives. Importing a family registers it."""

from sentis.ops import (
    activations,
    arithmetic,
    casting,
    control,
    convolution,
    creation,
    indexing,
    layout,
    matrices,
    normalization,
    pooling,
    randomness,
    reductions,
    resizing,
    sequences,
    withdrawn,
)

__all__ = [
    "activations",
    "arithmetic",
    "casting",
    "control",
    "convolution",
    "creation",
    "indexing",
    "layout",
    "matrices",
    "normalization",
    "pooling",
    "randomness",
    "reductions",
    "resizing",
    "sequences",
    "withdrawn",
]
