"""The two fixed, seamless textures stored in the model: paper grain and brush weight."""

import numpy as np
from scipy import ndimage

SHEET_SIZE = 400
# The brush weight enters the network at its coarsest level, where one cell is this many pixels wide.
CELL_SIZE = 4


def seamless_noise(rng: np.random.Generator, shape: tuple[int, int], sigma: float | tuple[float, float]) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma, mode="wrap")
    return ((field - field.mean()) / field.std()).astype(np.float32)


def brush_weight_cells(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Return one value in -1.5..1.5 for each cell of a picture of this size."""
    return 1.5 * np.tanh(seamless_noise(rng, (height // CELL_SIZE, width // CELL_SIZE), 2.5) / 1.3)


def cells_to_pixels(cells: np.ndarray) -> np.ndarray:
    return ndimage.zoom(cells, CELL_SIZE, order=1, mode="nearest", grid_mode=True)


def paper_grain(rng: np.random.Generator) -> np.ndarray:
    """Return offsets in logits, so that they show most in mid-tone washes and least on ink and bare paper."""

    def noise(sigma: float | tuple[float, float]) -> np.ndarray:
        return seamless_noise(rng, (SHEET_SIZE, SHEET_SIZE), sigma)

    tooth = 0.05 * noise(0.7) + 0.025 * noise((0.7, 3.0))
    mottle = 0.035 * noise(5) + 0.08 * noise(18)
    # A bloom is a pale patch where water pushed pigment out to a darker, ragged tide line at wetness 0.
    wetness = noise((16, 30)) + 0.14 * noise(4) + 0.05 * noise(1.5) - 0.5
    blooms = 0.21 * np.tanh(8 * wetness) * np.exp(-1.6 * np.abs(wetness)) * (1 + 0.4 * noise(25))
    return tooth + mottle + blooms
