"""Distil the teacher filter into the network and write it as an ONNX file."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from dataset import Example, held_out_examples, random_batch, training_examples
from export import build_model, verify_model
from network import InkWash
from textures import SHEET_SIZE, brush_weight_cells, paper_grain
from torch import Tensor

DEFAULT_OUTPUT = Path(__file__).resolve().parents[2] / "scenes" / "models" / "ink-wash.onnx"
BATCH_SIZE = 8
CROP_SIZE = 56


def painting_loss(painting: Tensor, target: Tensor) -> Tensor:
    """The squared term keeps faint strokes from vanishing; the slope terms punish blocky upsampling patterns."""
    error = painting - target
    slopes = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    return error.abs().mean() + 4 * error.square().mean() + slopes


def fit(network: InkWash, rng: np.random.Generator, examples: list[Example], steps: int) -> None:
    # Muon trains so small a network much faster than Adam, but takes only matrices: give it views of the kernels.
    kernels = [parameter for parameter in network.parameters() if parameter.ndim == 4]
    matrices = [kernel.detach().view(len(kernel), -1) for kernel in kernels]
    optimizers = (
        torch.optim.Muon(matrices, lr=0.01, weight_decay=0.01),
        torch.optim.Adam([parameter for parameter in network.parameters() if parameter.ndim == 1], lr=0.003),
    )
    schedules = [torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps) for optimizer in optimizers]
    recent_loss = 0.0
    for step in range(1, steps + 1):
        images, brush_cells, targets = random_batch(rng, examples, BATCH_SIZE, CROP_SIZE)
        loss = painting_loss(torch.sigmoid(network(images, brush_cells)), targets)
        network.zero_grad()
        loss.backward()
        for kernel, matrix in zip(kernels, matrices, strict=True):
            matrix.grad = kernel.grad.reshape(matrix.shape)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        recent_loss += loss.item()
        if step % 1000 == 0:
            print(f"step {step}: loss {recent_loss / 1000:.4f}", flush=True)
            recent_loss = 0.0


@torch.no_grad()
def report_error(network: InkWash, name: str, examples: list[Example]) -> None:
    images = torch.stack([example.padded_image for example in examples])
    brush_cells = torch.stack([example.brush_cells for example in examples])
    error = torch.sigmoid(network(images, brush_cells)) - torch.stack([example.painting for example in examples])
    psnr = -10 * error.square().mean().log10()
    print(f"held-out {name}: mean absolute error {error.abs().mean():.4f}, PSNR {psnr:.1f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=DEFAULT_OUTPUT)
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)

    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    training_rng, held_out_rng, texture_rng = np.random.default_rng(arguments.seed).spawn(3)
    network = InkWash()
    fit(network, training_rng, training_examples(training_rng), arguments.steps)
    for name, examples in held_out_examples(held_out_rng).items():
        report_error(network, name, examples)

    brush_cells, grain = brush_weight_cells(texture_rng, SHEET_SIZE, SHEET_SIZE), paper_grain(texture_rng)
    model = build_model(network, brush_cells, grain)
    verify_model(model, network, brush_cells, grain)
    onnx.save(model, arguments.output)
    print(f"wrote {arguments.output} ({model.ByteSize()} bytes)")


if __name__ == "__main__":
    main()
