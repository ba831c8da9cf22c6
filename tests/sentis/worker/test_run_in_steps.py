import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from onnx import helper
from oracle import assert_close, expected, make_model, make_worker, noise, parse_model

from engine import CommandBuffer, Graphics
from engine.base.errors import DisposedError
from engine.frame import run_state
from engine.graphics.gl import BARE_GL, GL
from engine.graphics.programs import cached_program
from sentis import BackendType, ComputeTensorData, Random, Tensor, TensorShape
from sentis.errors import InputError, TensorStateError
from sentis.plan import cache, pacing
from sentis.plan.runner import Stretch
from sentis.plan.work import Work
from sentis.profiling import profile

FEED = {"x": noise(1, 8, 37, 40)}
NETWORK = make_model(
    [
        helper.make_node("Conv", ["x", "wide"], ["a"], "widen", pads=[1, 1, 1, 1]),
        helper.make_node("Relu", ["a"], ["b"], "rectify"),
        helper.make_node("Conv", ["b", "narrow"], ["c"], "narrow", pads=[5, 2, 4, 2], strides=[2, 1], dilations=[2, 2]),
        helper.make_node("MaxPool", ["c"], ["d"], "pool", kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
        helper.make_node("MatMul", ["d", "mix"], ["y"], "mix"),
    ],
    FEED,
    weights={"wide": noise(32, 8, 3, 3), "narrow": noise(8, 32, 3, 3), "mix": noise(40, 24)},
)
(ANSWER,) = expected(NETWORK, FEED)
WITH_CUTS = parse_model("""g (float[N] x) => (float[M] y) {
    twice = Add(x, x)  found = NonZero(twice)  picked = Gather(twice, found)  y = Neg(picked) }""")
BUDGETS = [None, 0.0001, 0.0004, 10]


@pytest.fixture
def x():
    with Tensor(FEED["x"]) as tensor:
        yield tensor


@pytest.mark.parametrize("fixed_clock", [False, True])
@pytest.mark.parametrize("budget", BUDGETS)
def test_a_run_in_steps_gives_the_answer_and_rising_progress(backend, budget, fixed_clock, x):
    run_state.reset(fixed_clock=fixed_clock)
    with make_worker(NETWORK, backend) as worker:
        steps = worker.ScheduleIterable(x, timeBudget=budget)
        progress = [worker.scheduleProgress, *(worker.scheduleProgress for _ in steps)]
        assert_close([worker.PeekOutput().DownloadToArray()], [ANSWER])
        assert (worker.lastRun.dispatches >= 4) == (backend is not BackendType.CPU)
    assert (progress[0], progress[-1], progress) == (0, 1, sorted(progress))
    assert progress.count(1) == 1
    assert not steps.MoveNext()
    if budget is None:
        assert 4 <= len(progress) - 1 <= len(NETWORK.graph.node)


def test_a_fixed_clock_gives_every_backend_the_same_even_slices():
    run_state.reset(fixed_clock=True)
    counts = set()
    for backend in BackendType:
        with make_worker(NETWORK, backend) as worker, Tensor(noise(1, 8, 401, 40)) as tall:
            progress = [0, *(worker.scheduleProgress for _ in worker.ScheduleIterable(tall, timeBudget=0.001))]
        shares = np.diff(progress)
        assert shares.max() < 1.2 * shares.min()
        counts.add(len(shares))
    assert len(counts) == 1
    assert counts.pop() > 4


def test_slices_follow_measured_time_and_stop_waiting_for_the_device(monkeypatch):
    clock = SimpleNamespace(now=0.0, waits=0, compiled=set())
    monkeypatch.setattr(pacing, "perf_counter", lambda: clock.now)

    def kernel(seconds, parts):
        work = Work((), "", (), 0, parts, nominal_seconds=0.01)

        def run(some):
            clock.now += seconds * len(some) / parts + (0 if work in clock.compiled else 1)
            clock.compiled.add(work)
            return 1

        return work, run

    def slices():
        pacer = pacing.Pacer(0.01, lambda: setattr(clock, "waits", clock.waits + 1))
        return np.diff([clock.now, *(clock.now for _ in pacer.pauses([stretch])), clock.now])

    stretch = Stretch([kernel(0.0001, 1), kernel(0.08, 500), kernel(0.001, 100), kernel(0.0139, 300)], 1)
    slices()
    assert slices().max() < 0.0105
    slices(), slices()
    clock.waits = 0
    np.testing.assert_allclose(slices(), [0.0095] * 10, rtol=0.03)
    assert clock.waits == 0


@pytest.mark.parametrize("budget", [None, 0.0001])
def test_steps_go_on_past_shapes_that_depend_on_data(backend, budget):
    with make_worker(WITH_CUTS, backend) as worker, Tensor([0.0, 2, 0, 3]) as sparse:
        progress = [worker.scheduleProgress for _ in worker.ScheduleIterable(sparse, timeBudget=budget)]
        assert worker.PeekOutput().DownloadToArray().tolist() == [[-4, -6]]
        assert worker.lastRun.hostOps == ([] if backend is BackendType.CPU else ["NonZero"])
    assert progress == sorted(progress)


@pytest.mark.parametrize("on_gpu", [False, True])
def test_an_input_can_be_refilled_while_the_steps_go_on(backend, on_gpu, x):
    if on_gpu:
        ComputeTensorData.Pin(x)
    run_state.reset(fixed_clock=True)
    with make_worker(NETWORK, backend) as worker:
        for _ in worker.ScheduleIterable(x, timeBudget=0.0001):
            x.Upload(np.zeros(x.count))
        assert_close([worker.PeekOutput().DownloadToArray()], [ANSWER])


def test_an_unfinished_run_has_no_output_and_cannot_outlive_a_later_one(backend, x):
    with make_worker(NETWORK, backend) as worker:
        recorded = CommandBuffer()
        recorded.ScheduleWorker(worker, x)
        for overtake in (
            worker.Schedule,
            worker.ScheduleIterable,
            worker.WarmUp,
            lambda: Graphics.ExecuteCommandBuffer(recorded),
        ):
            steps = worker.ExecuteLayerByLayer(x)
            assert steps.MoveNext()
            with pytest.raises(TensorStateError, match="not finished"):
                worker.PeekOutput()
            overtake()
            for _ in range(2):
                with pytest.raises(TensorStateError, match="another run"):
                    next(steps)
        steps = worker.ScheduleIterable()
    with pytest.raises(DisposedError):
        next(steps)


@pytest.mark.parametrize("budget", [0, -1, float("nan"), float("inf"), "5"])
def test_a_budget_is_a_time_in_seconds(budget, x):
    with make_worker(NETWORK, BackendType.CPU) as worker, pytest.raises(InputError, match="seconds"):
        worker.ScheduleIterable(x, timeBudget=budget)


@pytest.mark.parametrize("budget", BUDGETS)
def test_recorded_steps_can_be_executed_one_buffer_at_a_time(backend, budget, x):
    commands = CommandBuffer()
    with make_worker(NETWORK, backend) as worker:
        for _ in commands.ScheduleWorkerIterable(worker, x, timeBudget=budget):
            Graphics.ExecuteCommandBuffer(commands)
            commands.Clear()
        assert_close([worker.PeekOutput().DownloadToArray()], [ANSWER])


def test_a_run_that_is_dropped_leaves_no_dispatch_without_a_barrier(monkeypatch):
    calls = []
    model = parse_model("g (float[8, 8] x) => (float[8, 8] y) { a = MatMul(x, x)  y = MatMul(a, a) }")
    with make_worker(model, BackendType.GPUCompute) as worker, Tensor(noise(8, 8)) as square:
        monkeypatch.setattr(BARE_GL, "glMemoryBarrier", calls.append)
        monkeypatch.setattr(BARE_GL, "glDispatchCompute", lambda *groups: calls.append("dispatch"))
        assert worker.ScheduleIterable(square).MoveNext() and worker.scheduleProgress < 1
    assert calls[-2:] == ["dispatch", GL.GL_ALL_BARRIER_BITS]


def test_recorded_steps_compute_nothing_and_can_be_executed_again(backend):
    commands = CommandBuffer()
    with make_worker(WITH_CUTS, backend) as worker, Tensor([0.0, 0, 0]) as sparse:
        list(commands.ScheduleWorkerIterable(worker, sparse))
        assert (worker.scheduleProgress, worker.lastRun.dispatches) == (1, 0)
        for numbers, answer in ([1, 0, 2], [[-2, -4]]), ([0, 5, 0], [[-10]]):
            sparse.Upload(numbers)
            Graphics.ExecuteCommandBuffer(commands)
            assert worker.PeekOutput().DownloadToArray().tolist() == answer


def test_a_recorded_step_that_was_never_executed_is_an_error(backend, x):
    commands = CommandBuffer()
    with make_worker(NETWORK, backend) as worker:
        steps = commands.ScheduleWorkerIterable(worker, x)
        next(steps)
        commands.Clear()
        next(steps)
        with pytest.raises(TensorStateError, match="Step 2"):
            Graphics.ExecuteCommandBuffer(commands)


def test_after_a_warm_up_the_first_run_plans_and_compiles_nothing(backend, monkeypatch, x):
    with make_worker(NETWORK, backend) as worker:
        with pytest.raises(InputError, match="open shape"):
            worker.WarmUp()
        worker.WarmUp(x.shape)
        with pytest.raises(TensorStateError, match="no output yet"):
            worker.PeekOutput()
        lookups = cached_program.cache_info()
        monkeypatch.delattr(cache, "trace")
        assert_close([worker.Execute(x).PeekOutput().DownloadToArray()], [ANSWER])
        assert cached_program.cache_info() == lookups


def test_a_warm_up_leaves_outputs_and_random_streams_alone(backend):
    model = parse_model("""g (float[4] x) => (float[4] y) {
        own = RandomUniformLike<seed = 3.0>(x)  shared = RandomUniformLike(x)  y = Add(own, shared) }""")
    results = []
    for warms_up in (False, True):
        Random.SetSeed(1)
        with make_worker(model, backend) as worker, Tensor[float](TensorShape(4)) as zeros:
            for _ in range(2):
                output = worker.Execute(zeros).PeekOutput()
                if warms_up:
                    worker.WarmUp()
                results.append(output.DownloadToArray().tolist())
    assert results[:2] == results[2:]


def test_a_profile_names_every_node_in_running_order(backend, x):
    with make_worker(NETWORK, backend) as worker:
        kernels = profile(worker, [x], runs=2)
    named = dict.fromkeys(itertools.chain.from_iterable(kernel.nodes for kernel in kernels))
    assert list(named) == [f"node {node.name!r} ({node.op_type})" for node in NETWORK.graph.node]
    assert kernels[-1].shape == ANSWER.shape
    assert all(kernel.seconds > 0 for kernel in kernels)
