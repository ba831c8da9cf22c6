"""Keeps the threads of a software driver on separate cores.

Mesa's llvmpipe wakes one thread per core for each dispatch. A short one is often over before Linux has spread them, and
so runs on a single core.
"""

import itertools
import os
import threading
from contextlib import suppress
from pathlib import Path

MOST_CORES = 8
"""On a larger machine the driver may have fewer threads than cores, and all processes would crowd the first ones."""


def native_threads() -> set[int]:
    """Those that Python did not start. Only Linux lists them."""
    running = {int(task.name) for task in Path("/proc/self/task").glob("*")}
    return running - {thread.native_id for thread in threading.enumerate()}


def spread_over_cores(threads: set[int]) -> None:
    """The driver starts each of its pools in one go, so threads in order of their numbers take the cores in turn."""
    if not threads or "LP_NUM_THREADS" in os.environ:
        return
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) <= MOST_CORES:
        for thread, core in zip(sorted(threads), itertools.cycle(cores)):
            with suppress(OSError):  # The thread has ended, or a sandbox forbids it.
                os.sched_setaffinity(thread, {core})
