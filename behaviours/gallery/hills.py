"""The height maps that the erosion model starts from. Its training uses this file too."""

import numpy as np
from numpy.typing import NDArray

CELLS = 128


def smooth_hill(random: np.random.Generator) -> NDArray[np.float32]:
    """A lumpy dome, about 1 high, whose rim lies under the water at 0."""
    frequency = np.hypot(np.fft.fftfreq(CELLS)[:, None], np.fft.rfftfreq(CELLS))
    spectrum = np.fft.rfft2(random.normal(size=(CELLS, CELLS))) / (frequency**2 + 0.025**2) ** 1.7
    lumps = np.fft.irfft2(spectrum)
    across = np.linspace(-1, 1, CELLS)
    dome = (1 - across**2 - across[:, None] ** 2).clip(min=0)
    return np.asarray(dome**1.3 * (0.9 + 0.24 * (lumps - lumps.mean()) / lumps.std()) - 0.2, np.float32)
