"""Checks and times one model on several runtimes.

Each runtime has a process of its own, so that a peer's crash is survived. They take turns in short rounds, so that a
machine whose speed drifts treats them all alike.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.runtimes import Array, open_runtime
from sentis import ModelLoader

LARGEST_ERROR = 1e-3
ROUNDS = 8
SECONDS_FOR_IDLE_THREADS_TO_SLEEP = 0.15

_run_once: Callable[[], object]


@dataclass
class Result:
    device: str = ""
    problem: str = ""
    seconds: list[float] = field(default_factory=list)

    @property
    def milliseconds(self) -> float | None:
        return 1000 * statistics.median(self.seconds) if self.seconds else None


def side_by_side(names: Sequence[str], model: Path, seconds: float) -> dict[str, Result]:
    shape = [max(size, 1) for size in ModelLoader.Load(model).inputs[0].shape]
    picture = np.random.default_rng(0).random(shape, np.float32)
    expected = open_runtime("onnxruntime", model, picture.shape, Path()).run(picture)
    with ExitStack() as stack:
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for name in names}
        results = {}
        for name, process in processes.items():
            try:
                results[name] = process.submit(_open_and_check, name, model, picture, expected).result()
            except (RuntimeError, ImportError) as error:
                results[name] = Result(problem=str(error))
        for _ in range(ROUNDS):
            for name, result in results.items():
                if not result.problem:
                    time.sleep(SECONDS_FOR_IDLE_THREADS_TO_SLEEP)
                    result.seconds += processes[name].submit(_time_round, seconds / ROUNDS).result()
    return results


def relative_error(answers: Sequence[Array], expected: Sequence[Array]) -> float:
    if [answer.size for answer in answers] != [array.size for array in expected]:
        return float("inf")
    pairs = zip(answers, expected, strict=True)
    return float(np.max([np.linalg.norm(a.ravel() - b.ravel()) / np.linalg.norm(b) for a, b in pairs]))


def _open_and_check(name: str, model: Path, picture: Array, expected: Sequence[Array]) -> Result:
    global _run_once
    with tempfile.TemporaryDirectory() as scratch:
        runtime = open_runtime(name, model, picture.shape, Path(scratch))
    _run_once = partial(runtime.run, picture)
    error = relative_error(runtime.run(picture), expected)
    return Result(runtime.device, "" if error <= LARGEST_ERROR else f"wrong answer, off by {error:.1e}")


def _time_round(seconds: float) -> list[float]:
    _run_once()  # The other runtimes have emptied the caches.
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        _run_once()
        times.append(time.perf_counter() - start)
    return times
