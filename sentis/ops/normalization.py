"""Normalisations, the softmax family and the losses built on it.

`stash_type` asks for at least the precision of a type, and statistics are always kept in float32 here.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from sentis import ir
from sentis.ir import Value, Window
from sentis.ir.dtypes import FLOAT
from sentis.ir.primitives import normal_axis
from sentis.ops.convolution import per_channel
from sentis.ops.pooling import spatial_axes
from sentis.ops.registry import operator

LossReduction: TypeAlias = Literal["none", "sum", "mean"]


def moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    """The mean and the variance. Two passes, as the mean of squares loses all digits when the mean is large."""
    mean = x.mean(axes, keepdims=True)
    return mean, ((x - mean) * (x - mean)).mean(axes, keepdims=True)


@operator("BatchNormalization", since=14)
def batch_normalization(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
) -> tuple[Value, ...]:
    def spread(values: Value) -> Value:
        return values.reshape(*values.shape, *[1] * (x.rank - 1 - values.rank))

    if not training_mode:
        factor = scale / (variance + epsilon).sqrt()
        return (x * spread(factor) + spread(bias - mean * factor),)
    axes = [0, *range(1 + mean.rank, x.rank)]
    seen_mean, seen_variance = (moment.reshape(*mean.shape) for moment in moments(x, axes))
    result = (x - spread(seen_mean)) * spread(scale / (seen_variance + epsilon).sqrt()) + spread(bias)
    return result, mean * momentum + seen_mean * (1 - momentum), variance * momentum + seen_variance * (1 - momentum)


@operator("BatchNormalization")
def old_batch_normalization(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: int = 1,
    output_count: int = 1,
) -> tuple[Value, ...]:
    """Before opset 14, asking for the statistics means training. Without `spatial` they are kept for each pixel."""
    shape = (x.shape[1:2] if spatial else x.shape[1:]) or (1,)
    statistics = [values.reshape(*shape) for values in (scale, bias, mean, variance)]
    results = batch_normalization(x, *statistics, epsilon=epsilon, momentum=momentum, training_mode=output_count > 1)
    if output_count <= 3:
        return results
    seen_mean, seen_variance = (moment.reshape(*shape) for moment in moments(x, [0, *range(1 + len(shape), x.rank)]))
    return (*results, seen_mean, 1 / (seen_variance + epsilon).sqrt())


@operator("InstanceNormalization")
def instance_normalization(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    mean, variance = moments(x, spatial_axes(x))
    return (x - mean) * (per_channel(scale, x.rank) / (variance + epsilon).sqrt()) + per_channel(bias, x.rank)


@operator("GroupNormalization")
def group_normalization(
    x: Value, scale: Value, bias: Value, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Value:
    """Scale and bias have a number for each channel, or in opset 18 for each group."""
    axes, (batch, channels) = spatial_axes(x), x.shape[:2]
    if num_groups < 1 or channels % num_groups:
        raise ValueError(f"{channels} channels cannot be split into {num_groups} groups")
    grouped = (batch, num_groups, channels // num_groups)

    def group_mean(values: Value) -> Value:
        means = values.mean(axes).reshape(*grouped).mean(2, keepdims=True)
        return means.broadcast_to(grouped).reshape(batch, channels, *[1] * len(axes))

    def spread(values: Value) -> Value:
        return per_channel(values.reshape(num_groups, -1).broadcast_to(grouped[1:]), x.rank)

    centred = x - group_mean(x)
    return centred * (spread(scale) / (group_mean(centred * centred) + epsilon).sqrt()) + spread(bias)


@operator("LayerNormalization")
def layer_normalization(
    x: Value, scale: Value, bias: Value | None = None, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> tuple[Value, Value, Value]:
    mean, variance = moments(x, _axes_from(axis, x))
    factor = 1 / (variance + epsilon).sqrt()
    result = (x - mean) * factor * scale
    return result if bias is None else result + bias, mean.astype(FLOAT), factor.astype(FLOAT)


@operator("RMSNormalization", "SimplifiedLayerNormalization")
def rms_normalization(
    x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> tuple[Value, Value]:
    factor = 1 / ((x * x).mean(_axes_from(axis, x), keepdims=True) + epsilon).sqrt()
    return (x * factor * scale).astype(scale.dtype), factor.astype(FLOAT)


@operator("LpNormalization")
def lp_normalization(x: Value, *, axis: int = -1, p: Literal[1, 2] = 2) -> Value:
    norm = abs(x).sum(axis, keepdims=True) if p == 1 else (x * x).sum(axis, keepdims=True).sqrt()
    return ir.where(norm.equals(0), 0, x / norm)


@operator("MeanVarianceNormalization", since=9)
def mean_variance_normalization(x: Value, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Value:
    mean, variance = moments(x, axes or range(x.rank))
    return (x - mean) / (variance.sqrt() + epsilon)


@operator("MeanVarianceNormalization")
def old_mean_variance_normalization(x: Value, *, across_channels: int = 0, normalize_variance: int = 1) -> Value:
    axes = [0, *([1] if across_channels else []), *spatial_axes(x)]
    return mean_variance_normalization(x, axes=axes) if normalize_variance else x - x.mean(axes, keepdims=True)


@operator("LRN")
def local_response_normalization(
    x: Value, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Value:
    area, (batch, channels) = math.prod(x.shape[axis] for axis in spatial_axes(x)), x.shape[:2]
    windows = [Window(size, channels, before=(size - 1) // 2), Window(1, area)]
    energy = ir.pool((x * x).reshape(batch, 1, channels, area), windows, "add").reshape(*x.shape)
    return x / (bias + alpha / size * energy) ** beta


@operator("Softmax", since=13)
def softmax(x: Value, *, axis: int = -1) -> Value:
    weights = (x - x.max(axis, keepdims=True)).exp()
    return weights / weights.sum(axis, keepdims=True)


@operator("LogSoftmax", since=13)
def log_softmax(x: Value, *, axis: int = -1) -> Value:
    shifted = x - x.max(axis, keepdims=True)
    return shifted - shifted.exp().sum(axis, keepdims=True).log()


@operator("Hardmax", since=13)
def hardmax(x: Value, *, axis: int = -1) -> Value:
    places = ir.coordinate(x.shape, axis)
    first = ir.where(x.equals(x.max(axis, keepdims=True)), places, x.shape[axis]).min(axis, keepdims=True)
    return places.equals(first).astype(x.dtype)


def _over_trailing_axes(function: Callable[..., Value]) -> Callable[..., Value]:
    """Before opset 13, `axis` and all axes after it count as one."""

    def flattened(x: Value, *, axis: int = 1) -> Value:
        first = normal_axis(axis, x.rank)
        return function(x.reshape(*x.shape[:first], math.prod(x.shape[first:]))).reshape(*x.shape)

    return flattened


operator("Softmax")(_over_trailing_axes(softmax))
operator("LogSoftmax")(_over_trailing_axes(log_softmax))
operator("Hardmax")(_over_trailing_axes(hardmax))


@operator("NegativeLogLikelihoodLoss")
def negative_log_likelihood(
    x: Value,
    target: Value,
    weights: Value | None = None,
    *,
    ignore_index: int | None = None,
    reduction: LossReduction = "mean",
) -> Value:
    if x.rank < 2 or target.shape != (x.shape[0], *x.shape[2:]):
        raise ValueError(f"targets shaped {target.shape} do not fit scores {x.shape}")
    ignored = ir.full(target.shape, False, bool) if ignore_index is None else target.equals(ignore_index)
    classes = ir.where(ignored, 0, target)
    shares = ir.where(ignored, 0, ir.constant(1, x.dtype) if weights is None else ir.take(weights, classes))
    losses = ir.where(ignored, 0, -ir.take_along(x, classes.unsqueeze(1), 1)[:, 0] * shares)
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.sum() / shares.sum()


@operator("SoftmaxCrossEntropyLoss")
def softmax_cross_entropy(
    scores: Value,
    labels: Value,
    weights: Value | None = None,
    *,
    ignore_index: int | None = None,
    reduction: LossReduction = "mean",
) -> tuple[Value, Value]:
    logs = log_softmax(scores, axis=1)
    return negative_log_likelihood(logs, labels, weights, ignore_index=ignore_index, reduction=reduction), logs


def _axes_from(axis: int, x: Value) -> range:
    return range(normal_axis(axis, x.rank), x.rank)
