"""Train a network to read digits from generated pen strokes, and check it on real handwriting."""

import numpy as np
import torch
from skimage import morphology, transform
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.nn import functional

from behaviours.gallery.handwriting import to_picture
from tools.digits.writers import write_digit
from tools.training.muon import fit
from tools.training.recipe import begin, export

BATCH_SIZE = 64


def make_network() -> nn.Sequential:
    layers = []
    for inputs, outputs, size, stride in ((1, 16, 5, 2), (16, 24, 3, 1), (24, 32, 3, 2), (32, 48, 3, 2)):
        layers += [nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * 3 * 3, 10))


def as_batch(drawings: list) -> Tensor:
    return torch.from_numpy(np.stack([to_picture(strokes) for strokes in drawings])[:, None])


def generated_digits(rng: np.random.Generator, count: int) -> tuple[Tensor, Tensor]:
    labels = torch.arange(count) % 10
    return as_batch([write_digit(rng, digit) for digit in labels.tolist()]), labels


def real_digits() -> tuple[Tensor, Tensor]:
    """scikit-learn's 8 x 8 scans, enlarged and thinned to the line that the pen took. Never trained on."""
    scans = load_digits()
    lines = (morphology.skeletonize(transform.rescale(np.pad(scan, 1), 5, order=3) > 8) for scan in scans.images)
    return as_batch([np.argwhere(line.T)[:, None] for line in lines]), torch.from_numpy(scans.target)


@torch.no_grad()
def report(network: nn.Module, name: str, pictures: Tensor, labels: Tensor) -> None:
    print(f"held-out {name}: {(network(pictures).argmax(1) == labels).float().mean():.1%} of {len(labels)} right")


def main() -> None:
    options = begin("digits", __doc__, steps=2500)
    rng, held_out_rng = np.random.default_rng(options.seed).spawn(2)
    pictures, labels = generated_digits(rng, 40_000)
    network = make_network()

    def batch_loss() -> Tensor:
        chosen = rng.integers(len(labels), size=BATCH_SIZE)
        return functional.cross_entropy(network(pictures[chosen]), labels[chosen], label_smoothing=0.02)

    fit(network, batch_loss, options.steps)
    report(network, "generated digits", *generated_digits(held_out_rng, 5000))
    report(network, "scanned digits", *real_digits())
    reader = nn.Sequential(network, nn.Softmax(1)).eval()
    export(reader, options.output, {"ink": {}, "probabilities": {}}, [(ink,) for ink in pictures[:10].split(1)])


if __name__ == "__main__":
    main()
