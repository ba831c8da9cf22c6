"""The training loop of the convolutional networks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

STEPS_PER_REPORT = 500


def fit(network: nn.Module, batch_loss: Callable[[], Tensor], steps: int) -> None:
    # Muon trains so small a network much faster than Adam, but takes only matrices: give it views of the kernels.
    kernels = [parameter for parameter in network.parameters() if parameter.ndim == 4]
    matrices = [kernel.detach().view(len(kernel), -1) for kernel in kernels]
    optimizers = (
        torch.optim.Muon(matrices, lr=0.01, weight_decay=0.01),
        torch.optim.Adam([parameter for parameter in network.parameters() if parameter.ndim != 4], lr=0.003),
    )
    schedules = [torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps) for optimizer in optimizers]
    recent_loss = 0.0
    for step in range(1, steps + 1):
        loss = batch_loss()
        network.zero_grad()
        loss.backward()
        for kernel, matrix in zip(kernels, matrices, strict=True):
            matrix.grad = kernel.grad.reshape(matrix.shape)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        recent_loss += loss.item()
        if step % STEPS_PER_REPORT == 0:
            print(f"step {step}: loss {recent_loss / STEPS_PER_REPORT:.4f}", flush=True)
            recent_loss = 0.0
    network.eval()


def random_crops(rng: np.random.Generator, pictures: Tensor, count: int, size: int) -> Tensor:
    """Return a batch of squares from [picture, channel, row, column]."""
    crops = []
    for index in rng.integers(len(pictures), size=count):
        top, left = (rng.integers(extent - size + 1) for extent in pictures.shape[2:])
        crops.append(pictures[index, :, top : top + size, left : left + size])
    return torch.stack(crops).contiguous(memory_format=torch.channels_last)
