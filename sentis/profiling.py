"""Times each kernel of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any, TypeAlias

from engine.graphics import timers
from sentis.enums import BackendType
from sentis.plan.pacing import timed
from sentis.plan.work import Work
from sentis.tensor import Tensor
from sentis.worker.worker import Worker

Timings: TypeAlias = list[tuple[Work, float]]


@dataclass(frozen=True)
class KernelTime:
    nodes: tuple[str, ...]
    kind: str
    shape: tuple[int, ...]
    seconds: float
    by_gpu_timers: bool = False
    """It is the same for all kernels of a profile."""


def profile(worker: Worker, inputs: Sequence[Tensor[Any]], runs: int) -> list[KernelTime]:
    """Medians, in running order.

    They come from the GPU's timers where those work. Elsewhere the device is drained around each kernel, so they sum to
    more than a run takes.
    """
    worker.WarmUp(*inputs)
    on_gpu = _by_gpu_timers(worker, inputs, runs)
    by_kernel: dict[Work, list[float]] = {}
    for work, seconds in on_gpu or _by_draining(worker, inputs, runs):
        by_kernel.setdefault(work, []).append(seconds)
    return [
        KernelTime(work.nodes, work.kind, work.shape, median(each), bool(on_gpu)) for work, each in by_kernel.items()
    ]


def _by_gpu_timers(worker: Worker, inputs: Sequence[Tensor[Any]], runs: int) -> Timings | None:
    """None if there are no timers, or if they report what cannot be true."""
    if worker.backendType is BackendType.CPU or not timers.has_timers():
        return None
    timings = []
    for _ in range(runs):
        issued = []
        with timers.Stopwatch() as stopwatch, worker.rehearse_run(inputs) as kernels:
            for work, run in kernels:
                start = perf_counter()
                with stopwatch.lap():
                    dispatches = run(range(work.parts))
                issued.append((work, dispatches, perf_counter() - start))
            if (laps := stopwatch.seconds()) is None:
                return None
        for (work, dispatches, on_host), lap in zip(issued, laps, strict=True):
            if dispatches and lap < timers.SHORTEST_SECONDS:
                return None
            timings.append((work, lap if dispatches else on_host))
    return timings


def _by_draining(worker: Worker, inputs: Sequence[Tensor[Any]], runs: int) -> Timings:
    finish, timings = worker.live_execution().finish, []
    for _ in range(runs):
        with worker.rehearse_run(inputs) as kernels:
            timings += [(work, timed(run, range(work.parts), finish)[1]) for work, run in kernels]
    return timings
