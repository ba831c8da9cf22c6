"""Teach a small network to redraw a picture's edges as neon tubes, by imitating a classical filter."""

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn
from torch.nn import functional

from tools.training.pictures import EdgeConv, blur, slopes, smoothstep
from tools.training.recipe import begin, export, fit, picture_error


class Neon(nn.Module):
    """Finds the tubes at full size, and spreads their glow at a quarter of it."""

    def __init__(self) -> None:
        super().__init__()
        self.tubes = nn.Sequential(EdgeConv(3, 12, gain=2), nn.ReLU(), nn.Conv2d(12, 8, 1), nn.ReLU())
        self.colour = nn.Conv2d(8, 3, 1)
        self.glow = nn.Sequential(nn.Conv2d(8, 4, 5, stride=4, padding=2), nn.Conv2d(4, 3, 7, padding=3))

    def forward(self, image: Tensor) -> Tensor:
        tubes = self.tubes(image)
        return torch.sigmoid(
            self.colour(tubes) + functional.interpolate(self.glow(tubes), image.shape[2:], mode="bilinear")
        )


def teacher(images: Tensor) -> Tensor:
    """Each channel lights up where it changes, so a tube has the colour of the shape that it outlines."""
    edges = torch.hypot(*slopes(images))
    strongest = edges.amax(1, keepdim=True)
    tubes = smoothstep(0.01, 0.2, strongest) * (edges / (strongest + 0.01)) ** 1.5
    light = 1.5 * tubes + 0.25 * tubes.amax(1, keepdim=True) + 0.8 * blur(tubes, 2.5) + 1.3 * blur(tubes, 7)
    night = torch.tensor([0.02, 0.015, 0.06])[:, None, None]
    return 1 - torch.exp(-light - night - 0.22 * images)


def shapes(rng: np.random.Generator, size: int) -> Tensor:
    """Return a picture of flat polygons, discs and lines, mostly on a dark ground."""

    def colour(brightest: float) -> tuple[int, ...]:
        return tuple(int(255 * brightest * channel) for channel in rng.beta(0.6, 0.6, 3))

    picture = Image.new("RGB", (2 * size, 2 * size), colour(rng.random() ** 4))
    draw = ImageDraw.Draw(picture)
    for kind in rng.integers(3, size=rng.integers(1, size // 5)):
        points = (rng.uniform(0, 2 * size, 2) + rng.normal(0, rng.uniform(10, 70), (3, 2))).ravel().tolist()
        fill = colour(rng.uniform(0.1, 1) ** 0.5)
        if kind == 0:
            draw.polygon(points, fill)
        elif kind == 1:
            draw.circle(points[:2], rng.uniform(2, 50), fill)
        else:
            draw.line(points, fill, int(rng.integers(1, 7)))
    resampling = Image.Resampling.BOX if rng.random() < 0.7 else Image.Resampling.NEAREST
    return torch.from_numpy(np.array(picture.resize((size, size), resampling))).permute(2, 0, 1) / 255


def examples(rng: np.random.Generator, count: int, size: int) -> tuple[Tensor, Tensor]:
    images = torch.stack([shapes(rng, size) for _ in range(count)])
    return images, torch.cat([teacher(some) for some in images.split(20)])


def main() -> None:
    options = begin("neon", __doc__, steps=6000)
    training_rng, held_out_rng = np.random.default_rng(options.seed).spawn(2)
    images, wanted = examples(training_rng, 800, 64)
    network = Neon()

    def next_loss() -> Tensor:
        batch = torch.randint(len(images), (6,))
        error = network(images[batch].contiguous(memory_format=torch.channels_last)) - wanted[batch]
        return error.abs().mean() + 3 * error.square().mean()

    fit(network, next_loss, options.steps, rate=0.012)
    unseen, answers = examples(held_out_rng, 20, 192)
    print(f"held-out pictures: {picture_error(network(unseen), answers)}")
    samples = [(torch.rand(1, 3, *size),) for size in ((23, 37), (1, 1), (360, 640))]
    export(network, options.output, {name: {2: "height", 3: "width"} for name in ("image", "neon")}, samples)


if __name__ == "__main__":
    main()
