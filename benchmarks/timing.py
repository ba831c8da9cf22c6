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
STARTS = 3
SHADER_CACHES = ("SENTIS_CACHE_FOLDER", "XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH")

_run_once: Callable[[], object]


@dataclass
class Result:
    device: str = ""
    problem: str = ""
    cold_seconds: float | None = None
    """From a new process with empty caches, through the runtime's imports, to the first answer."""
    second_seconds: float | None = None
    """The same in the next process, which finds what that one left on disk."""
    operations: int = 0
    """The multiplications and additions in one run of the ceiling."""
    seconds: list[float] = field(default_factory=list)

    @property
    def milliseconds(self) -> float | None:
        return 1000 * statistics.median(self.seconds) if self.seconds else None


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def side_by_side(names: Sequence[str], model: Path, seconds: float, started: Collection[str] = ()) -> dict[str, Result]:
    """The runtimes in `started` are also timed up to their first result."""
    feed = feed_for(model)
    expected = open_runtime("onnxruntime", model).run(feed)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        processes = {name: stack.enter_context(new_process()) for name in names}
        results, paths = {}, {}
        for name, process in processes.items():
            try:
                if name == CEILING:
                    results[name] = process.submit(_open_ceiling).result()
                else:
                    paths[name] = convert_for_ncnn(model, feed, scratch) if name == "ncnn" else model
                    results[name] = process.submit(_open_and_check, name, paths[name], feed, expected).result()
            except Exception as error:  # Each peer fails with exception types of its own.
                results[name] = Result(problem=str(error).strip().partition("\n")[0] or repr(error))
        starts = {name: list[list[float]]() for name in started if not results[name].problem}
        for name in [*starts] * STARTS:
            starts[name].append(_two_starts(name, paths[name], feed, tempfile.mkdtemp(dir=scratch)))
        for name, pairs in starts.items():
            results[name].cold_seconds, results[name].second_seconds = np.median(pairs, axis=0).tolist()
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


def _two_starts(name: str, model: Path, feed: Feed, empty_cache: str) -> list[float]:
    seconds = []
    for _ in range(2):
        with new_process() as process:
            seconds.append(process.submit(_time_first_result, name, model, feed, empty_cache).result())
    return seconds


def _time_first_result(name: str, model: Path, feed: Feed, cache: str) -> float:
    assert "sentis" not in sys.modules, "sentis was imported before the clock started"
    os.environ.update(dict.fromkeys(SHADER_CACHES, cache))
    start = time.perf_counter()
    runtime = open_runtime(name, model)
    runtime.run(feed)
    return time.perf_counter() - start  # Before the runtime goes, which takes time too.


def _open_and_check(name: str, model: Path, feed: Feed, expected: Sequence[Array]) -> Result:
    global _run_once
    runtime = open_runtime(name, model)
    _run_once = partial(runtime.run, feed)
    first = runtime.run(feed)
    # What is timed is a replay, so that is checked too.
    error = np.max([relative_error(answers, expected) for answers in (first, runtime.run(feed))])
    if not error <= LARGEST_ERROR:
        return Result(runtime.device, f"wrong answer, off by {error:.1e}")
    return Result(runtime.device)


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
