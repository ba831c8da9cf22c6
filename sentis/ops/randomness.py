"""Random tensors, fresh on each run. A node with a seed draws from a stream of its own."""

import math
from collections.abc import Sequence

from onnx import TensorProto

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import BOOL, DType, is_float
from sentis.ops.casting import element_type, round_to
from sentis.ops.creation import checked_shape
from sentis.ops.registry import operator


def _uniform(shape: Sequence[int], seed: float | None) -> Value:
    # Seeds are floats. A number's hash is the same in every process, and keeps 0.25 apart from 0.5.
    return ir.uniform(checked_shape(shape), None if seed is None else hash(seed) % 2**64)


def _float_type(code: int | None, like: Value) -> DType:
    dtype = like.dtype if code is None else element_type(code)
    if not is_float(dtype):
        raise ValueError(f"it draws floats, not {dtype.name}; set dtype to a float type")
    return dtype


@operator("RandomUniformLike")
def uniform_like(
    x: Value, *, dtype: int | None = None, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Value:
    return round_to(_uniform(x.shape, seed) * (high - low) + low, _float_type(dtype, x))


@operator("RandomUniform")
def uniform(
    *, shape: Sequence[int], dtype: int | None = None, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Value:
    return uniform_like(ir.full(checked_shape(shape), 0), dtype=dtype, low=low, high=high, seed=seed)


@operator("RandomNormalLike")
def normal_like(
    x: Value, *, dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Value:
    """The Box-Muller transform."""
    pair = _uniform((2, *x.shape), seed)
    # A shader's logarithm of a number just below 1 may come out above 0.
    radius = abs(pair[0].log() * 2).sqrt()
    standard = radius * ir.elementwise("cos", (pair[1] - 0.5) * math.tau)
    return round_to(standard * scale + mean, _float_type(dtype, x))


@operator("RandomNormal")
def normal(
    *, shape: Sequence[int], dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Value:
    return normal_like(ir.full(checked_shape(shape), 0), dtype=dtype, mean=mean, scale=scale, seed=seed)


@operator("Bernoulli")
def bernoulli(chances: Value, *, dtype: int | None = None, seed: float | None = None) -> Value:
    return (_uniform(chances.shape, seed) < chances).astype(chances.dtype if dtype is None else element_type(dtype))


@operator("Multinomial")
def multinomial(
    logits: Value, *, dtype: int = TensorProto.INT32, sample_size: int = 1, seed: float | None = None
) -> Value:
    if logits.rank != 2 or logits.shape[1] == 0:
        raise ValueError(f"it needs [batch, classes] with at least one class, not {logits.shape}")
    totals = ir.prefix((logits - logits.max(1, keepdims=True)).exp(), "add", 1)[:, None]
    draws = _uniform((logits.shape[0], sample_size, 1), seed) * totals[..., -1:]
    return (totals[..., :-1] < draws).astype(element_type(dtype)).sum(2)


@operator("Dropout")
def dropout_with_float_mask(x: Value, *, ratio: float = 0.5) -> tuple[Value, Value]:
    """Before opset 12 a model cannot ask for training, so nothing is dropped whatever the ratio."""
    return x, ir.full(x.shape, 1, x.dtype)


@operator("Dropout", since=10)
def dropout_without_training(x: Value, *, ratio: float = 0.5) -> tuple[Value, Value]:
    return dropout(x)


@operator("Dropout", since=12)
def dropout(
    x: Value, ratio: Value | None = None, training: Value | None = None, *, seed: int | None = None
) -> tuple[Value, Value]:
    if training is None or not training.item():
        return x, ir.full(x.shape, True, BOOL)
    chance = 0.5 if ratio is None else ratio.reshape()
    kept = _uniform(x.shape, seed) >= chance
    return ir.where(kept, x / (1 - chance), 0), kept
