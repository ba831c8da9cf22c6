"""Convolutions and pooling."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sentis.functional.emit import (
    Family,
    Ints,
    Operand,
    ints,
    node,
    rank_of,
    real,
    shape_of,
    with_shape,
)

if TYPE_CHECKING:
    from sentis.functional.tensor import FunctionalTensor


def _slid(
    name: str, axes: int, input: Operand, *weights: Operand | None, padding: Ints, **how: Any
) -> FunctionalTensor:
    """A convolution or a pooling. As in PyTorch, the batch axis may be left out."""
    x, has_batch = real(input), rank_of(input, axes + 1, axes + 2) == axes + 2
    operands: list[Any] = [x if has_batch else x[None], *(None if given is None else real(given) for given in weights)]
    lists = {key: value if key in ("group", "count_include_pad") else ints(value, axes) for key, value in how.items()}
    if weights:
        filters, channels = shape_of(operands[1], axes + 2)[:2]
        needed = channels * how["group"] if name == "Conv" else filters
        if min(needed, given := shape_of(x)[has_batch]) >= 0 and given != needed:
            raise ValueError(f"the input has {given} channel(s) where the weights take {needed}")
    result = node(name, *operands, pads=ints(padding, axes) * 2, **lists)
    if 0 in (result.value_source.shape or ())[2:]:
        raise ValueError("the input is smaller than the kernel")
    result = with_shape(result, result.value_source.shape or [-1] * (axes + 2))
    return result if has_batch else result[0]


def _pooled(name: str, axes: int, input: Operand, size: Ints, stride: Ints | None, padding: Ints) -> FunctionalTensor:
    if any(2 * pad > width for pad, width in zip(ints(padding, axes), ints(size, axes), strict=True)):
        raise ValueError("the padding may be at most half the kernel size")
    how = {"count_include_pad": 1} if name == "AveragePool" else {}
    return _slid(
        name, axes, input, padding=padding, kernel_shape=size, strides=size if stride is None else stride, **how
    )


class Convolutions(Family):
    """Sizes, strides, paddings and dilations are one number, or one for each axis. Padding counts in an average."""

    def Conv1D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
    ) -> FunctionalTensor:
        return _slid("Conv", 1, input, weight, bias, padding=padding, strides=stride, dilations=dilation, group=groups)

    def Conv2D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
    ) -> FunctionalTensor:
        return _slid("Conv", 2, input, weight, bias, padding=padding, strides=stride, dilations=dilation, group=groups)

    def Conv3D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
    ) -> FunctionalTensor:
        return _slid("Conv", 3, input, weight, bias, padding=padding, strides=stride, dilations=dilation, group=groups)

    def ConvTranspose1D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        outputPadding: Ints = 0,
        groups: int = 1,
        dilation: Ints = 1,
    ) -> FunctionalTensor:
        how = {"strides": stride, "output_padding": outputPadding, "group": groups, "dilations": dilation}
        return _slid("ConvTranspose", 1, input, weight, bias, padding=padding, **how)

    def ConvTranspose2D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        outputPadding: Ints = 0,
        groups: int = 1,
        dilation: Ints = 1,
    ) -> FunctionalTensor:
        how = {"strides": stride, "output_padding": outputPadding, "group": groups, "dilations": dilation}
        return _slid("ConvTranspose", 2, input, weight, bias, padding=padding, **how)

    def ConvTranspose3D(
        input: Operand,
        weight: Operand,
        bias: Operand | None = None,
        stride: Ints = 1,
        padding: Ints = 0,
        outputPadding: Ints = 0,
        groups: int = 1,
        dilation: Ints = 1,
    ) -> FunctionalTensor:
        how = {"strides": stride, "output_padding": outputPadding, "group": groups, "dilations": dilation}
        return _slid("ConvTranspose", 3, input, weight, bias, padding=padding, **how)

    def AvgPool1D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("AveragePool", 1, input, kernelSize, stride, padding)

    def AvgPool2D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("AveragePool", 2, input, kernelSize, stride, padding)

    def AvgPool3D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("AveragePool", 3, input, kernelSize, stride, padding)

    def MaxPool1D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("MaxPool", 1, input, kernelSize, stride, padding)

    def MaxPool2D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("MaxPool", 2, input, kernelSize, stride, padding)

    def MaxPool3D(input: Operand, kernelSize: Ints, stride: Ints | None = None, padding: Ints = 0) -> FunctionalTensor:
        return _pooled("MaxPool", 3, input, kernelSize, stride, padding)
