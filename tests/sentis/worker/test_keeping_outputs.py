import numpy as np
import pytest
from oracle import make_worker, noise, parse_model

from engine import CommandBuffer, Graphics
from engine.graphics.buffers import Buffer
from engine.graphics.surface import Surface
from sentis import BackendType, CommandBufferWorkerExtensions, Tensor, TensorShape
from sentis.errors import InputError, TensorStateError

DOUBLE = parse_model(
    "g (float[N, 6] x) => (float[N, 6] y, int64[N] best) { y = Add(x, x)  best = ArgMax<axis = 1, keepdims = 0>(x) }"
)
NONZERO = parse_model("g (float[N] x) => (int64[1, M] y) { found = NonZero(x)  y = Neg(found) }")


@pytest.fixture
def x():
    with Tensor(noise(5, 6)) as tensor:
        yield tensor


@pytest.mark.parametrize("keep", ["CopyOutput", "TakeOutputOwnership"])
def test_a_kept_output_outlasts_later_runs_and_the_worker(backend, keep, x):
    with make_worker(DOUBLE, backend) as worker:
        worker.Schedule(x)
        first, best = getattr(worker, keep)(), getattr(worker, keep)("best")
        worker.Schedule(first)
    with first, best:
        assert (first.backendType, best.backendType) == (backend, backend)
        np.testing.assert_array_equal(first, 2 * noise(5, 6))
        np.testing.assert_array_equal(best, noise(5, 6).argmax(1))


def test_a_taken_output_is_the_same_storage_and_the_callers_to_dispose(backend, x):
    with make_worker(DOUBLE, backend) as worker:
        storage = worker.Execute(x).PeekOutput().dataOnBackend
        taken = worker.TakeOutputOwnership("y")
        assert taken.dataOnBackend is storage
        with pytest.raises(TensorStateError, match="gave away the output 'y'"):
            worker.PeekOutput()
    with pytest.warns(RuntimeWarning, match="never disposed") as caught:
        del taken
    assert caught[0].filename == __file__


def test_copies_and_chained_models_read_nothing_back(gpu_backend, monkeypatch, x):
    with make_worker(DOUBLE, gpu_backend) as first, make_worker(DOUBLE, gpu_backend) as second:
        with monkeypatch.context() as patch:
            for memory in (Buffer, Surface):
                patch.delattr(memory, "read")
            with first.Execute(x).CopyOutput() as copy:
                first.Schedule(second.Execute(copy).PeekOutput())
        np.testing.assert_array_equal(first.PeekOutput(), 8 * noise(5, 6))


def test_a_copy_reshapes_the_given_tensor_and_then_reuses_its_storage(backend, x):
    with make_worker(DOUBLE, backend) as worker, Tensor[float](TensorShape(40)) as target:
        assert worker.Execute(x).CopyOutput(0, target) is target
        storage = target.dataOnBackend
        worker.Execute(target).CopyOutput("y", target)
        assert (target.shape, target.backendType, target.dataOnBackend) == ((5, 6), backend, storage)
        np.testing.assert_array_equal(target, 4 * noise(5, 6))
        with Tensor(noise(6, 6)) as larger:
            worker.Schedule(larger)
        if backend is BackendType.GPUPixel:
            with pytest.raises(InputError, match="packed for"):
                worker.CopyOutput(0, target)
        else:
            np.testing.assert_array_equal(worker.CopyOutput(0, target), 2 * noise(6, 6))


def test_a_tensor_that_does_not_suit_is_refused_and_left_whole(backend, x):
    with make_worker(DOUBLE, backend) as worker, Tensor([1.0, 2.0]) as small:
        worker.Schedule(x)
        for output, message in ("y", "room for 2 elements"), ("best", "Int tensor"):
            with pytest.raises(InputError, match=message):
                worker.CopyOutput(output, small)
        assert small.DownloadToArray().tolist() == [1, 2]


def test_a_recorded_copy_carries_state_from_one_execution_to_the_next(backend, x):
    commands = CommandBuffer()
    with make_worker(DOUBLE, backend) as worker:
        CommandBufferWorkerExtensions.ScheduleWorker(commands, worker, x)
        commands.CopyOutput(worker, "y", x)
        np.testing.assert_array_equal(x, noise(5, 6))
    for _ in range(3):
        Graphics.ExecuteCommandBuffer(commands)
    np.testing.assert_array_equal(x, 8 * noise(5, 6))


def test_a_recorded_copy_follows_a_shape_that_depends_on_data(backend):
    commands = CommandBuffer()
    with make_worker(NONZERO, backend) as worker, Tensor([0.0, 0.0, 0.0]) as sparse:
        commands.ScheduleWorker(worker, sparse)
        with commands.CopyOutput(worker) as copy:
            for numbers, answer in ([0, 0, 3], [[-2]]), ([0, 0, 0], [[]]), ([1, 2, 3], [[0, -1, -2]]):
                sparse.Upload(numbers)
                Graphics.ExecuteCommandBuffer(commands)
                assert copy.DownloadToArray().tolist() == answer


def test_a_recorded_result_cannot_be_read_before_its_execution(backend, x):
    commands = CommandBuffer()
    with make_worker(DOUBLE, backend) as worker, make_worker(DOUBLE, backend) as other:
        commands.ScheduleWorker(worker, x)
        with commands.CopyOutput(worker) as copy:
            for early in (
                worker.PeekOutput().DownloadToArray,
                worker.PeekOutput().ReadbackRequest,
                worker.CopyOutput,
                copy.CompleteOperationsAndDownload,
                lambda: other.Schedule(copy),
            ):
                with pytest.raises(TensorStateError, match="command buffer that has not run"):
                    early()
            Graphics.ExecuteCommandBuffer(commands)
            np.testing.assert_array_equal(copy, 2 * noise(5, 6))
