"""Small codes stored bit after bit.

The number of a group of codes may need 63 bits, and shaders have 32, so it is held as limbs of 16, lowest first.
"""

import math
from typing import Literal

import numpy as np

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import INT32
from sentis.ops.casting import bit_width, element_type
from sentis.ops.registry import operator

LIMB_BITS = 16
LIMB_MASK = 2**LIMB_BITS - 1


@operator("Pack")
def pack(
    codes: Value, *, axis: int = -1, bits: int = 0, group_size: int = 0, output_type: Literal[2, 12] = 2, radix: int = 0
) -> Value:
    radix, group_size, width = _grouping(bits, radix, group_size)
    digits, dtype = _in_groups(codes.moveaxis(axis, -1).astype(INT32), group_size), element_type(output_type)
    limbs, carry = [], ir.constant(0, INT32)
    for shift in range(0, width, LIMB_BITS):
        powers = ir.constant([radix**place >> shift & LIMB_MASK for place in range(group_size)], INT32)
        total = (digits * powers).sum(-1) + carry
        limbs.append(total & LIMB_MASK)
        carry = total >> LIMB_BITS
    stream = _merged(_split(ir.stack(limbs, -1), LIMB_BITS)[..., :width])
    return _joined(stream, bit_width(dtype)).astype(dtype).moveaxis(-1, axis)


@operator("Unpack")
def unpack(words: Value, count: Value, *, axis: int = -1, bits: int = 0, group_size: int = 0, radix: int = 0) -> Value:
    radix, group_size, width = _grouping(bits, radix, group_size)
    length, word_bits, rows = int(count.item()), bit_width(words.dtype), words.moveaxis(axis, -1).astype(INT32)
    used = math.ceil(length / group_size) * width
    if length < 0 or rows.shape[-1] != math.ceil(used / word_bits):
        raise ValueError(f"{length} codes do not fill {rows.shape[-1]} words of {word_bits} bits")
    numbers = _joined(_in_groups(_split(rows, word_bits)[..., :used], width), LIMB_BITS)
    limbs, digits = [numbers[..., place] for place in range(numbers.shape[-1])], []
    for _ in range(group_size):
        remainder = ir.constant(0, INT32)
        for place in reversed(range(len(limbs))):
            dividend = (remainder << LIMB_BITS) + limbs[place]
            limbs[place] = dividend / radix
            remainder = dividend - limbs[place] * radix
        digits.append(remainder)
    return _merged(ir.stack(digits, -1))[..., :length].astype(np.uint8).moveaxis(-1, axis)


def _grouping(bits: int, radix: int, group_size: int) -> tuple[int, int, int]:
    """The radix, how many codes a group has, and how many bits."""
    if 1 <= bits <= 8 and radix == group_size == 0:
        return 2**bits, 1, bits
    if bits or not (2 <= radix <= 256 and 1 <= group_size < 63 and radix**group_size < 2**63):
        raise ValueError("it needs either bits from 1 to 8, or a radix from 2 to 256 and a group_size within 63 bits")
    return radix, group_size, (radix**group_size - 1).bit_length()


def _in_groups(x: Value, size: int) -> Value:
    padded = ir.pad(x, [*[(0, 0)] * (x.rank - 1), (0, -x.shape[-1] % size)])
    return padded.reshape(*x.shape[:-1], padded.shape[-1] // size, size)


def _merged(groups: Value) -> Value:
    return groups.reshape(*groups.shape[:-2], math.prod(groups.shape[-2:]))


def _split(words: Value, bits: int) -> Value:
    return _merged((words[..., None] >> ir.arange(bits, INT32)) & 1)


def _joined(stream: Value, bits: int) -> Value:
    return (_in_groups(stream, bits) << ir.arange(bits, INT32)).sum(-1)
