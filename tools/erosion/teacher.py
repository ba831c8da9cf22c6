"""A simulation of rain: the more water crosses the ground, the deeper it cuts."""

import numpy as np
from scipy import ndimage

ROUNDS = 5
REACH = 24
"""How many cells water is followed for in a round, which keeps the result local enough for a network to see."""
NEIGHBOURS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def flow(heights: np.ndarray) -> np.ndarray:
    """Return how many cells' rain passes through each cell. Most of it takes the steepest way down."""
    slopes = np.stack([(heights - np.roll(heights, step, (0, 1))) / np.hypot(*step) for step in NEIGHBOURS])
    shares = (100 * slopes.clip(min=0)) ** 3
    shares = (shares / (shares.sum(axis=0) + 1e-9)).astype(np.float32)
    outlets, water = list(zip(shares, NEIGHBOURS, strict=True)), np.ones_like(shares[0])
    for _ in range(REACH):
        water = 1 + sum(np.roll(water * share, np.negative(step), (0, 1)) for share, step in outlets)
    return water


def erode(heights: np.ndarray) -> np.ndarray:
    """Return [2, rows, columns]: the new heights, with the water at 0, and wetness from 0 on ridges to 1 in rivers."""
    for _ in range(ROUNDS):
        wetness = np.log(flow(heights)) / 5
        cut = ndimage.gaussian_filter(wetness, 0.7) + ndimage.gaussian_filter(wetness, 2.5) - 0.75
        heights = heights - 0.085 * cut * np.tanh(3 * heights.clip(min=0))
    return np.stack([heights, wetness.clip(0, 1) * (8 * heights + 0.5).clip(0, 1)]).astype(np.float32)
