"""Teach a small network to paint a map from heights and clouds, by imitating a classical relief shader."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.training.pictures import EdgeConv, slopes, smoothstep
from tools.training.recipe import begin, export, fit, picture_error

SHADOW_REACH = 9  # Pixels down and to the right.
COLOUR_BY_HEIGHT = {
    -0.9: (10, 38, 84),
    -0.35: (16, 84, 138),
    -0.12: (36, 160, 178),
    -0.02: (140, 222, 208),
    0.015: (244, 230, 178),
    0.06: (226, 210, 148),
    0.11: (124, 178, 88),
    0.38: (44, 112, 68),
    0.58: (128, 118, 98),
    0.74: (150, 142, 136),
    0.84: (250, 250, 252),
}


def with_shadows(clouds: Tensor) -> Tensor:
    """Return two channels: the cloud over each pixel, and the cloud between it and the sun."""
    shifted = functional.pad(clouds, [SHADOW_REACH, 0] * 2, mode="replicate")[..., :-SHADOW_REACH, :-SHADOW_REACH]
    return torch.cat([clouds, shifted], 1)


class Cartographer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.land = nn.Sequential(EdgeConv(1, 16, gain=6), nn.ReLU(), nn.Conv2d(16, 12, 1))
        self.sky = nn.Conv2d(2, 12, 1)
        self.paint = nn.Sequential(nn.Conv2d(12, 12, 1), nn.ReLU(), nn.Conv2d(12, 3, 1), nn.Sigmoid())
        with torch.no_grad():  # Start with a unit that switches on at each height where the colour turns.
            first, turns = self.land[0], torch.tensor(list(COLOUR_BY_HEIGHT))
            first.weight[: len(turns)] = 1 / 9
            first.bias[: len(turns)] = -4 * turns

    def forward(self, heights: Tensor, clouds: Tensor) -> Tensor:
        land = self.land(4 * heights)
        return self.paint(torch.relu(land + self.sky(2 * with_shadows(clouds))))


def teacher(heights: Tensor, clouds: Tensor) -> Tensor:
    palette = np.array(list(COLOUR_BY_HEIGHT.values()), np.float32).T / 255
    ground = torch.cat([torch.tensor(np.interp(heights, list(COLOUR_BY_HEIGHT), tones)) for tones in palette], 1)
    sunward = torch.tanh(22 * sum(slopes(heights)))
    cover, shadow = with_shadows(clouds).split(1, 1)
    lit = ground.float() * (1 + sunward * (0.04 + 0.36 * smoothstep(0, 0.2, heights))) * (1 - 0.45 * shadow)
    return torch.lerp(lit.clamp(0, 1), 1 - 0.1 * shadow, cover)


def noise(count: int, size: int) -> Tensor:
    """Return fractal noise of about -1 to 1, with features from 4 to 128 pixels wide."""
    total = torch.zeros(count, 1, size, size)
    for cell in (128, 64, 32, 16, 8, 4):
        lattice = torch.randn(count, 1, size // cell + 3, size // cell + 3)
        smooth = functional.interpolate(lattice, scale_factor=cell, mode="bicubic")
        total += 0.36 * (cell / 128) ** 0.9 * smooth[..., cell : cell + size, cell : cell + size]
    return total


def examples(count: int, size: int) -> tuple[Tensor, Tensor, Tensor]:
    heights = torch.cat([noise(1, size) * (0.7 + 0.7 * torch.rand(1)) + 0.1 for _ in range(count)])
    clouds = torch.cat([smoothstep(0.25, 0.8, noise(1, size)) for _ in range(count)])
    return heights, clouds, teacher(heights, clouds)


def main() -> None:
    options = begin("islands", __doc__, steps=10_000)
    heights, clouds, wanted = examples(1200, 24)
    network = Cartographer().to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        batch = torch.randint(len(heights), (16,))
        error = network(heights[batch], clouds[batch]) - wanted[batch]
        return error.abs().mean() + 3 * error.square().mean()

    fit(network, next_loss, options.steps, rate=0.008)
    *unseen, answers = examples(12, 256)
    print(f"held-out maps: {picture_error(network(*unseen), answers)}")
    samples = [(torch.randn(1, 1, *size) / 4, torch.rand(1, 1, *size)) for size in ((23, 37), (1, 1), (360, 640))]
    axes = {name: {2: "height", 3: "width"} for name in ("heights", "clouds", "map")}
    export(network, options.output, axes, samples)


if __name__ == "__main__":
    main()
