"""Small models that resemble the layers of real ones. Their layers repeat few forms, so there is little to compile."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sentis.cli.doctor.judging import noise
from sentis.cli.feeding import tensors_of
from sentis.enums import BackendType, DataType
from sentis.functional import Functional as F
from sentis.functional import FunctionalGraph, FunctionalTensor
from sentis.ir.dtypes import Array, Shape
from sentis.model.model import Model
from sentis.worker.worker import Worker


@dataclass(frozen=True)
class Workload:
    shape: Shape
    layers: Callable[[FunctionalTensor], FunctionalTensor]

    @cached_property
    def model(self) -> Model:
        graph = FunctionalGraph()
        return graph.Compile(self.layers(graph.AddInput(DataType.Float, self.shape)))

    @cached_property
    def examples(self) -> Sequence[tuple[Array, Array]]:
        """Inputs with the CPU's answers. With only one, what an earlier table left in memory could pass for right."""
        inputs, answers = [noise(*self.shape), 1 - noise(*self.shape)], []
        with tensors_of(inputs) as tensors, Worker(self.model, BackendType.CPU) as worker:
            for tensor in tensors:
                worker.Schedule(tensor)
                answers.append(worker.PeekOutput().DownloadToArray())
        return list(zip(inputs, answers, strict=True))


def workloads(side: int) -> dict[str, Workload]:
    """`side` is that of the largest picture, and a multiple of 32."""
    return {
        "detector": Workload((1, 3, side, side), _detector),
        "filter": Workload((1, 3, side * 3 // 4, side * 3 // 4), _filter),
        "upscaler": Workload((1, 32, side * 3 // 8, side * 3 // 8), _upscaler),
        "transformer": Workload((side // 2, 384), _transformer),
        "decoder": Workload((1, 1024), _decoder),
        "blend": Workload((1, 4, side, side), _blend),
        "normalisation": Workload((1, 16, side // 2, side // 2), _normalisation),
    }


def _weights(*shape: int, summed: int) -> Array:
    """Scaled so that numbers keep their size from layer to layer."""
    return noise(*shape) * math.sqrt(2 / summed)


def _conv(
    x: FunctionalTensor, channels: int, filters: int, size: int, stride: int = 1, groups: int = 1
) -> FunctionalTensor:
    weights = _weights(filters, channels // groups, size, size, summed=channels // groups * size**2)
    return F.Relu(F.Conv2D(x, weights, noise(filters) / 8, stride=stride, padding=size // 2, groups=groups))


def _detector(x: FunctionalTensor) -> FunctionalTensor:
    """Depthwise and pointwise convolutions by turns, on ever smaller images, as in MobileNet."""
    x, channels = _conv(x, 3, 16, 3, stride=2), 16
    for filters, stride in ((16, 1), (32, 2), (32, 1), (64, 2), (64, 1), (64, 1), (128, 2), (128, 1), (128, 1)):
        x, channels = _conv(_conv(x, channels, channels, 3, stride, channels), channels, filters, 1), filters
    return x


def _filter(x: FunctionalTensor) -> FunctionalTensor:
    """Full convolutions of few channels, as where style transfer begins."""
    return _conv(_conv(_conv(x, 3, 16, 3), 16, 16, 3), 16, 32, 3, stride=2)


def _upscaler(x: FunctionalTensor) -> FunctionalTensor:
    """Full convolutions of enough channels for Winograd's method."""
    return _conv(_conv(_conv(x, 32, 64, 3), 64, 64, 3), 64, 32, 3)


def _transformer(x: FunctionalTensor) -> FunctionalTensor:
    x = x + x @ _weights(384, 384, summed=384)
    return x + F.Relu(x @ _weights(384, 1536, summed=384)) @ _weights(1536, 384, summed=1536)


def _decoder(x: FunctionalTensor) -> FunctionalTensor:
    """One token of a language model, whose long sums have few results."""
    return F.Relu(x @ _weights(1024, 2048, summed=1024)) @ _weights(2048, 1024, summed=2048)


def _blend(x: FunctionalTensor) -> FunctionalTensor:
    """The elementwise result is stored for the pooling to read, as it is between the layers of a model."""
    return F.MaxPool2D(F.Concat([x * F.Sigmoid(x), x + 1], 1), 2, 2)


def _normalisation(x: FunctionalTensor) -> FunctionalTensor:
    return F.ReduceMean(F.Abs(x - F.ReduceMean(x, (2, 3), True)), (2, 3))
