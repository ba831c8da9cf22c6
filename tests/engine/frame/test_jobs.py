import asyncio
import gc
import subprocess
import sys
import threading
import traceback
import weakref
from pathlib import Path

import numpy as np
import pytest

from engine import IJob, IJobParallelFor, JobHandle
from engine.frame import run_state


class Do(IJob):
    def __init__(self, action):
        self.action = action

    def Execute(self):
        self.action()


class Batches(IJobParallelFor):
    def __init__(self):
        self.seen = []

    def Execute(self, start, stop):
        self.seen.append((start, stop))


@pytest.fixture
def gate():
    """Holds up a job until it is set."""
    gate = threading.Event()
    yield gate
    gate.set()


def test_a_job_runs_on_another_thread_after_its_dependencies(gate):
    threads = []
    first = Do(gate.wait).Schedule()
    second = Do(lambda: threads.append(threading.current_thread())).Schedule(
        JobHandle.CombineDependencies([JobHandle(), first])
    )
    JobHandle.ScheduleBatchedJobs()
    assert (JobHandle().IsCompleted, first.IsCompleted, second.IsCompleted, threads) == (True, False, False, [])
    gate.set()
    JobHandle.CompleteAll(first, second)
    Do(lambda: threads.append(threading.current_thread())).Run()
    assert [each is threading.current_thread() for each in threads] == [False, True]


@pytest.mark.parametrize(("length", "size"), [(0, 4), (3, 8), (8, 4), (np.int64(9), 4), (5000, 1)])
def test_batches_cover_the_range_once(length, size):
    job = Batches()
    job.Schedule(length, size).Complete()
    assert sorted(job.seen) == [(start, min(start + size, length)) for start in range(0, length, size)]
    job.seen.clear()
    job.Run(length)
    assert job.seen == [(0, length)] * bool(length)


def test_bad_arguments():
    with pytest.raises(ValueError, match="batchSize is 1 or more, not 0"):
        Batches().Schedule(4, 0)
    with pytest.raises(TypeError, match=r"length is a whole number, not 2\.5"):
        Batches().Run(2.5)
    with pytest.raises(TypeError, match="Expected a JobHandle"):
        Do(print).Schedule(Do(print))


def test_a_long_chain_runs_in_order_and_is_not_kept(gate):
    order = []
    job = Do(gate.wait)
    handle = job.Schedule()
    first = [weakref.ref(job), weakref.ref(handle.job_task)]
    del job
    for index in range(3000):
        handle = Do(lambda index=index: order.append(index)).Schedule(handle)
    for _ in range(3000):
        handle = JobHandle.CombineDependencies(handle)
    gate.set()
    handle.Complete()
    assert order == list(range(3000))
    assert [each() for each in first] == [None, None]


def test_an_exception_fails_the_dependants_and_keeps_its_traceback(capsys):
    ran = []
    failing = Do(lambda: 1 / 0).Schedule()
    dependant = Do(lambda: ran.append(True)).Schedule(failing)
    for handle in (dependant, failing, Do(lambda: ran.append(True)).Schedule(dependant)):
        with pytest.raises(ZeroDivisionError) as caught:
            handle.Complete()
        assert traceback.extract_tb(caught.tb)[-1].name == "<lambda>"
    del failing, dependant, handle, caught
    gc.collect()
    assert (ran, capsys.readouterr().err) == ([], "")


def test_a_job_that_waits_for_a_later_one_is_refused(gate):
    later = []
    first = Do(lambda: gate.wait() and later[0].Complete()).Schedule()
    later.append(Do(print).Schedule(first))
    gate.set()
    with pytest.raises(RuntimeError, match="dependsOn"):
        first.Complete()


def test_polling_waits_under_a_fixed_clock(gate):
    run_state.reset(fixed_clock=True)
    handle = Do(gate.wait).Schedule()
    threading.Timer(0.02, gate.set).start()
    assert handle.IsCompleted


def test_awaiting_a_handle_leaves_asyncio_free(gate):
    async def main():
        asyncio.get_running_loop().call_later(0.01, gate.set)
        handle = Do(gate.wait).Schedule()
        await handle
        assert handle.IsCompleted
        await Do(lambda: 1 / 0).Schedule()

    with pytest.raises(ZeroDivisionError):
        asyncio.run(main())


def test_a_script_finishes_its_jobs_and_reports_those_that_nobody_waited_for():
    script = """if True:
        import sys, time
        from engine import IJob
        class Slow(IJob):
            def Execute(self): time.sleep(0.05)
        class Broken(IJob):
            def Execute(self): 1 / 0
        kept = Broken().Schedule(Slow().Schedule())
        print([name for name in ("asyncio", "numpy", "engine.objects") if name in sys.modules])
    """
    root = Path(__file__).parents[3]
    result = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True)
    assert result.stdout == "[]\n"
    assert result.stderr.startswith("Nothing waited for the job Broken")
    assert "line 7, in Execute" in result.stderr


def test_a_job_whose_body_would_never_run_is_refused():
    class Lazy(IJob):
        async def Execute(self):
            raise AssertionError

    for start in (Lazy().Schedule, Lazy().Run):
        with pytest.raises(TypeError, match=r"Lazy\.Execute runs to its end"):
            start()
