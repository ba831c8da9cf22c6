from typing import Any

from sentis.tensor.tensor import Tensor


class TensorExtensions:
    """Unity's extension methods in their static form. Each is also a method of Tensor."""

    @staticmethod
    def PrintDataPart(tensor: Tensor[Any], size: int, msg: str = "") -> None:
        """Prints `msg`, the tensor's type and shape, and its first `size` numbers."""
        tensor.PrintDataPart(size, msg)
