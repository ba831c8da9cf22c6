"""Train a network to restore pictures that were averaged down to a quarter of their width and height."""

import numpy as np
import torch
from skimage import data
from torch import Tensor, nn
from torch.nn import functional

from tools.training.muon import fit, random_crops
from tools.training.recipe import begin, export
from tools.upscaler.pictures import draw_pictures

SCALE = 4
MARGIN = 5
"""How many small pixels the convolutions use up on each side."""
BATCH_SIZE = 6
CROP_SIZE = 40


class Upscaler(nn.Module):
    """Adds detail to bilinear scaling. With no biases, it treats faint edges just like strong ones."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 16, 3, bias=False)
        self.body = nn.ModuleList(nn.Conv2d(16, 16, 3, bias=False) for _ in range(3))
        self.widen = nn.Conv2d(16, 40, 3, bias=False)
        self.head = nn.Conv2d(40, 3 * SCALE**2, 1, bias=False)
        self.strength = nn.Parameter(torch.tensor(0.1))

    def detail(self, padded: Tensor) -> Tensor:
        # Kernels that sum to zero see only differences, so flat colours stay exactly as they are.
        edges = functional.conv2d(padded, self.stem.weight - self.stem.weight.mean((2, 3), keepdim=True))
        features = functional.leaky_relu(edges, 0.1)
        for layer in self.body:
            features = features[..., 1:-1, 1:-1] + functional.leaky_relu(layer(features), 0.1)
        features = functional.leaky_relu(self.widen(features), 0.1)
        return functional.pixel_shuffle(functional.conv2d(features, self.strength * self.head.weight), SCALE)

    def forward(self, small: Tensor) -> Tensor:
        return enlarge(small) + self.detail(functional.pad(small, (MARGIN,) * 4, mode="replicate"))


def enlarge(small: Tensor, mode: str = "bilinear") -> Tensor:
    return functional.interpolate(small, scale_factor=SCALE, mode=mode)


def restoration_loss(network: Upscaler, pictures: Tensor) -> Tensor:
    """The slope terms punish blocky patterns."""
    small, border = functional.avg_pool2d(pictures, SCALE), SCALE * MARGIN
    error = network.detail(small) - (pictures - enlarge(small))[..., border:-border, border:-border]
    return 10 * (error.abs().mean() + 0.5 * (error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()))


@torch.no_grad()
def report(network: Upscaler, name: str, pictures: Tensor) -> None:
    small = functional.avg_pool2d(pictures, SCALE)
    results = {"bilinear": enlarge(small), "bicubic": enlarge(small, "bicubic"), "network": network(small)}
    for method, result in results.items():
        print(f"held-out {name}, {method}: {-10 * (result.clamp(0, 1) - pictures).square().mean().log10():.1f} dB")


def main() -> None:
    options = begin("upscaler", __doc__, steps=5000)
    rng, held_out_rng = np.random.default_rng(options.seed).spawn(2)
    pictures = draw_pictures(rng, 300, 384, 216, scribbles=True)
    network = Upscaler()

    def batch_loss() -> Tensor:
        return restoration_loss(network, random_crops(rng, pictures, BATCH_SIZE, SCALE * CROP_SIZE) / 255)

    fit(network, batch_loss, options.steps)
    report(network, "landscapes", draw_pictures(held_out_rng, 12, 640, 360, scribbles=False) / 255)
    report(network, "photograph", torch.from_numpy(data.chelsea()[None, :, :448]).permute(0, 3, 1, 2) / 255)
    samples = [(torch.rand(1, 3, height, width),) for width, height in ((160, 90), (1, 1), (9, 5))]
    axes = {"small": {2: "height", 3: "width"}, "large": {2: "large_height", 3: "large_width"}}
    export(network, options.output, axes, samples)


if __name__ == "__main__":
    main()
