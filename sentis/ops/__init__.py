"""The ONNX operators, a file to a family, each written once over the primitives. Importing a family registers it."""

from sentis.ops import control, convolution

__all__ = ["control", "convolution"]
