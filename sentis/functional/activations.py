"""Activations and normalisations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from sentis.functional.emit import (
    Family,
    Operand,
    Size,
    axis_of,
    broadcast,
    chosen,
    node,
    rank_of,
    real,
    reshaped,
    size_of,
    sizes_of,
    tensor,
)

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _per_channel(values: Operand, input: Operand) -> FunctionalTensor:
    return real(values).Reshape([-1] + [1] * (rank_of(input) - 2))


def _vectors(size: Sequence[Size], *given: tuple[Operand | None, float]) -> list[FunctionalTensor]:
    return [broadcast(real(default if values is None else values), size) for values, default in given]


class Activations(Family):
    def Relu(input: Operand) -> FunctionalTensor:
        return node("Relu", input)

    def Relu6(input: Operand) -> FunctionalTensor:
        return tensor(input).Clamp(0, 6)

    def LeakyRelu(input: Operand, negativeSlope: float = 0.01) -> FunctionalTensor:
        return node("LeakyRelu", real(input), alpha=float(negativeSlope))

    def PRelu(input: Operand, weight: Operand) -> FunctionalTensor:
        """`weight` holds one slope, or one for each channel on axis 1."""
        return node("PRelu", real(input), _per_channel(weight, input) if rank_of(weight) == 1 else real(weight))

    def Elu(input: Operand, alpha: float = 1.0) -> FunctionalTensor:
        return node("Elu", real(input), alpha=float(alpha))

    def Celu(input: Operand, alpha: float = 1.0) -> FunctionalTensor:
        return node("Celu", real(input), alpha=float(alpha))

    def Selu(input: Operand) -> FunctionalTensor:
        return node("Selu", real(input))

    def Gelu(input: Operand, approximate: Literal["none", "tanh"] = "none") -> FunctionalTensor:
        return node("Gelu", real(input), approximate=chosen(approximate, {"none": "none", "tanh": "tanh"}))

    def Mish(input: Operand) -> FunctionalTensor:
        return node("Mish", real(input))

    def Swish(input: Operand) -> FunctionalTensor:
        """input * Sigmoid(input), which PyTorch calls SiLU."""
        return real(input).Sigmoid() * input

    def HardSwish(input: Operand) -> FunctionalTensor:
        return node("HardSwish", real(input))

    def Sigmoid(input: Operand) -> FunctionalTensor:
        return node("Sigmoid", real(input))

    def HardSigmoid(input: Operand) -> FunctionalTensor:
        """input / 6 + 0.5, limited to 0..1."""
        return node("HardSigmoid", real(input), alpha=1 / 6)

    def Softsign(input: Operand) -> FunctionalTensor:
        return node("Softsign", real(input))

    def Softplus(input: Operand) -> FunctionalTensor:
        return node("Softplus", real(input))

    def Softmax(input: Operand, dim: int = -1) -> FunctionalTensor:
        return node("Softmax", real(input), axis=axis_of(input, dim))

    def LogSoftmax(input: Operand, dim: int = -1) -> FunctionalTensor:
        return node("LogSoftmax", real(input), axis=axis_of(input, dim))

    def BatchNorm(
        input: Operand,
        runningMean: Operand,
        runningVar: Operand,
        weight: Operand | None = None,
        bias: Operand | None = None,
        eps: float = 1e-5,
    ) -> FunctionalTensor:
        vectors = _vectors([size_of(input, 1)], (weight, 1), (bias, 0), (runningMean, 0), (runningVar, 1))
        return node("BatchNormalization", real(input), *vectors, epsilon=float(eps))

    def InstanceNorm(
        input: Operand, weight: Operand | None = None, bias: Operand | None = None, eps: float = 1e-5
    ) -> FunctionalTensor:
        vectors = _vectors([size_of(input, 1)], (weight, 1), (bias, 0))
        return node("InstanceNormalization", real(input), *vectors, epsilon=float(eps))

    def LayerNorm(
        input: Operand, weight: Operand | None = None, bias: Operand | None = None, eps: float = 1e-5
    ) -> FunctionalTensor:
        """Normalises over as many of the last axes as `weight` has, or else over the last."""
        count = 1 if weight is None else rank_of(weight) or 1
        vectors = _vectors(sizes_of(input)[-count:], (weight, 1), (bias, 0))
        return node("LayerNormalization", real(input), *vectors, axis=-count, epsilon=float(eps))

    def RMSNorm(input: Operand, weight: Operand | None = None, eps: float = 1e-5) -> FunctionalTensor:
        """Divides by the root of the mean square over as many of the last axes as `weight` has, or else the last."""
        x, count = real(input), 1 if weight is None else rank_of(weight) or 1
        x = x / (x.Square().ReduceMean(range(-count, 0), keepdim=True) + eps).Sqrt()
        return x if weight is None else x * weight

    def LocalResponseNorm(
        input: Operand, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
    ) -> FunctionalTensor:
        # ONNX's own LRN centres an even window differently, and ONNX Runtime takes it only at rank 4.
        x, sizes = real(input), sizes_of(input)
        squares = reshaped(x.Square(), [size_of(x, 0), 1, size_of(x, 1), -1]).Pad([0, 0, size // 2, (size - 1) // 2])
        return x / (reshaped(squares.AvgPool2D([size, 1], 1), sizes) * alpha + k) ** beta
