"""The slow classical filter that the network imitates. Pictures are float32 [3, height, width] in 0..1."""

import numpy as np
from scipy import ndimage

PAPER = np.array([0.965, 0.937, 0.868], np.float32)[:, None, None]
INK = np.array([0.085, 0.078, 0.1], np.float32)[:, None, None]
VERMILION_DENSITY = np.array([0.1, 0.45, 0.65], np.float32)[:, None, None]
LUMA_WEIGHTS = np.array([0.3, 0.55, 0.15], np.float32)
# Each glaze covers whatever is darker than its tone, so overlapping glazes give a few flat steps.
GLAZE_TONES = (0.74, 0.52, 0.3)


def blur(planes: np.ndarray, sigma: float, order: tuple[int, int] = (0, 0)) -> np.ndarray:
    return ndimage.gaussian_filter(planes, sigma, order=order, mode="nearest", axes=(-2, -1))


def smoothstep(low: float, high: float, value: np.ndarray) -> np.ndarray:
    ramp = np.clip((value - low) / (high - low), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def luma(picture: np.ndarray) -> np.ndarray:
    return np.tensordot(LUMA_WEIGHTS, picture, 1)


def flatten_texture(picture: np.ndarray) -> np.ndarray:
    """Smooth within regions but not across edges, with separable bilateral passes."""
    for axis in (1, 2, 1, 2):
        total, weights = np.zeros_like(picture), np.zeros_like(picture[0])
        for offset in range(-3, 4):
            neighbour = picture.take(np.arange(picture.shape[axis]) + offset, axis, mode="clip")
            weight = np.exp(-np.square(neighbour - picture).sum(axis=0) / 0.03 - offset**2 / 10)
            total += weight * neighbour
            weights += weight
        picture = total / weights
    return picture


def ink_coverage(picture: np.ndarray, brush_weight: np.ndarray) -> np.ndarray:
    """Return brush strokes along colour edges, 0 for bare paper and 1 for solid ink."""
    down, across = blur(picture, 1.5, (1, 0)), blur(picture, 1.5, (0, 1))
    slope = np.sqrt((down**2 + across**2).mean(axis=0))
    # A slanted brush: broad when it travels along one diagonal, fine along the other.
    broadside = np.sqrt(np.square(0.8 * down + 0.6 * across).mean(axis=0))
    # Subtracting the surround thins the strokes and keeps busy texture from clotting into black.
    surround = blur(slope, 3.5)
    swell = (0.07 + 0.28 * brush_weight) * smoothstep(0.003, 0.02, surround)  # Gentle gradients stay clean.
    pressure = 0.8 * slope + 0.5 * broadside - (0.95 - swell) * surround
    # The brush presses harder on the dark side of an edge, which joins the two edges of a thin dark line.
    tone = luma(picture)
    pressure += 0.16 * (blur(tone, 3.0) - blur(tone, 1.3))
    # Dividing by the surround lets faint edges draw too, so that foggy shapes keep an outline.
    pressure = blur(pressure / (surround + 0.01), 0.8) * np.exp(0.25 * brush_weight)
    return 0.3 * smoothstep(0.1, 0.4, pressure) + 0.7 * smoothstep(0.34, 0.7, pressure)


def wash_density(picture: np.ndarray) -> np.ndarray:
    """Return the optical density of the pigment for each channel."""
    colour = blur(picture, 0.8)
    colour += 0.35 * (blur(picture, 4.0) - colour)  # Wet washes bleed past their outlines.
    tone = luma(colour)
    redness = smoothstep(0.0, 0.45, colour[0] - 1.4 * np.maximum(colour[1], colour[2]))

    darkness = 0.15 * (1 - tone) ** 2 + 0.65 * (1 - tone) ** 5
    for glaze_tone in GLAZE_TONES:
        darkness += 0.11 * smoothstep(-0.05, 0.05, glaze_tone - tone)
    tint = (tone - colour) / (tone + 0.35)
    density = np.maximum(darkness + 0.08 * np.abs(tint).sum(axis=0) + 0.8 * tint + redness * VERMILION_DENSITY, 0)

    # Pigment drifts to the rim of a drying wash, and leaves the paper just outside it paler.
    sharp_tone = luma(blur(picture, 1.0))
    rim = np.tanh(16 * (blur(sharp_tone, 5.0) - sharp_tone))
    return density * (1 + 0.75 * rim)


def paint(picture: np.ndarray, brush_weight: np.ndarray) -> np.ndarray:
    """`brush_weight` is [height, width]: strokes swell where it is positive and run dry where it is negative."""
    flat = flatten_texture(picture)
    ink = ink_coverage(flat, brush_weight)
    washed = PAPER * np.exp(-wash_density(flat) - 0.25 * blur(ink, 2.5))
    return washed + (INK - washed) * ink
