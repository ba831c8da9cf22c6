"""Small operations on batches of pictures, [batch, channels, height, width], for teachers and their students."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def blur(pictures: Tensor, sigma: float) -> Tensor:
    reach, channels = round(3 * sigma), pictures.shape[1]
    taps = torch.softmax(-((torch.arange(-reach, reach + 1) / sigma) ** 2) / 2, 0).expand(channels, 1, 1, -1)
    padded = functional.pad(pictures, [reach] * 4, mode="replicate")
    return functional.conv2d(functional.conv2d(padded, taps, groups=channels), taps.mT, groups=channels)


def slopes(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Return the change for each pixel down and across, by Sobel's filter."""
    padded = functional.pad(pictures, [1] * 4, mode="replicate")
    down, across = padded[..., 2:, :] - padded[..., :-2, :], padded[..., 2:] - padded[..., :-2]
    return (
        (down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]) / 8,
        (across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]) / 8,
    )


def smoothstep(low: float, high: float, value: Tensor) -> Tensor:
    ramp = ((value - low) / (high - low)).clamp(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


class EdgeConv(nn.Conv2d):
    """A 3x3 convolution that learns slopes `gain` times as fast as levels, since neighbours are nearly equal."""

    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        super().__init__(inputs, outputs, 3)
        self.gain = gain

    def forward(self, pictures: Tensor) -> Tensor:
        level = self.weight.mean(dim=(2, 3), keepdim=True)
        weight = level + self.gain * (self.weight - level)
        return functional.conv2d(functional.pad(pictures, [1] * 4, mode="replicate"), weight, self.bias)
