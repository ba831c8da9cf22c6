"""Pairs of pictures and the teacher's paintings of them."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from skimage import data
from torch import Tensor

from tools.ink_wash.landscapes import draw_landscape
from tools.ink_wash.network import CELL_MARGIN, MARGIN
from tools.ink_wash.teacher import paint
from tools.ink_wash.textures import CELL_SIZE, brush_weight_cells, cells_to_pixels

# All four photographs are CC0 or public domain; docs/models.md credits them.
TRAINING_PHOTOS = (data.astronaut, data.coffee, data.rocket)
HELD_OUT_PHOTO = data.chelsea


@dataclass(frozen=True)
class Example:
    padded_image: Tensor
    brush_cells: Tensor
    painting: Tensor

    def crop(self, rng: np.random.Generator, size: int) -> tuple[Tensor, Tensor, Tensor]:
        row, column = (rng.integers((extent - size) // CELL_SIZE + 1) for extent in self.painting.shape[1:])
        top, left = row * CELL_SIZE, column * CELL_SIZE
        pixels, cells = size + 2 * MARGIN, size // CELL_SIZE + 2 * CELL_MARGIN
        return (
            self.padded_image[:, top : top + pixels, left : left + pixels],
            self.brush_cells[:, row : row + cells, column : column + cells],
            self.painting[:, top : top + size, left : left + size],
        )


def make_example(rng: np.random.Generator, pixels: np.ndarray) -> Example:
    height, width = (extent - extent % CELL_SIZE for extent in pixels.shape[:2])
    image = np.ascontiguousarray(pixels[:height, :width].transpose(2, 0, 1)) / np.float32(255)
    cells = brush_weight_cells(rng, width, height)
    return Example(
        torch.from_numpy(np.pad(image, ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)), mode="edge")),
        torch.from_numpy(np.pad(cells, CELL_MARGIN, mode="wrap")[None]),
        torch.from_numpy(paint(image, cells_to_pixels(cells))),
    )


def varied_photo(rng: np.random.Generator, size: int) -> np.ndarray:
    """Return a crop with a random scale, orientation and palette, since three photographs are not much."""
    photo = Image.fromarray(TRAINING_PHOTOS[rng.integers(len(TRAINING_PHOTOS))]())
    side = int(rng.integers(size * 2 // 3, min(photo.size)))
    left, top = (int(rng.integers(extent - side)) for extent in photo.size)
    pixels = np.rot90(np.asarray(photo.resize((size, size), box=(left, top, left + side, top + side))), rng.integers(4))
    if rng.random() < 0.5:
        pixels = pixels[..., rng.permutation(3)]
    return (255 * (pixels / 255) ** rng.uniform(0.6, 1.3)).astype(np.uint8)


def training_examples(rng: np.random.Generator) -> list[Example]:
    landscapes = [make_example(rng, draw_landscape(rng, 384, 216)) for _ in range(300)]
    return landscapes + [make_example(rng, varied_photo(rng, 192)) for _ in range(70)]


def held_out_examples(rng: np.random.Generator) -> dict[str, list[Example]]:
    return {
        "landscapes": [make_example(rng, draw_landscape(rng, 640, 360)) for _ in range(12)],
        "photograph": [make_example(rng, HELD_OUT_PHOTO())],
    }


def random_batch(rng: np.random.Generator, examples: list[Example], count: int, size: int) -> list[Tensor]:
    crops = [examples[index].crop(rng, size) for index in rng.integers(len(examples), size=count)]
    return [torch.stack(part).contiguous(memory_format=torch.channels_last) for part in zip(*crops, strict=True)]
