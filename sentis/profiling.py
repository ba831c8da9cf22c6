"""Times each kernel of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from sentis.plan.pacing import timed
from sentis.plan.work import Work
from sentis.tensor import Tensor
from sentis.worker.worker import Worker


@dataclass(frozen=True)
class KernelTime:
    nodes: tuple[str, ...]
    kind: str
    shape: tuple[int, ...]
    seconds: float


def profile(worker: Worker, inputs: Sequence[Tensor[Any]], runs: int) -> list[KernelTime]:
    """Medians, in running order. The device is drained around each kernel, so they sum to more than a run takes."""
    worker.WarmUp(*inputs)
    execution = worker.live_execution()
    timings: dict[Work, list[float]] = {}
    for _ in range(runs):
        with worker.rehearse_run(inputs) as kernels:
            for work, run in kernels:
                timings.setdefault(work, []).append(timed(run, range(work.parts), execution.finish)[1])
    return [KernelTime(work.nodes, work.kind, work.shape, median(seconds)) for work, seconds in timings.items()]
