"""Work for other threads, ordered by handles."""

import atexit
import os
import sys
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache, partial
from inspect import iscoroutinefunction, isgeneratorfunction
from itertools import chain, repeat
from numbers import Integral
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

from engine import run_state
from engine.awaitable import Awaitable

THREADS = os.cpu_count() or 1

Batches = Iterator[Callable[[], object]]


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

    __slots__ = ("__weakref__", "_awaited", "_dependants", "_done", "_endings", "_failure", "_lanes", "_name", "_work")

    def __init__(self) -> None:
        self._done = True
        self._failure: _Failure | None = None
        self._name = ""
        self._work: Batches = iter(())
        self._lanes = 0
        """How many threads it has yet to be given."""
        self._awaited = 0
        """How many dependencies, and after them how many threads, have yet to finish."""
        self._dependants: list[JobHandle] = []
        self._endings: list[Callable[[], object]] = []

    @property
    def IsCompleted(self) -> bool:
        """Whether it has finished or failed. Under a fixed clock this waits and is true, so that runs repeat."""
        if run_state.current().fixed_clock and not _in_a_job():
            self._wait()
        return self._done

    def Complete(self) -> None:
        """Waits for it, and raises the exception of the job, or of one that it depends on."""
        self._wait()
        if self._failure:
            self._failure.heard = True
            raise self._failure.error.with_traceback(self._failure.traceback)

    @staticmethod
    def CombineDependencies(*handles: "JobHandle | Iterable[JobHandle]") -> "JobHandle":
        """A handle that is complete when all of these are. Takes handles, or a list of them."""
        return JobHandle()._start_after(_as_handles(handles))

    @staticmethod
    def CompleteAll(*handles: "JobHandle | Iterable[JobHandle]") -> None:
        """Waits for all of them, even if one fails. Takes handles, or a list of them."""
        JobHandle.CombineDependencies(*handles).Complete()

    @staticmethod
    def ScheduleBatchedJobs() -> None:
        """Has nothing to do, as a job starts as soon as it can. It is here for scripts from Unity."""

    def __await__(self) -> Generator[Any, None, None]:
        return self._awaitable().__await__()

    def __repr__(self) -> str:
        state = "pending" if not self._done else "failed" if self._failure else "complete"
        return f"<JobHandle: {self._name} {state}>" if self._name else f"<JobHandle: {state}>"

    def _awaitable(self) -> Awaitable[None]:
        return Awaitable._when(lambda: self._done, self._wait, self.Complete)

    def _wait(self) -> None:
        """Raises nothing of the job's."""
        if self._done:
            return
        if _in_a_job():
            raise RuntimeError(
                "A job cannot wait for an unfinished job, which may need its thread. Pass that one as `dependsOn`."
            )
        with _changed:
            _changed.wait_for(lambda: self._done)

    def _end_with(self, call: Callable[[], object]) -> None:
        """Makes `call`, which must not fail, after the work and before anything that waits for it."""
        with _changed:
            if not self._done:
                self._endings.append(call)
                return
        call()

    def _start_after(self, dependencies: Sequence["JobHandle"]) -> "JobHandle":
        with _changed:
            self._done, self._awaited = False, 1
            _unfinished.add(self)
            for dependency in dependencies:
                self._failure = self._failure or dependency._failure
                if not dependency._done:
                    dependency._dependants.append(self)
                    self._awaited += 1
            self._count_down(None)
        return self

    def _count_down(self, failure: "_Failure | None") -> None:
        """One thing that it awaited has finished. A loop carries that down a chain, which may be of any length."""
        finished = [(self, failure)]
        while finished:
            handle, failure = finished.pop()
            handle._failure = handle._failure or failure
            handle._awaited -= 1
            if handle._awaited:
                continue
            if handle._lanes and not handle._failure:
                handle._awaited, handle._lanes = handle._lanes, 0
                for _ in range(handle._awaited):
                    _ready().put(handle)
            else:
                while handle._endings:
                    handle._endings.pop()()
                finished += [(dependant, handle._failure) for dependant in handle._dependants]
                handle._done, handle._work, handle._dependants = True, iter(()), []
                _unfinished.remove(handle)
                _changed.notify_all()


class _Failure:
    """A job's exception. Unless somebody hears of it, it is reported when its handles go, or else at the end."""

    def __init__(self, error: BaseException, job: str) -> None:
        self.error, self.traceback, self.heard = error, error.__traceback__, False
        self._place = f"the job {job}"
        self._frames = run_state.current().frame_loop
        _failures.add(self)

    def report(self) -> None:
        if self.heard:
            return
        self.heard = True
        if self._frames and isinstance(self.error, Exception):
            self._frames.report(self.error, self._place)
        else:
            print(f"Nothing waited for {self._place}, which failed:", file=sys.stderr)
            traceback.print_exception(self.error)

    __del__ = report


class _PoolThread(threading.Thread):
    """ThreadPoolExecutor takes no work once Python is exiting, which would cut a chain of jobs short."""

    def __init__(self, ready: SimpleQueue[JobHandle]) -> None:
        super().__init__(name="job", daemon=True)
        self._ready = ready

    def run(self) -> None:
        while True:
            handle = self._ready.get()
            failure = _execute(handle._work, handle._name)
            with _changed:
                if failure and handle._failure:  # Another of its batches failed too, and one report is enough.
                    failure.heard = True
                handle._count_down(failure)
                del handle, failure


_changed = threading.Condition()
"""Guards every handle, and tells of each that finishes."""
_unfinished: set[JobHandle] = set()
_failures: WeakSet[_Failure] = WeakSet()


@atexit.register
def finish_jobs() -> None:
    """Waits for every job, and reports the failures that nobody heard of."""
    with _changed:
        _changed.wait_for(lambda: not _unfinished)
    for failure in list(_failures):
        failure.report()


@cache
def _ready() -> SimpleQueue[JobHandle]:
    """The pool's queue. The first use starts its threads."""
    ready: SimpleQueue[JobHandle] = SimpleQueue()
    for _ in range(THREADS):
        _PoolThread(ready).start()
    return ready


def _in_a_job() -> bool:
    return isinstance(threading.current_thread(), _PoolThread)


def _execute(batches: Batches, job: str) -> _Failure | None:
    try:
        for batch in batches:
            batch()
    except BaseException as error:
        return _Failure(error, job)
    return None


def _body(execute: Callable[..., None]) -> Callable[..., None]:
    if iscoroutinefunction(execute) or isgeneratorfunction(execute):  # Calling it would run no line of it.
        raise TypeError(f"{execute.__qualname__} runs to its end on a thread. Remove its `async` or `yield`.")
    return execute


def _schedule(job: object, batches: Batches, lanes: int, dependency: JobHandle | None) -> JobHandle:
    handle = JobHandle()
    handle._name, handle._work, handle._lanes = type(job).__name__, batches, lanes
    return handle._start_after([] if dependency is None else _as_handles([dependency]))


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
