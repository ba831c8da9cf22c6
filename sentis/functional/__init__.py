"""The functional API. It only builds models: each function emits standard ONNX nodes."""

from sentis.functional.creation import Creation
from sentis.functional.forward import Models
from sentis.functional.graph import FunctionalGraph
from sentis.functional.layout import Joins
from sentis.functional.reductions import Contractions
from sentis.functional.tensor import FunctionalExtensions, FunctionalTensor


class Functional(FunctionalExtensions, Creation, Joins, Contractions, Models):
    """The functions that build a model from functional tensors. They are modelled on PyTorch's.

    Wherever a tensor goes, a number, a NumPy array or a Tensor becomes a constant. Int and Float together give Float.
    """


__all__ = ["Functional", "FunctionalExtensions", "FunctionalGraph", "FunctionalTensor"]
