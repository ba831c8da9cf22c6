"""What the neon, koi and islands recipes share: their options, the training loop, and an export that is checked."""

import argparse
import io
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import onnx
import onnxruntime
import torch
from torch import Tensor, nn

MODELS = Path(__file__).resolve().parents[2] / "scenes" / "models"
Axes = dict[str, dict[int, str]]


def begin(name: str, description: str, steps: int) -> argparse.Namespace:
    """Read the command line, and make what follows repeatable."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=MODELS / f"{name}.onnx")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    return options


def fit(network: nn.Module, next_loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    optimizer = torch.optim.Adam(network.parameters(), rate, betas=(0.9, 0.98))
    warming = max(0.1, 1.5 / steps)  # The schedule needs more than one step to warm up in.
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=warming, cycle_momentum=False)
    for step in range(1, steps + 1):
        loss = next_loss()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % max(steps // 10, 1) == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)


def picture_error(picture: Tensor, wanted: Tensor) -> str:
    error = picture - wanted
    return f"mean absolute error {error.abs().mean():.4f}, PSNR {-10 * error.square().mean().log10():.1f} dB"


@torch.no_grad()
def export(network: nn.Module, path: Path, axes: Axes, samples: Iterable[tuple[Tensor, ...]]) -> None:
    """Write the network, if ONNX Runtime agrees with it on every sample. `axes` names the inputs, then the output."""
    samples, file = list(samples), io.BytesIO()
    *inputs, output = axes
    with warnings.catch_warnings(action="ignore"):  # The samples test what the tracer worries about.
        names = {"input_names": inputs, "output_names": [output], "dynamic_axes": axes}
        torch.onnx.export(network, samples[0], file, opset_version=17, dynamo=False, **names)
    onnx.checker.check_model(file.getvalue(), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    for sample in samples:
        (actual,) = session.run(None, {name: tensor.numpy() for name, tensor in zip(inputs, sample, strict=True)})
        torch.testing.assert_close(torch.from_numpy(actual), network(*sample), atol=2e-4, rtol=0)
    path.write_bytes(file.getvalue())
    parameters = sum(parameter.numel() for parameter in network.parameters())
    print(f"wrote {path} ({parameters} parameters, {file.tell()} bytes)")
