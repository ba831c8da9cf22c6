"""The ONNX operators, a file to a family, each written once over the primitives. Importing a family registers it."""

from sentis.ops import control, convolution, matrices, normalization, pooling, resizing

__all__ = ["control", "convolution", "matrices", "normalization", "pooling", "resizing"]
