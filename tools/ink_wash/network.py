"""The student network. All of its convolutions run at half or quarter resolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS = 16
LEAK = 0.1
# The input carries this much context on each side, so zero padding inside the network never draws a frame.
MARGIN = 9
# What is left of that context after the unpadded convolutions: in cells at the coarsest level, in pixels at the end.
CELL_MARGIN = 2
OUTPUT_MARGIN = 6
# Neighbouring pixels are nearly equal, so the stem learns edges far sooner when their differences are amplified.
EDGE_GAIN = 6.0


class InkWash(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, CHANNELS, 4, stride=2)
        self.down = nn.Conv2d(CHANNELS, CHANNELS, 2, stride=2)
        self.brush_gain = nn.Parameter(0.05 * torch.randn(CHANNELS))
        self.context1 = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.context2 = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.up = nn.Conv2d(CHANNELS, 4 * CHANNELS, 1)
        self.merge = nn.Conv2d(CHANNELS, CHANNELS, 2)
        self.head = nn.Conv2d(CHANNELS, 4 * 3, 2)

    def stem_parameters(self) -> tuple[Tensor, Tensor]:
        """Return the stem's weight and bias with the edge gain and the centring of the input folded in."""
        flat = self.stem.weight.mean(dim=(2, 3), keepdim=True)
        weight = flat + EDGE_GAIN * (self.stem.weight - flat)
        return weight, self.stem.bias - 0.5 * weight.sum(dim=(1, 2, 3))

    def forward(self, padded_image: Tensor, brush_cells: Tensor) -> Tensor:
        """Return the painting's logits, without the margins. Its height and width must be multiples of 4."""
        fine = functional.leaky_relu(functional.conv2d(padded_image, *self.stem_parameters(), stride=2), LEAK)
        coarse = functional.leaky_relu(self.down(fine) + brush_cells * self.brush_gain[:, None, None], LEAK)
        coarse = coarse + functional.leaky_relu(self.context1(coarse), LEAK)
        coarse = coarse + functional.leaky_relu(self.context2(coarse), LEAK)
        fine = fine + functional.pixel_shuffle(self.up(coarse), 2)
        logits = functional.pixel_shuffle(self.head(functional.leaky_relu(self.merge(fine), LEAK)), 2)
        return logits[..., OUTPUT_MARGIN:-OUTPUT_MARGIN, OUTPUT_MARGIN:-OUTPUT_MARGIN]
