"""Distil the teacher filter into the network and write it as an ONNX file."""

import numpy as np
import onnx
import torch
from torch import Tensor

from tools.ink_wash.dataset import Example, held_out_examples, random_batch, training_examples
from tools.ink_wash.export import build_model, verify_model
from tools.ink_wash.network import InkWash
from tools.ink_wash.textures import SHEET_SIZE, brush_weight_cells, paper_grain
from tools.training.muon import fit
from tools.training.recipe import begin

BATCH_SIZE = 8
CROP_SIZE = 56


def painting_loss(painting: Tensor, target: Tensor) -> Tensor:
    """The squared term keeps faint strokes from vanishing; the slope terms punish blocky upsampling patterns."""
    error = painting - target
    slopes = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    return error.abs().mean() + 4 * error.square().mean() + slopes


@torch.no_grad()
def report_error(network: InkWash, name: str, examples: list[Example]) -> None:
    images = torch.stack([example.padded_image for example in examples])
    brush_cells = torch.stack([example.brush_cells for example in examples])
    error = torch.sigmoid(network(images, brush_cells)) - torch.stack([example.painting for example in examples])
    psnr = -10 * error.square().mean().log10()
    print(f"held-out {name}: mean absolute error {error.abs().mean():.4f}, PSNR {psnr:.1f} dB")


def main() -> None:
    options = begin("ink-wash", __doc__, steps=30_000)
    training_rng, held_out_rng, texture_rng = np.random.default_rng(options.seed).spawn(3)
    network = InkWash()
    examples = training_examples(training_rng)

    def batch_loss() -> Tensor:
        images, brush_cells, targets = random_batch(training_rng, examples, BATCH_SIZE, CROP_SIZE)
        return painting_loss(torch.sigmoid(network(images, brush_cells)), targets)

    fit(network, batch_loss, options.steps)
    for name, held_out in held_out_examples(held_out_rng).items():
        report_error(network, name, held_out)

    brush_cells, grain = brush_weight_cells(texture_rng, SHEET_SIZE, SHEET_SIZE), paper_grain(texture_rng)
    model = build_model(network, brush_cells, grain)
    verify_model(model, network, brush_cells, grain)
    onnx.save(model, options.output)
    print(f"wrote {options.output} ({model.ByteSize()} bytes)")


if __name__ == "__main__":
    main()
