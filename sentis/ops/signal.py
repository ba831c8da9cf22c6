"""Fourier transforms, and the windows and filter banks that go with them."""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from sentis import ir
from sentis.ir import Value
from sentis.ir.dtypes import FLOAT, Array
from sentis.ir.limits import check_size
from sentis.ir.primitives import normal_axis
from sentis.ops.casting import element_type
from sentis.ops.registry import operator

Signal: TypeAlias = list[Value]
"""The real part and, unless it is zero, the imaginary one. Time runs along the last axis."""

LONGEST_DIRECT = 512
"""Up to this length a transform is one product with a table. Longer ones are built from such."""


@operator("DFT", since=17)
def dft(x: Value, length: Value | None = None, *, axis: int = 1, inverse: int = 0, onesided: int = 0) -> Value:
    axis = normal_axis(axis, x.rank)
    if axis == x.rank - 1:
        raise ValueError("the last axis holds the real and imaginary parts, and cannot be transformed")
    signal, from_half = _parts(x.moveaxis(axis, -2)), inverse and onesided
    size = int(length.item()) if length is not None else 2 * (x.shape[axis] - 1) if from_half else x.shape[axis]
    check_size(*signal[0].shape[:-1], size)
    if from_half:
        # Each bin stands for its mirror image too, except those that are their own.
        bins = np.arange(size // 2 + 1)
        signal = [
            part * ir.constant(np.where(2 * bins % max(size, 1), 2, 1), FLOAT) for part in _cut(signal, len(bins))
        ]
    result = _transform(_cut(signal, size), 1 if inverse else -1, size // 2 + 1 if onesided and not inverse else size)
    joined = ir.stack(result[:1] if from_half else result, -1).moveaxis(-2, axis)
    return joined / size if inverse else joined


@operator("DFT", since=20)
def dft_along(
    x: Value, length: Value | None = None, axis: Value | None = None, *, inverse: int = 0, onesided: int = 0
) -> Value:
    return dft(x, length, axis=-2 if axis is None else int(axis.item()), inverse=inverse, onesided=onesided)


@operator("STFT")
def stft(
    x: Value, step: Value, window: Value | None = None, length: Value | None = None, *, onesided: int = 1
) -> Value:
    x = x[..., None] if x.rank == 2 else x  # PyTorch's exporter leaves out the last axis of a real signal.
    size = int(length.item()) if length is not None else x.shape[1] if window is None else window.size
    if step.item() < 1 or size > x.shape[1]:
        raise ValueError(f"a signal of {x.shape[1]} has no frames of {size} in steps of {step.item()}")
    samples = ir.arange(x.shape[1] - size + 1)[:: int(step.item()), None] + ir.arange(size)
    frames = ir.take(x, samples, 1)
    return dft(frames if window is None else frames * window.reshape(size, 1), axis=2, onesided=onesided)


@operator("HannWindow")
def hann_window(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, [0.5, -0.5], periodic, output_datatype)


@operator("HammingWindow")
def old_hamming_window(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, [25 / 46, -21 / 46], periodic, output_datatype)


@operator("HammingWindow", since=29)
def hamming_window(
    size: Value, *, alpha: float = 0.54, beta: float = 0.46, output_datatype: int = 1, periodic: int = 1
) -> Value:
    return _cosine_window(size, [alpha, -beta], periodic, output_datatype)


@operator("BlackmanWindow")
def blackman_window(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, [0.42, -0.5, 0.08], periodic, output_datatype)


@operator("MelWeightMatrix")
def mel_weight_matrix(
    bands: Value, dft_length: Value, sample_rate: Value, lowest: Value, highest: Value, *, output_datatype: int = 1
) -> Value:
    size, rate = int(dft_length.item()), sample_rate.item()
    if not 0 <= lowest.item() <= highest.item() <= rate / 2 or rate <= 0:
        raise ValueError(f"{lowest.item()} to {highest.item()} Hz is not a band of a signal sampled at {rate} Hz")
    check_size(size // 2 + 1, int(bands.item()))
    # Even steps in mel are even ratios of the frequency plus 700 Hz. ONNX's corners stop a step short of the top.
    hertz = np.geomspace(lowest.item() + 700, highest.item() + 700, int(bands.item()) + 2, endpoint=False) - 700
    corners, bins = (size + 1) * hertz // rate, np.arange(size // 2 + 1)[:, None]
    peaks = corners[1:-1]
    slopes = np.where(bins < peaks, peaks - corners[:-2], corners[2:] - peaks).clip(1)
    return ir.constant((1 - abs(bins - peaks) / slopes).clip(0), element_type(output_datatype))


def _cosine_window(size: Value, coefficients: list[float], periodic: int, datatype: int) -> Value:
    check_size(count := int(size.item()))
    angles = np.arange(count) * math.tau / max(count if periodic else count - 1, 1)
    return ir.constant(np.cos(np.outer(angles, range(len(coefficients)))) @ coefficients, element_type(datatype))


def _parts(x: Value) -> Signal:
    if x.shape[-1] not in (1, 2):
        raise ValueError(f"the last axis must hold 1 real part or 2 complex ones, not {x.shape[-1]}")
    return [x[..., part] for part in range(x.shape[-1])]


def _cut(signal: Signal, size: int) -> Signal:
    """Shortens it, or lengthens it with zeros."""
    if size < 1:
        raise ValueError(f"a transform needs a length of 1 or more, not {size}")
    return [ir.pad(part, [*[(0, 0)] * (part.rank - 1), (0, size - part.shape[-1])]) for part in signal]


def _table(numbers: Array) -> Signal:
    return [ir.constant(numbers.real, FLOAT), ir.constant(numbers.imag, FLOAT)]


@lru_cache(maxsize=16)
def _rotations(rows: int, columns: int, period: int, sign: int) -> Signal:
    return _table(np.exp(sign * math.tau * 1j / period * (np.outer(range(rows), range(columns)) % period)))


def _product(signal: Signal, table: Signal, as_matrices: bool = False) -> Signal:
    times = Value.__matmul__ if as_matrices else Value.__mul__
    real, imaginary = (times(signal[0], part) for part in table)
    if len(signal) == 1:
        return [real, imaginary]
    return [real - times(signal[1], table[1]), imaginary + times(signal[1], table[0])]


def _transform(signal: Signal, sign: int, bins: int) -> Signal:
    """The first `bins` of the unscaled transform, whose exponent has that `sign`."""
    *leading, size = signal[0].shape
    rows = [part.reshape(math.prod(leading), size) for part in signal]
    if size <= LONGEST_DIRECT:
        result = _product(rows, _rotations(size, bins, size, sign), as_matrices=True)
    elif (factor := max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)) > 1:
        result = _cooley_tukey(rows, sign, factor, size // factor)
    else:
        result = _bluestein(rows, sign, size)
    return [part[:, :bins].reshape(*leading, bins) for part in result]


def _cooley_tukey(rows: Signal, sign: int, height: int, width: int) -> Signal:
    count = rows[0].shape[0]
    columns = _transform([part.reshape(count, height, width).transpose(0, 2, 1) for part in rows], sign, height)
    turned = _product(columns, _rotations(width, height, width * height, sign))
    result = _transform([part.transpose(0, 2, 1) for part in turned], sign, width)
    return [part.transpose(0, 2, 1).reshape(count, width * height) for part in result]


def _bluestein(rows: Signal, sign: int, size: int) -> Signal:
    """A transform of prime length is a convolution with a chirp, which may be padded to a power of two."""
    padded = 1 << (2 * size).bit_length()
    chirp = np.exp(sign * math.pi * 1j / size * (np.arange(size) ** 2 % (2 * size)))
    kernel = np.concatenate([chirp, np.zeros(padded - 2 * size + 1), chirp[:0:-1]]).conj()
    spectrum = _transform(_cut(_product(rows, _table(chirp)), padded), -1, padded)
    return _product(_transform(_product(spectrum, _table(np.fft.fft(kernel) / padded)), 1, size), _table(chirp))
