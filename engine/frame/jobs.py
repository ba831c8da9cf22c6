"""Work for other threads, ordered by handles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from functools import partial
from inspect import iscoroutinefunction, isgeneratorfunction
from itertools import chain, repeat
from numbers import Integral
from typing import Any

from engine.frame import run_state
from engine.frame.awaitable import Awaitable
from engine.frame.tasks import THREADS, Batches, Task, in_a_job


class IJob(ABC):
    """Work for one thread of the pool. Derive from it, and define Execute."""

    @abstractmethod
    def Execute(self) -> None: ...

    def Schedule(self, dependsOn: "JobHandle | None" = None) -> "JobHandle":
        """Starts it on the pool as soon as `dependsOn` is complete."""
        return _schedule(self, iter([_body(self.Execute)]), 1, dependsOn)

    def Run(self) -> None:
        """Executes it now, on this thread."""
        _body(self.Execute)()


class IJobParallelFor(ABC):
    """Work on a range of indices, which the pool's threads share in batches. Derive from it, and define Execute."""

    @abstractmethod
    def Execute(self, start: int, stop: int) -> None:
        """Does the indices from `start` up to, but not including, `stop`."""

    def Schedule(self, length: int, batchSize: int, dependsOn: "JobHandle | None" = None) -> "JobHandle":
        """Starts it on the pool as soon as `dependsOn` is complete, with at most `batchSize` indices to a call."""
        starts = range(0, _whole("length", length, 0), _whole("batchSize", batchSize, 1))
        # Built-in iterators only, because several threads draw from it at once.
        batches = map(partial, repeat(_body(self.Execute)), starts, chain(starts[1:], [starts.stop]))
        return _schedule(self, batches, min(THREADS, len(starts)), dependsOn)

    def Run(self, length: int) -> None:
        """Executes it now, on this thread, as one batch."""
        if stop := _whole("length", length, 0):
            _body(self.Execute)(0, stop)


class JobHandle:
    """A scheduled job, to wait for, `await` or depend on. `JobHandle()` is already complete."""

    __slots__ = ("__weakref__", "job_task")

    def __init__(self) -> None:
        self.job_task = Task()

    @property
    def IsCompleted(self) -> bool:
        """Whether it has finished or failed. Under a fixed clock this waits and is true, so that runs repeat."""
        if run_state.current().fixed_clock and not in_a_job():
            self.job_task.wait()
        return self.job_task.done

    def Complete(self) -> None:
        """Waits for it, and raises the exception of the job, or of one that it depends on."""
        self.job_task.wait()
        if failure := self.job_task.failure:
            failure.heard = True
            raise failure.error.with_traceback(failure.traceback)

    @staticmethod
    def CombineDependencies(*handles: "JobHandle | Iterable[JobHandle]") -> "JobHandle":
        """A handle that is complete when all of these are. Takes handles, or a list of them."""
        return _started(Task(), handles)

    @staticmethod
    def CompleteAll(*handles: "JobHandle | Iterable[JobHandle]") -> None:
        """Waits for all of them, even if one fails. Takes handles, or a list of them."""
        JobHandle.CombineDependencies(*handles).Complete()

    @staticmethod
    def ScheduleBatchedJobs() -> None:
        """Has nothing to do, as a job starts as soon as it can. It is here for scripts from Unity."""

    def __await__(self) -> Generator[Any, None, None]:
        return Awaitable.when_done(lambda: self.job_task.done, self.job_task.wait, self.Complete).__await__()

    def __repr__(self) -> str:
        task = self.job_task
        state = "pending" if not task.done else "failed" if task.failure else "complete"
        return f"<JobHandle: {task.name} {state}>" if task.name else f"<JobHandle: {state}>"


def _body(execute: Callable[..., None]) -> Callable[..., None]:
    if iscoroutinefunction(execute) or isgeneratorfunction(execute):  # Calling it would run no line of it.
        raise TypeError(f"{execute.__qualname__} runs to its end on a thread. Remove its `async` or `yield`.")
    return execute


def _schedule(job: object, batches: Batches, lanes: int, dependency: JobHandle | None) -> JobHandle:
    return _started(Task(type(job).__name__, batches, lanes), [] if dependency is None else [dependency])


def _started(task: Task, dependencies: Iterable[object]) -> JobHandle:
    handle = JobHandle()
    handle.job_task = task
    task.start_after([each.job_task for each in _as_handles(dependencies)])
    return handle


def _as_handles(arguments: Iterable[object]) -> list[JobHandle]:
    handles = []
    for argument in arguments:
        for handle in argument if isinstance(argument, Iterable) and not isinstance(argument, str) else [argument]:
            if not isinstance(handle, JobHandle):
                raise TypeError(f"Expected a JobHandle, which a job's Schedule returns, not {handle!r}.")
            handles.append(handle)
    return handles


def _whole(name: str, number: object, least: int) -> int:
    if not isinstance(number, Integral):
        raise TypeError(f"A job's {name} is a whole number, not {number!r}.")
    if int(number) < least:
        raise ValueError(f"A job's {name} is {least} or more, not {number}.")
    return int(number)
