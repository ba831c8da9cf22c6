import asyncio
import ctypes
import threading

import numpy as np
import pytest
from storages import negation

from engine import IJob, JobHandle
from engine.base.errors import DisposedError
from engine.frame.tasks import Task
from sentis import (
    ComputeTensorData,
    CPUTensorData,
    NativeTensorArray,
    NativeTensorArrayFromManagedArray,
    Tensor,
    TensorShape,
    Worker,
)
from sentis.errors import InputError, TensorStateError


class Call(IJob):
    def __init__(self, function):
        self.function = function

    def Execute(self):
        self.function()


@pytest.fixture
def held(monkeypatch):
    """Schedules jobs that start only when somebody waits for them, so a missing wait gives a wrong answer."""
    gate, wait = threading.Event(), Task.wait

    def open_and_wait(task):
        if not task.done:
            gate.set()
        wait(task)

    monkeypatch.setattr(Task, "wait", open_and_wait)
    yield lambda function, after=None: Call(lambda: gate.wait() and function()).Schedule(after)
    gate.set()


@pytest.fixture
def pinned():
    with Tensor[float](TensorShape(1, 4)) as tensor:
        storage = CPUTensorData.Pin(tensor)
        yield tensor, storage, storage.array.GetNativeArrayHandle()


def test_a_worker_waits_for_the_writer(backend, held, pinned):
    tensor, storage, numbers = pinned
    storage.fence = held(lambda: numbers.fill(2))
    with Worker(negation(), backend) as worker:
        assert worker.Execute(tensor).PeekOutput().DownloadToArray().tolist() == [[-2] * 4]


@pytest.mark.parametrize(
    "read",
    [
        lambda tensor: tensor.DownloadToArray(),
        lambda tensor: tensor.dataOnBackend.Download(4),
        lambda tensor: ComputeTensorData.Pin(tensor).buffer.GetData(),
        lambda tensor: tensor.CompleteAllPendingOperations() or tensor.AsReadOnlySpan(),
        lambda tensor: tensor.CompleteOperationsAndDownload() or tensor.AsReadOnlySpan(),
    ],
)
def test_reads_wait_for_the_writer(held, pinned, read):
    tensor, storage, numbers = pinned
    storage.fence = held(lambda: numbers.fill(2))
    assert read(tensor).ravel().tolist() == [2] * 4


@pytest.mark.parametrize(
    "change",
    [lambda t: t.Upload([9] * 4), lambda t: t.dataOnBackend.Dispose(), Tensor.Dispose, ComputeTensorData.Pin],
)
def test_writing_and_freeing_wait_for_every_reader(held, pinned, change):
    (tensor, storage, _), seen = pinned, []
    array = storage.array
    storage.reuse = held(lambda: seen.append(array.Get(0)))
    storage.reuse = JobHandle()
    change(tensor)
    assert seen == [0]


def test_fence_replaces_both_handles_and_orders_jobs(held, pinned):
    (tensor, storage, numbers), seen = pinned, []
    storage.fence = first = held(lambda: numbers.fill(1))
    assert storage.fence is storage.reuse is first
    storage.reuse = Call(lambda: seen.append(numbers[0])).Schedule(storage.fence)
    storage.fence = Call(lambda: numbers.fill(2)).Schedule(storage.reuse)
    assert (tensor.DownloadToArray()[0, 0], seen) == (2, [1])


def test_pending_data_cannot_be_indexed(held, pinned):
    tensor, storage, numbers = pinned
    storage.reuse = held(numbers.sum)
    assert tensor[0] == 0
    with pytest.raises(TensorStateError, match="pending"):
        tensor[0] = 1
    storage.fence = held(lambda: numbers.fill(2), storage.reuse)
    assert not tensor.IsReadbackRequestDone()
    for use in (lambda: tensor[0], tensor.AsReadOnlySpan):
        with pytest.raises(TensorStateError, match="CompleteAllPendingOperations"):
            use()
    tensor.CompleteAllPendingOperations()
    assert tensor[0] == 2 and tensor.IsReadbackRequestDone()


def test_a_readback_takes_its_place_between_two_writers(held, pinned):
    tensor, storage, numbers = pinned
    storage.fence = held(lambda: numbers.fill(1))
    between = storage.DownloadAsync(1)
    storage.fence = Call(lambda: numbers.fill(2)).Schedule(storage.reuse)
    assert not between.IsCompleted
    assert tensor.DownloadToArray()[0, 0] == 2
    assert between._result().tolist() == [1]


def test_a_failed_writer_stops_reads_until_the_next_write(held, pinned):
    (tensor, storage, _), outcomes = pinned, []
    storage.fence = held(lambda: 1 / 0)
    tensor.ReadbackRequest(outcomes.append)
    for read in (tensor.DownloadToArray, tensor.CompleteAllPendingOperations, lambda: tensor[0]):
        with pytest.raises(ZeroDivisionError):
            read()
    assert tensor.IsReadbackRequestDone() and outcomes == [False]
    tensor.Upload([3] * 4)
    assert tensor[0] == 3


@pytest.mark.parametrize("role", ["fence", "reuse"])
def test_a_failure_that_was_raised_does_not_stop_later_jobs(held, pinned, role):
    tensor, storage, numbers = pinned
    setattr(storage, role, held(lambda: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        tensor.DownloadToArray()
    storage.fence = held(lambda: numbers.fill(2), storage.reuse)
    assert tensor.DownloadToArray().tolist() == [[2] * 4]


def test_a_readback_comes_between_two_chained_writers(held, pinned):
    _, storage, numbers = pinned
    storage.fence = held(lambda: numbers.fill(1))
    later = held(lambda: numbers.fill(2), storage.fence)
    download = storage.DownloadAsync(4)
    storage.fence = later
    later.Complete()
    assert asyncio.run(asyncio.wait_for(download, None)).tolist() == [1] * 4


def test_dispose_reports_a_failure_and_still_disposes(held, pinned):
    tensor, storage, _ = pinned
    storage.reuse = held(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tensor.Dispose()
    assert repr(tensor) == "Float(disposed)"


def test_the_array_is_the_tensor_itself():
    with Tensor([1, 2, 3]) as tensor:
        storage = tensor.dataOnBackend
        array = storage.array
        array.Set(0, 7)
        ctypes.c_int32.from_address(array.AddressAt(2)).value = 9
        assert (tensor.DownloadToArray().tolist(), storage.rawPtr, array.Length) == ([7, 2, 9], array.RawPtr, 3)
    assert array.Disposed
    with pytest.raises(DisposedError):
        array.Get(0)


def test_native_arrays_reinterpret_and_copy_bits():
    with NativeTensorArray(4, clearOnInit=True) as array:
        array.Set(0, 1)
        assert (array.Get(0), array.Get(0, int), array.Get(3, np.uint8)) == (1.0, 0x3F800000, 0x3F)
        NativeTensorArray.Copy(np.float32([5, 6, 7]), 1, array, 2, 2)
        NativeTensorArray.BlockCopy(array, 12, array, 4, 4)
        span, copy = array.AsReadOnlyNativeArray(3, 1), array.ToArray(4)
        array.ZeroMemory()
        assert (span.tolist(), span.flags.writeable, copy.tolist()) == ([0, 0, 0], False, [1, 7, 6, 7])
        for outside in (lambda: array.Get(4), lambda: array.Get(-1), lambda: array.ToArray(3, 2)):
            with pytest.raises(IndexError, match="an array of 4"):
                outside()


@pytest.mark.parametrize(
    "view",
    [
        lambda numbers: NativeTensorArrayFromManagedArray(numbers, 1, 4, 4),
        lambda numbers: NativeTensorArrayFromManagedArray(numbers.view(np.uint8), 4, 4),
        lambda numbers: NativeTensorArrayFromManagedArray(numbers[1:5]),
    ],
)
def test_a_tensor_over_the_callers_array_shares_it(backend, view):
    numbers = np.arange(6, dtype=np.float32)
    with Tensor[float](TensorShape(1, 4), CPUTensorData(view(numbers))) as x, Worker(negation(), backend) as worker:
        numbers[1], x[3] = 7, 8
        assert worker.Execute(x).PeekOutput().DownloadToArray().tolist() == [[-7, -2, -3, -8]]
    assert numbers.tolist() == [0, 7, 2, 3, 8, 5]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: NativeTensorArrayFromManagedArray([1.0]), "NumPy array"),
        (lambda: NativeTensorArrayFromManagedArray(np.ones(2)), "float32 or int32"),
        (lambda: NativeTensorArrayFromManagedArray(np.ones(4, np.float32)[::2]), "ascontiguousarray"),
        (lambda: NativeTensorArray.Copy(np.ones(2), 0, NativeTensorArray(2), 0, 2), "32-bit items"),
        (lambda: NativeTensorArray(1).Set(0, 0.5, int), "does not fit"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
