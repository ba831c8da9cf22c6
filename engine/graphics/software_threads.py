"""Keeps the threads of a software driver on separate cores.

Mesa's llvmpipe wakes one thread per core for each dispatch. A short one is often over before Linux has spread them, and
so runs on a single core.
"""

import itertools
import os
import threading
from contextlib import suppress
from pathlib import Path

TASKS = Path("/proc/self/task")
MOST_CORES = 8
"""On a larger machine the driver may have fewer threads than cores, and all processes would crowd the first ones."""


def native_threads() -> set[int]:
    """Those that Python did not start. Only Linux lists them, and not in every sandbox."""
    try:
        running = {int(task.name) for task in TASKS.iterdir()}
    except OSError:
        return set()
    if threading.get_native_id() not in running:  # The numbers are another namespace's, and here mean other processes.
        return set()
    return running - {thread.native_id for thread in threading.enumerate()}


def spread_over_cores(threads: set[int]) -> None:
    """The driver starts each of its pools in one go, so threads in order of their numbers take the cores in turn."""
    if not threads or "LP_NUM_THREADS" in os.environ:
        return
    try:
        cores = sorted(os.sched_getaffinity(0))
    except OSError:
        return
    if len(cores) <= MOST_CORES:
        for thread, core in zip(sorted(threads), itertools.cycle(cores)):
            with suppress(OSError):  # The thread has ended, or a sandbox forbids it.
                os.sched_setaffinity(thread, {core})
