"""Folds zero padding into convolutions and summing pools, and scales, shifts and upsampling into convolutions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sentis.ir import primitives as p
from sentis.ir.value import Value, apply
from sentis.memory.layout import CanHold
from sentis.plan.rewrite import rewrite, use_counts
from sentis.plan.upsampling import fold_upsampling


def simplify(outputs: Sequence[Value], can_hold: CanHold) -> list[Value]:
    uses = use_counts(outputs)
    # Values that are a convolution plus a bias, and whose one reader may therefore change both.
    open_sums: dict[Value, tuple[Value, Value | None]] = {}

    def rule(value: Value, original: Value) -> Value:
        parts: tuple[Value, Value | None] | None
        if isinstance(value.primitive, p.Conv):
            parts = (_without_pad(value, value.primitive), None)
        elif isinstance(value.primitive, p.Pool) and value.primitive.reduction == "add":
            return _without_pad(value, value.primitive)
        else:
            value = _without_broadcasts(value)
            parts = _folded(value, open_sums)
        if parts is None:
            return value
        result = parts[0] if parts[1] is None else parts[0] + parts[1]
        if uses[original] == 1 and result.is_float:
            open_sums[result] = parts
        return result

    return fold_upsampling(rewrite(outputs, rule), can_hold)


def _folded(value: Value, open_sums: dict[Value, tuple[Value, Value | None]]) -> tuple[Value, Value | None] | None:
    if not isinstance(value.primitive, p.Map) or value.primitive.function not in ("add", "mul"):
        return None
    source, numbers = sorted(value.operands, key=lambda operand: operand.known)
    if source not in open_sums or not numbers.known or source.shape != value.shape:
        return None
    numbers = numbers.with_rank(value.rank)
    if numbers.size != numbers.shape[1] or not np.isfinite(numbers.numpy()).all():
        return None
    convolved, bias = open_sums[source]
    if value.primitive.function == "add":
        return convolved, numbers if bias is None else bias + numbers
    images, weights = convolved.operands
    if not weights.known:
        return None
    scaled = apply(convolved.primitive, images, weights * numbers.moveaxis(1, 0))
    return scaled, None if bias is None else bias * numbers


def _without_pad(value: Value, sliding: p.Conv | p.Pool) -> Value:
    padded, *weights = value.operands
    pad = padded.primitive
    if not isinstance(pad, p.Pad) or pad.mode != "constant":
        return value
    images, fill = padded.operands
    if images.shape[:2] != padded.shape[:2] or not fill.known or fill.item() != 0:
        return value
    windows = (replace(w, before=w.before + extra) for w, extra in zip(sliding.windows, pad.before[2:], strict=True))
    return apply(replace(sliding, windows=tuple(windows)), images, *weights)


def _without_broadcasts(value: Value) -> Value:
    """A map broadcasts by itself, so it can read the small source of an Expand."""
    if not isinstance(value.primitive, p.Map):
        return value
    sources = [x.operands[0] if isinstance(x.primitive, p.Broadcast) else x for x in value.operands]
    return apply(value.primitive, *sources, dtype=value.dtype).broadcast_to(value.shape)
