"""Checks tables, and races them against each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from statistics import geometric_mean
from time import perf_counter
from typing import Any, TypeAlias

from sentis.backends.gpu import tuned
from sentis.backends.gpu.tuning import Tuning
from sentis.cli.doctor.judging import require_close
from sentis.cli.feeding import tensors_of
from sentis.cli.flags import worker_on
from sentis.cli.tune.workloads import Workload
from sentis.enums import BackendType
from sentis.tensor import Tensor
from sentis.worker.worker import Worker

ROUNDING = 1e-3
FEWEST_ROUNDS, MOST_ROUNDS = 3, 8
RACE_SECONDS = 4
"""After this a race ends, if it has had the fewest rounds."""
SAMPLE_SECONDS = 0.01
"""Quicker runs are timed in a batch, as waiting for a GPU can take longer than a run."""
HOPELESS = 1.5
"""A table that takes so many times as long as the best leaves the race early."""


class Trial:
    """One workload under one table."""

    def __init__(self, worker: Worker, tensor: Tensor[Any]) -> None:
        self._worker, self._tensor, self._runs = worker, tensor, 1

    def seconds(self) -> float:
        """For a whole run, with the calls that issue it."""
        start, runs = perf_counter(), self._runs
        for _ in range(runs):
            self._worker.Schedule(self._tensor)
        self._worker.live_execution().finish()
        seconds = (perf_counter() - start) / runs
        self._runs = math.ceil(SAMPLE_SECONDS / seconds)
        return seconds


Entrant: TypeAlias = Sequence[Trial]


@contextmanager
def checked(table: Tuning, backend: BackendType, workloads: Sequence[Workload]) -> Iterator[Entrant]:
    """Raises WrongAnswer if the table gives one."""
    with ExitStack() as held:
        trials = []
        for workload in workloads:
            with tuned.trying(table):
                worker = held.enter_context(worker_on(workload.model, backend))
            inputs, answers = zip(*workload.examples, strict=True)
            for tensor, answer in zip(held.enter_context(tensors_of(inputs)), answers, strict=True):
                worker.Schedule(tensor)
                require_close(worker.PeekOutput().DownloadToArray(), answer, ROUNDING)
            trials.append(Trial(worker, tensor))
        yield trials


def race(entrants: Mapping[Tuning, Entrant], seconds: float = RACE_SECONDS) -> dict[Tuning, list[float]]:
    """Each one's seconds for each workload.

    They take turns, so that a drifting clock rate treats all alike. Other programs can only slow a run down, so its
    best time counts.
    """
    best = {table: [math.inf] * len(trials) for table, trials in entrants.items()}
    running, end = list(entrants), perf_counter() + seconds
    for done in range(1, MOST_ROUNDS + 1):
        for table in running:
            best[table] = [min(old, trial.seconds()) for old, trial in zip(best[table], entrants[table], strict=True)]
        running.reverse()
        if done >= FEWEST_ROUNDS:
            if perf_counter() > end:
                break
            slowest_allowed = HOPELESS * min(map(geometric_mean, best.values()))
            running = [table for table in running if geometric_mean(best[table]) <= slowest_allowed]
    return best
