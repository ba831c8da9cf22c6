"""The user's Tensor, and the public storage classes behind it. Their numbers lie in `sentis.memory`."""

from sentis.tensor.tensor import Tensor, TensorByte, TensorFloat, TensorInt, TensorShort

__all__ = ["Tensor", "TensorByte", "TensorFloat", "TensorInt", "TensorShort"]
