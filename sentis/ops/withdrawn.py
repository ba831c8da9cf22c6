"""Experimental operators that ONNX has dropped, but that old exporters wrote."""

from collections.abc import Sequence

from sentis.ir import Value, constant
from sentis.ops.activations import softplus
from sentis.ops.convolution import per_channel
from sentis.ops.layout import slice_by_inputs
from sentis.ops.registry import operator


@operator("Affine")
def affine(x: Value, *, alpha: float = 1.0, beta: float = 0.0) -> Value:
    return x * alpha + beta


@operator("Scale")
def scaled(x: Value, *, scale: float = 1.0) -> Value:
    return x * scale


@operator("ImageScaler")
def image_scaler(x: Value, *, scale: float = 1.0, bias: Sequence[float] = ()) -> Value:
    if x.rank != 4 or len(bias) not in (0, x.shape[1]):
        raise ValueError(f"it needs images with a channel for each of its {len(bias)} biases, not {x.shape}")
    return x * scale + per_channel(constant(bias or 0, x.dtype), x.rank)


@operator("ScaledTanh")
def scaled_tanh(x: Value, *, alpha: float, beta: float) -> Value:
    return (x * beta).tanh() * alpha


@operator("ParametricSoftplus")
def parametric_softplus(x: Value, *, alpha: float, beta: float) -> Value:
    return softplus(x * beta) * alpha


@operator("Crop")
def crop(x: Value, *, border: Sequence[int], scale: Sequence[int] = ()) -> Value:
    """`border` is (left, top, right, bottom). `scale` is a (height, width) that replaces the last two."""
    if x.rank != 4 or len(border) != 4 or len(scale) not in (0, 2):
        raise ValueError("it needs images, four borders, and two sizes or none")
    (left, top, right, bottom), (height, width) = border, x.shape[2:]
    end_y, end_x = (top + scale[0], left + scale[1]) if scale else (height - bottom, width - right)
    if not (0 <= top <= end_y <= height and 0 <= left <= end_x <= width):
        raise ValueError(f"rows {top} to {end_y} and columns {left} to {end_x} are not inside {x.shape}")
    return x[..., top:end_y, left:end_x]


@operator("DynamicSlice")
def dynamic_slice(x: Value, starts: Value, ends: Value, axes: Value | None = None) -> Value:
    return slice_by_inputs(x, starts, ends, axes)
