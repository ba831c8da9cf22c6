"""Checks and times one model on several runtimes.

Each runtime has a process of its own, so that a peer's crash is survived. They take turns in short rounds, so that a
machine whose speed drifts treats them all alike.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.feeds import Array, Feed, feed_for
from benchmarks.runtimes import convert_for_ncnn, open_runtime

CEILING = "ceiling"
"""Takes its turns like a runtime, but only multiplies and adds."""
LARGEST_ERROR = 1e-3
ROUNDS, FEWEST_TIMES = 6, 3
SECONDS_FOR_IDLE_THREADS_TO_SLEEP = 0.15
SHADER_CACHES = ("XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH")

_run_once: Callable[[], object]


@dataclass
class Result:
    device: str = ""
    problem: str = ""
    cold_seconds: float | None = None
    """From a new process with an empty shader cache, through the runtime's imports, to the first answer."""
    operations: int = 0
    """The multiplications and additions in one run of the ceiling."""
    seconds: list[float] = field(default_factory=list)

    @property
    def milliseconds(self) -> float | None:
        return 1000 * statistics.median(self.seconds) if self.seconds else None


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def side_by_side(names: Sequence[str], model: Path, seconds: float, cold: Collection[str] = ()) -> dict[str, Result]:
    """The runtimes in `cold` start with an empty shader cache."""
    feed = feed_for(model)
    expected = open_runtime("onnxruntime", model).run(feed)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        processes = {name: stack.enter_context(new_process()) for name in names}
        results = {}
        for name, process in processes.items():
            try:
                if name == CEILING:
                    results[name] = process.submit(_open_ceiling).result()
                else:
                    path = convert_for_ncnn(model, feed, scratch) if name == "ncnn" else model
                    cache = tempfile.mkdtemp(dir=scratch) if name in cold else None
                    results[name] = process.submit(_open_and_check, name, path, feed, expected, cache).result()
            except Exception as error:  # Each peer fails with exception types of its own.
                results[name] = Result(problem=str(error).strip().partition("\n")[0] or repr(error))
        for done in range(1, ROUNDS + 1):
            for name, result in results.items():
                has_had_its_share = (
                    len(result.seconds) >= FEWEST_TIMES and sum(result.seconds) > seconds * done / ROUNDS
                )
                if not (result.problem or has_had_its_share):
                    time.sleep(SECONDS_FOR_IDLE_THREADS_TO_SLEEP)
                    result.seconds += processes[name].submit(_time_round, seconds / ROUNDS).result()
    return results


def relative_error(answers: Sequence[Array], expected: Sequence[Array]) -> float:
    if [answer.size for answer in answers] != [array.size for array in expected]:
        return float("inf")
    pairs = zip(answers, expected, strict=True)
    return float(np.max([np.linalg.norm(a.ravel() - b.ravel()) / np.linalg.norm(b) for a, b in pairs]))


def _open_and_check(name: str, model: Path, feed: Feed, expected: Sequence[Array], empty_cache: str | None) -> Result:
    global _run_once
    if empty_cache:
        assert "sentis" not in sys.modules, "sentis was imported before the clock started"
        os.environ.update(dict.fromkeys(SHADER_CACHES, empty_cache))
    start = time.perf_counter()
    runtime = open_runtime(name, model)
    _run_once = partial(runtime.run, feed)
    first = runtime.run(feed)
    waited = time.perf_counter() - start
    # What is timed is a replay, so that is checked too.
    error = np.max([relative_error(answers, expected) for answers in (first, runtime.run(feed))])
    if not error <= LARGEST_ERROR:
        return Result(runtime.device, f"wrong answer, off by {error:.1e}")
    return Result(runtime.device, cold_seconds=waited if empty_cache else None)


def _open_ceiling() -> Result:
    from benchmarks.ceiling import fastest_multiply_adds

    global _run_once
    shader = fastest_multiply_adds()
    _run_once = shader.run
    return Result(f"{shader.chains} chains of vec4 multiply-adds", operations=shader.operations)


def _time_round(seconds: float) -> list[float]:
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        _run_once()
        times.append(time.perf_counter() - start)
    return times[1:] or times  # The first refills the caches that others emptied, which a long run does not feel.
