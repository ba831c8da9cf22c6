"""DequantizePacked: the block formats of GGUF files.

A decoder takes [blocks, bytes] and returns each block's numbers in order. The seven formats that look their numbers
up in large codebooks (iq1, iq2 and iq3) are not supported.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.base.errors import suggest
from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, INT32
from sentis.ops.casting import bit_cast, element_type, round_to
from sentis.ops.registry import operator

NONLINEAR_LEVELS = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113]
DOUBLED_FLOAT4 = [sign * size for sign in (1, -1) for size in (0, 1, 2, 3, 4, 6, 8, 12)]
ONNX_FLOAT16, ONNX_FLOAT8_E4M3 = 10, 17


class Format(NamedTuple):
    numbers: int
    bytes: int
    decode: Callable[[Value], Value]


@operator("DequantizePacked")
def dequantize_packed(x: Value, *, format: str, shape: Sequence[int], output_dtype: int = 1) -> Value:
    if format not in FORMATS:
        raise ValueError(f"the format {format!r} is not supported. {suggest(format, FORMATS)}")
    form, dtype = FORMATS[format], element_type(output_dtype)
    if not shape or shape[-1] % form.numbers or x.shape != (math.prod(shape) // form.numbers * form.bytes,):
        raise ValueError(f"{x.size} bytes in blocks of {form.bytes}, each {form.numbers} numbers, do not fill {shape}")
    if x.size == 0:
        return ir.full(shape, 0, dtype)
    return round_to(form.decode(x.astype(INT32).reshape(-1, form.bytes)).reshape(*shape), dtype)


def _fields(data: Value, bits: int, run: int) -> Value:
    """Each `run` of bytes gives the lowest `bits` of all of them, then the next lowest, and so on."""
    shifts = ir.constant(range(0, 8, bits), INT32)[:, None]
    return ((data.reshape(data.shape[0], -1, 1, run) >> shifts) & ((1 << bits) - 1)).reshape(data.shape[0], -1)


def _word(block: Value, start: int, size: int) -> Value:
    return (block[:, start : start + size] << (8 * ir.arange(size, INT32))).sum(1, keepdims=True)


def _half(block: Value, start: int) -> Value:
    return bit_cast(_word(block, start, 2).astype(np.uint16), to=ONNX_FLOAT16).astype(FLOAT)


def _signed(data: Value) -> Value:
    return (data ^ 128) - 128


def _levels(levels: Sequence[int], codes: Value) -> Value:
    return ir.take(ir.constant(levels, FLOAT), codes)


def _scaled(codes: Value, scales: Value, offsets: Value | None = None) -> Value:
    """Each scale, and each offset, serves an equal part of the block."""
    result = codes.astype(FLOAT).reshape(*scales.shape, -1) * scales.astype(FLOAT)[..., None]
    return (result if offsets is None else result + offsets[..., None]).reshape(*codes.shape)


def _five_bits(data: Value) -> Value:
    return _fields(data[:, :4], 1, 1) << 4 | _fields(data[:, 4:], 4, 16)


def _q2_k(block: Value) -> Value:
    scales, offsets = _scaled(block[:, :16] & 15, _half(block, 80)), _scaled(block[:, :16] >> 4, -_half(block, 82))
    return _scaled(_fields(block[:, 16:80], 2, 32), scales, offsets)


def _q3_k(block: Value) -> Value:
    steps = (_fields(block[:, 104:108], 2, 4) << 4 | _fields(block[:, 96:104], 4, 8)) - 32
    codes = (_fields(block[:, :32], 1, 32) << 2 | _fields(block[:, 32:96], 2, 32)) - 4
    return _scaled(codes, _scaled(steps, _half(block, 108)))


def _six_bit_scaled(block: Value, codes: Value) -> Value:
    """Twelve bytes hold eight scales and eight offsets; the last four of each borrow the top bits of the first four."""
    scales, offsets = (
        ir.concat([first & 63, first >> 6 << 4 | rest], 1)
        for first, rest in [(block[:, 4:8], block[:, 12:16] & 15), (block[:, 8:12], block[:, 12:16] >> 4)]
    )
    return _scaled(codes, _scaled(scales, _half(block, 0)), _scaled(offsets, -_half(block, 2)))


def _q6_k(block: Value) -> Value:
    codes = (_fields(block[:, 128:192], 2, 32) << 4 | _fields(block[:, :128], 4, 64)) - 32
    return _scaled(codes, _scaled(_signed(block[:, 192:208]), _half(block, 208)))


def _iq4_xs(block: Value) -> Value:
    steps = (_fields(block[:, 2:4], 2, 1) << 4 | _fields(block[:, 4:8], 4, 1)) - 32
    return _scaled(_levels(NONLINEAR_LEVELS, _fields(block[:, 8:], 4, 16)), _scaled(steps, _half(block, 0)))


def _tq1_0(block: Value) -> Value:
    """A byte is a fraction of 256, whose ternary digits are the codes."""
    shifted = [
        (block[:, None, start:stop] * ir.constant(3 ** np.arange(digits), INT32)[:, None]).reshape(block.shape[0], -1)
        for start, stop, digits in [(0, 32, 5), (32, 48, 5), (48, 52, 4)]
    ]
    return _scaled(((ir.concat(shifted, 1) & 255) * 3 >> 8) - 1, _half(block, 52))


def _mxfp4(block: Value) -> Value:
    scales = ir.take(ir.constant(2.0 ** np.arange(-128, 128)), block[:, :1])
    return _scaled(_levels(DOUBLED_FLOAT4, _fields(block[:, 1:], 4, 16)), scales)


def _nvfp4(block: Value) -> Value:
    """Its scales are 8-bit floats that have no sign and no NaN."""
    codes = block[:, :4]
    sizes = bit_cast((codes & 127).astype(np.uint8), to=ONNX_FLOAT8_E4M3).astype(FLOAT)
    scales = ir.where(codes.equals(127), 0, ir.where(codes.equals(255), 480, sizes)) / 2
    return _scaled(_levels(DOUBLED_FLOAT4, _fields(block[:, 4:], 4, 8)), scales)


FORMATS = {
    "gguf:q1_0": Format(128, 18, lambda b: _scaled(2 * _fields(b[:, 2:], 1, 1) - 1, _half(b, 0))),
    "gguf:q2_0": Format(64, 18, lambda b: _scaled(_fields(b[:, 2:], 2, 1) - 1, _half(b, 0))),
    "gguf:q4_0": Format(32, 18, lambda b: _scaled(_fields(b[:, 2:], 4, 16) - 8, _half(b, 0))),
    "gguf:q4_1": Format(32, 20, lambda b: _scaled(_fields(b[:, 4:], 4, 16), _half(b, 0), _half(b, 2))),
    "gguf:q5_0": Format(32, 22, lambda b: _scaled(_five_bits(b[:, 2:]) - 16, _half(b, 0))),
    "gguf:q5_1": Format(32, 24, lambda b: _scaled(_five_bits(b[:, 4:]), _half(b, 0), _half(b, 2))),
    "gguf:q8_0": Format(32, 34, lambda b: _scaled(_signed(b[:, 2:]), _half(b, 0))),
    "gguf:q8_1": Format(32, 36, lambda b: _scaled(_signed(b[:, 4:]), _half(b, 0))),
    "gguf:q2_k": Format(256, 84, _q2_k),
    "gguf:q3_k": Format(256, 110, _q3_k),
    "gguf:q4_k": Format(256, 144, lambda b: _six_bit_scaled(b, _fields(b[:, 16:], 4, 32))),
    "gguf:q5_k": Format(
        256, 176, lambda b: _six_bit_scaled(b, _fields(b[:, 16:48], 1, 32) << 4 | _fields(b[:, 48:], 4, 32))
    ),
    "gguf:q6_k": Format(256, 210, _q6_k),
    "gguf:q8_k": Format(256, 292, lambda b: _scaled(_signed(b[:, 4:260]), _word(b, 0, 4).bitcast(FLOAT))),
    "gguf:iq4_nl": Format(32, 18, lambda b: _scaled(_levels(NONLINEAR_LEVELS, _fields(b[:, 2:], 4, 16)), _half(b, 0))),
    "gguf:iq4_xs": Format(256, 136, _iq4_xs),
    "gguf:tq1_0": Format(256, 54, _tq1_0),
    "gguf:tq2_0": Format(256, 66, lambda b: _scaled(_fields(b[:, :64], 2, 32) - 1, _half(b, 64))),
    "gguf:mxfp4": Format(32, 17, _mxfp4),
    "gguf:nvfp4": Format(64, 36, _nvfp4),
}
