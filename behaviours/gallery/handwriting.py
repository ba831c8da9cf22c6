"""Pen strokes, and the small picture of them that the digit model reads. Its training uses this file too."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

PICTURE_SIZE = 24
DIGIT_SIZE = 19
PEN_RADIUS = 1.4


def to_picture(strokes: Sequence[ArrayLike]) -> NDArray[np.float32]:
    """Draws strokes of (x, y) points, with y down, as ink from 0 to 1: centred, and scaled to fit."""
    lines = [np.asarray(stroke, np.float32) @ np.array([1, 1j], np.complex64) for stroke in strokes]
    ends = np.concatenate(lines)
    starts = np.concatenate([np.append(line[0], line[:-1]) for line in lines])
    low, high = complex(ends.real.min(), ends.imag.min()), complex(ends.real.max(), ends.imag.max())
    scale = DIGIT_SIZE / (max((high - low).real, (high - low).imag) or 1)
    starts, steps = (starts - (low + high) / 2) * scale, (ends - starts) * scale

    # Points are complex numbers. Each pixel's ink follows its distance from the nearest segment.
    centres = np.arange(PICTURE_SIZE, dtype=np.float32) - (PICTURE_SIZE - 1) / 2
    offsets = (centres + 1j * centres[:, None])[..., None] - starts
    along = ((offsets * steps.conj()).real / (np.abs(steps) ** 2 + 1e-9)).clip(0, 1)
    distance = np.abs(offsets - along * steps).min(axis=-1)
    return np.asarray((PEN_RADIUS - distance).clip(0, 1), np.float32)


def curve_through(points: ArrayLike, count: int) -> NDArray[np.float64]:
    """Returns `count` points along a Catmull-Rom curve. A point given twice makes a corner."""
    knots = np.pad(np.reshape(points, (-1, 2)), ((1, 2), (0, 0)), mode="edge")
    fraction, span = np.modf(np.linspace(0, len(knots) - 4, count))
    a, b, c, d = (knots[span.astype(int) + offset] for offset in range(4))
    t = fraction[:, None]
    return np.asarray(b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))))
