"""Counts what one Schedule asks of OpenGL, the tracer and the shader cache."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.feeds import Feed
from engine.graphics.gl import GL
from engine.graphics.programs import cached_program
from sentis import BackendType, ModelLoader, Tensor, Worker
from sentis.plan.trace import trace

WARM_UP_RUNS = 2
"""A run leases its outputs while the last run's are still held, so the pool is full after two."""
ALLOCATING = ("glGen", "glCreate", "glBufferData", "glBufferStorage", "glTexImage", "glTexStorage", "glFenceSync")


@dataclass(frozen=True)
class ScheduleCost:
    dispatches: int
    gl_calls: int
    allocations: int
    traces: int
    shader_lookups: int


def schedule_cost(model: Path, feed: Feed, backend: str, earlier_runs: int = WARM_UP_RUNS) -> ScheduleCost:
    """It includes uploading the inputs."""
    with _counting_gl_calls() as calls, scheduling(model, feed, backend, earlier_runs) as (worker, schedule):
        calls.clear()
        lookups = _shader_lookups()
        with patch("sentis.plan.cache.trace", wraps=trace) as tracer:
            schedule()
        dispatches = worker.lastRun.dispatches
        assert calls["glDispatchCompute"] + calls["glDrawArrays"] >= dispatches, "some calls were not counted"
        allocations = sum(count for name, count in calls.items() if name.startswith(ALLOCATING))
        return ScheduleCost(dispatches, calls.total(), allocations, tracer.call_count, _shader_lookups() - lookups)


@contextmanager
def scheduling(model: Path, feed: Feed, backend: str, earlier_runs: int) -> Iterator[tuple[Worker, Callable[[], None]]]:
    """A worker that has made so many runs, and a function that schedules one more."""
    with ExitStack() as held:
        worker = held.enter_context(Worker(ModelLoader.Load(model), BackendType[backend]))
        tensors: dict[str, Tensor[Any]] = {name: held.enter_context(Tensor(array)) for name, array in feed.items()}
        for _ in range(earlier_runs):
            worker.Schedule(tensors)
        yield worker, partial(worker.Schedule, tensors)


def _shader_lookups() -> int:
    cache = cached_program.cache_info()
    return cache.hits + cache.misses


@contextmanager
def _counting_gl_calls() -> Iterator[Counter[str]]:
    calls: Counter[str] = Counter()

    def look_up(gl: Any, name: str) -> Any:
        found = type(gl).__getattr__(gl, name)

        def counted(*arguments: Any) -> Any:
            calls[name] += 1
            return found(*arguments)

        return counted if name.startswith("gl") else found

    with patch.object(type(GL), "__getattribute__", look_up):
        yield calls
