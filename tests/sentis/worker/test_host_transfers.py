"""`lastRun.hostTransfers`: each time that a GPU worker reads numbers back in a run."""

import numpy as np
import pytest
from oracle import make_worker, parse_model, schedule

from engine import CommandBuffer, Graphics
from sentis import BackendType, ComputeTensorData, Tensor, TensorShape

PLAIN = "g (float[4] x) => (float[4] y) { y = Neg(x) }"
BRANCH = """g (float[4] x) => (float[4] y) <float zero = {0}> {
    total = ReduceSum<keepdims = 0>(x)  positive = Greater(total, zero)
    y = If(positive) <then_branch = t () => (float[4] a) { a = Neg(x) },
                      else_branch = e () => (float[4] b) { b = Abs(x) }> }"""
SHAPE = """g (float[4] x) => (float[N] y) {
    most = ReduceMax(x)  size = Cast<to = 7>(most)  y = ConstantOfShape(size) }"""
THREE_TRIPS = """g (float[4] x) => (float[4] y) <bool go = {1}, float limit = {50}> {
    y = Loop("", go, x) <body = b (int64 i, bool on, float[4] old) => (bool more, float[4] new) {
        new = Add(old, old)  total = ReduceSum<keepdims = 0>(new)  more = Less(total, limit) }> }"""
HOST_OPERATOR = "g (float[4] x) => (int64[1, N] y) { negated = Neg(x)  y = NonZero(negated) }"
X = np.float32([1, 2, 3, 4])

each_model = pytest.mark.parametrize(
    ("text", "transfers"),
    [(PLAIN, 0), (BRANCH, 1), (SHAPE, 1), (THREE_TRIPS, 3), (HOST_OPERATOR, 1)],
    ids=["plain", "branch", "shape", "loop", "host operator"],
)


@each_model
def test_each_run_counts_its_own(text, transfers, backend):
    with make_worker(parse_model(text), backend) as worker:
        for _ in range(2):
            schedule(worker, {"x": X})
            assert worker.lastRun.hostTransfers == (0 if backend is BackendType.CPU else transfers)


@each_model
def test_a_download_between_two_steps_is_not_the_runs(text, transfers, gpu_backend):
    with make_worker(parse_model(text), gpu_backend) as worker, Tensor(X) as x, Tensor(X) as other:
        ComputeTensorData.Pin(other)
        for _ in worker.ScheduleIterable(x):
            other.DownloadToArray()
        assert worker.lastRun.hostTransfers == transfers


def test_a_cpu_worker_counts_none_for_an_input_on_the_gpu():
    with make_worker(parse_model(PLAIN), BackendType.CPU) as worker, Tensor(X) as x:
        ComputeTensorData.Pin(x)
        worker.Schedule(x)
        assert worker.lastRun.hostTransfers == 0


def test_a_texture_goes_through_the_host_into_a_reshaped_output():
    commands = CommandBuffer()
    with make_worker(parse_model(PLAIN), BackendType.GPUPixel) as worker, Tensor(X) as x:
        commands.ScheduleWorker(worker, x)
        ComputeTensorData.Pin(output := worker.PeekOutput())
        output.Reshape(TensorShape(2, 2))
        Graphics.ExecuteCommandBuffer(commands)
        assert output.DownloadToArray().tolist() == [[-1, -2], [-3, -4]]
        assert (worker.lastRun.hostOps, worker.lastRun.hostTransfers) == ([], 1)
