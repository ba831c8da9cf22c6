"""A small model for each kind of kernel, beside the same sum in plain NumPy, which checks the CPU backend too.

The larger ones are large enough to be computed in tiles on any device.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sentis.cli.doctor.judging import noise, require_close
from sentis.cli.feeding import tensors_of
from sentis.cli.flags import worker_on
from sentis.enums import BackendType, DataType
from sentis.functional import Functional as F
from sentis.functional import FunctionalGraph, FunctionalTensor
from sentis.ir.dtypes import Array

ROUNDING = 1e-4


@dataclass(frozen=True)
class Case:
    inputs: Sequence[Array]
    model: Callable[..., FunctionalTensor]
    answer: Array
    tolerance: float = 0


def check_kernel(make_case: Callable[[], Case], backend: BackendType) -> None:
    with np.errstate(all="ignore"):
        case, graph = make_case(), FunctionalGraph()
    inputs = [graph.AddInput(DataType.Float if x.dtype.kind == "f" else DataType.Int, x.shape) for x in case.inputs]
    with tensors_of(case.inputs) as tensors, worker_on(graph.Compile(case.model(*inputs)), backend) as worker:
        worker.Schedule(*tensors)
        require_close(worker.PeekOutput().DownloadToArray(), case.answer, case.tolerance)


def _functions() -> Case:
    x = 3 * noise(40, 50)
    answer = np.stack([np.tanh(x), np.sin(x), np.exp(-abs(x)), np.log(abs(x) + 0.1)])
    return Case([x], lambda x: F.Stack([F.Tanh(x), F.Sin(x), F.Exp(-abs(x)), F.Log(abs(x) + 0.1)]), answer, ROUNDING)


def _exact_arithmetic() -> Case:
    a, b = np.meshgrid(*[np.arange(1, 101, dtype=np.float32)] * 2)
    return Case([a * b, b, a * a], lambda product, b, square: F.Stack([product / b, F.Sqrt(square)]), np.stack([a, a]))


def _special_numbers() -> Case:
    x = np.array([np.nan, np.inf, -np.inf, 0, -1, 1], np.float32)
    answer = np.stack([np.maximum(x, 0), 1 / x, np.sqrt(x), np.isnan(x)])
    return Case([x], lambda x: F.Stack([F.Max(x, 0.0), 1 / x, F.Sqrt(x), F.Float(F.IsNaN(x))]), answer)


def _integers() -> Case:
    x = (noise(30, 7) * 1e8).astype(np.int32)
    return Case([x], lambda x: (x // 7 + x % 1000) ^ 85, (x // 7 + x % 1000) ^ 85)


def _views() -> Case:
    x, picks = noise(5, 6, 7), np.array([11, 0, 4, 4, 9], np.int32)

    def model(x: FunctionalTensor, picks: FunctionalTensor) -> FunctionalTensor:
        joined = F.Concat([F.Pad(x, (2, 1)), x[:, :, ::2]], 2)
        return F.IndexSelect(F.Permute(joined, 2, 0, 1), 0, picks)

    joined = np.concatenate([np.pad(x, [(0, 0), (0, 0), (2, 1)]), x[:, :, ::2]], 2)
    return Case([x, picks], model, joined.transpose(2, 0, 1)[picks])


def _windows(images: Array, fill: float = 0) -> Array:
    """The 3x3 neighbours of each pixel, on two new axes."""
    return sliding_window_view(np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=fill), (3, 3), (2, 3))


def _convolution(channels: int, filters: int, side: int) -> Case:
    x, weights = noise(1, channels, side, side), noise(filters, channels, 3, 3)
    answer = np.einsum("nchwij,fcij->nfhw", _windows(x), weights, optimize=True)
    return Case([x], lambda x: F.Conv2D(x, weights, padding=1), answer, ROUNDING)


def _depthwise_convolution() -> Case:
    x, weights = noise(1, 32, 130, 130), noise(32, 1, 3, 3)
    answer = np.einsum("nchwij,cij->nchw", _windows(x), weights[:, 0])
    return Case([x], lambda x: F.Conv2D(x, weights, padding=1, groups=32), answer, ROUNDING)


def _pooling() -> Case:
    x = noise(1, 6, 20, 20)
    return Case([x], lambda x: F.MaxPool2D(x, 3, 1, 1), _windows(x, -np.inf).max((4, 5)))


def _product(rows: int, depth: int, columns: int) -> Case:
    x, weights = noise(rows, depth), noise(depth, columns)
    return Case([x], lambda x: x @ weights, x @ weights, ROUNDING)


def _reduction() -> Case:
    x = noise(3, 70_000) + 1
    return Case([x], lambda x: F.ReduceMean(x, 1), x.mean(1), ROUNDING)


def _sort() -> Case:
    x = noise(3, 100)
    return Case([x], lambda x: F.TopK(x, 20)[1], np.argsort(-x)[:, :20])


def _scatter() -> Case:
    updates, places, zeros = noise(50), np.arange(50, dtype=np.int32) ** 2 % 9, np.zeros(9, np.float32)
    answer = np.bincount(places, updates, 9)
    return Case([zeros, places, updates], lambda x, places, new: F.ScatterAdd(x, 0, places, new), answer, ROUNDING)


KERNEL_CASES: dict[str, Callable[[], Case]] = {
    "elementwise functions": _functions,
    "exact quotients and roots": _exact_arithmetic,
    "NaN and infinity": _special_numbers,
    "integers": _integers,
    "slices, joins and gathers": _views,
    "convolution of a picture": partial(_convolution, 3, 32, 132),
    "convolution of many channels": partial(_convolution, 64, 24, 12),
    "depthwise convolution": _depthwise_convolution,
    "pooling": _pooling,
    "matrix product": partial(_product, 1100, 24, 500),
    "matrix times vector": partial(_product, 1, 2048, 30),
    "reduction": _reduction,
    "sort": _sort,
    "scatter": _scatter,
}
