"""Times a warm Schedule with the driver's work taken out. On hardware, that is much of what a small model costs."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit
from unittest.mock import patch

from benchmarks.feeds import Feed
from benchmarks.replay_cost import WARM_UP_RUNS, scheduling
from engine.graphics.device import device
from engine.graphics.gl import opengl_module

ROUNDS, RUNS_IN_A_ROUND, CALLS_IN_A_ROUND = 100, 10, 2000


@dataclass(frozen=True)
class HostTime:
    microseconds: int
    plain_calls: int
    """The same time in a unit that follows the machine's speed: a call of PyOpenGL that passes one integer."""


def host_time(model: Path, feed: Feed, backend: str) -> HostTime:
    """It includes handing over the inputs. It is taken on a thread with no context, where OpenGL calls do nothing."""
    with (
        scheduling(model, feed, backend, WARM_UP_RUNS) as (_, schedule),
        ThreadPoolExecutor(1) as thread,
        patch.object(device(), "thread", thread.submit(threading.get_ident).result()),
    ):
        return thread.submit(_time, schedule).result()


def _time(schedule: Callable[[], None]) -> HostTime:
    plain_call = partial(opengl_module("GL").glUseProgram, 0)
    rounds = [(_each(schedule, RUNS_IN_A_ROUND), _each(plain_call, CALLS_IN_A_ROUND)) for _ in range(ROUNDS)]
    return HostTime(round(1e6 * median(run for run, _ in rounds)), round(median(run / call for run, call in rounds)))


def _each(work: Callable[[], None], times: int) -> float:
    return timeit(work, number=times) / times
