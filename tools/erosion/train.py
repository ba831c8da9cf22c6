"""Train a network to do in one pass what the simulation of rain does to a hill."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from behaviours.gallery.hills import smooth_hill
from tools.erosion.teacher import erode
from tools.training.muon import fit, random_crops
from tools.training.recipe import begin, export

WIDTH = 32
DILATIONS = (1, 2, 4, 2, 4, 2, 1, 1)
BATCH_SIZE = 2
CROP_SIZE = 60
RIM = 12
"""Cells around a map that are mostly under water."""
# Height, two slopes and two curvatures, each scaled to about 1. A network is slow to find these for itself.
MEASURES = [
    [[0, 0, 0], [0, 2, 0], [0, 0, 0]],
    [[0, 0, 0], [-20, 0, 20], [0, 0, 0]],
    [[0, -20, 0], [0, 0, 0], [0, 20, 0]],
    [[0, 0, 0], [150, -300, 150], [0, 0, 0]],
    [[0, 150, 0], [0, -300, 0], [0, 150, 0]],
]
OUTPUT_SCALES = torch.tensor([0.05, 0.15]).view(1, 2, 1, 1)


class Rain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("measures", torch.tensor(MEASURES, dtype=torch.float32)[:, None])
        self.stem = nn.Conv2d(len(MEASURES), WIDTH, 3, padding=1)
        self.body = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=reach, dilation=reach) for reach in DILATIONS)
        self.head = nn.Conv2d(WIDTH, 2, 3, padding=1)

    def forward(self, heights: Tensor) -> Tensor:
        measures = functional.conv2d(functional.pad(heights, (1, 1, 1, 1), mode="replicate"), self.measures)
        features = self.stem(measures)
        for layer in self.body:
            features = features + layer(functional.relu(features))
        change, wetness = (self.head(features) * OUTPUT_SCALES).split(1, dim=1)
        return torch.cat([heights + change, wetness], dim=1)


def simulate(rng: np.random.Generator, count: int) -> Tensor:
    """Return [count, 3, rows, columns]: a hill, what is left of it, and its wetness."""
    hills = [smooth_hill(rng) for _ in range(count)]
    return torch.from_numpy(np.stack([np.concatenate([hill[None], erode(hill)]) for hill in hills]))


@torch.no_grad()
def report(network: Rain, examples: Tensor) -> None:
    hills, heights, wetness = examples.unbind(1)
    guessed_heights, guessed_wetness = network(hills[:, None]).unbind(1)
    land = hills > 0
    for name, error, truth in (
        ("change in height", guessed_heights - heights, heights - hills),
        ("wetness", guessed_wetness - wetness, wetness),
    ):
        print(f"held-out {name}: {1 - error[land].square().mean() / truth[land].var():.1%} of the variance explained")


def main() -> None:
    options = begin("erosion", __doc__, steps=3500)
    rng, held_out_rng = np.random.default_rng(options.seed).spawn(2)
    examples = simulate(rng, 300)
    network = Rain()

    def batch_loss() -> Tensor:
        # One batch in eight may show the rim, so that it stays flat.
        crops = random_crops(
            rng, examples if rng.random() < 1 / 8 else examples[..., RIM:-RIM, RIM:-RIM], BATCH_SIZE, CROP_SIZE
        )
        crops = crops.rot90(int(rng.integers(4)), (2, 3)).contiguous(memory_format=torch.channels_last)
        error = (network(crops[:, :1]) - crops[:, 1:]) / OUTPUT_SCALES
        return error.abs().mean() + error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()

    fit(network, batch_loss, options.steps)
    held_out = simulate(held_out_rng, 16)
    report(network, held_out)
    export(network, options.output, {"hill": {}, "land": {}}, [(hill,) for hill in held_out[:3, :1].split(1)])


if __name__ == "__main__":
    main()
