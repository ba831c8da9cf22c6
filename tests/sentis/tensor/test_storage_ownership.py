import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from storages import PINS, PLACES_AND_TYPES, ListData, negation

from engine.base.errors import DisposedError
from sentis import (
    BackendType,
    ComputeTensorData,
    CPUTensorData,
    DataType,
    ITensorData,
    Tensor,
    TensorShape,
    TextureTensorData,
    Worker,
)
from sentis.errors import InputError, TensorStateError

SHAPE = TensorShape(1, 4)
ROW = [[1.0, 2.0, 3.0, 4.0]]


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.mark.parametrize("release", [Tensor.ReleaseTensorData, lambda tensor: tensor.DetachFromDevice(False)])
def test_released_storage_outlives_its_tensor(backend, release):
    with Tensor(ROW) as first:
        storage = PINS[backend](first)
        assert isinstance(storage, ITensorData)
        assert (release(first), first.dataOnBackend) == (storage, None)
    with Tensor[float](SHAPE) as second:
        replaced = second.dataOnBackend
        second.AttachToDevice(storage)
        second.AttachToDevice(storage)
        assert (second.tensorOnDevice, second.DownloadToArray().tolist()) == (storage, ROW)
    for gone in (storage, replaced):
        with pytest.raises(DisposedError):
            gone.Download(1)


def test_the_previous_storage_can_be_kept_or_disposed():
    first, second = ListData([1] * 4), ListData([2] * 4)
    with Tensor[float](SHAPE, first) as tensor:
        tensor.AdoptTensorData(second, disposePrevious=False)
        assert tensor.DetachFromDevice() is second
    assert (first.disposals, second.disposals) == (0, 1)


def test_storage_that_does_not_suit_is_refused_and_nothing_is_lost():
    nameless = ListData([0] * 4)
    nameless.backendType = "CPU"
    with Tensor(ROW) as tensor, CPUTensorData(3) as small, TextureTensorData(DataType.Int, SHAPE, 1) as integers:
        cases = [(small, "do not fit"), (integers, "packed for Int"), (ROW, "ITensorData"), (nameless, "BackendType")]
        for storage, message in cases:
            with pytest.raises(InputError, match=message):
                tensor.AdoptTensorData(storage)
        with pytest.raises(InputError, match="do not fit"):
            tensor.UploadToDevice(ListData([0]))
        assert tensor.DownloadToArray().tolist() == ROW


@pytest.mark.parametrize(("backend", "dtype"), PLACES_AND_TYPES)
def test_upload_to_device_copies_between_any_two_storages(backend, dtype):
    word, kind = (float, DataType.Float) if dtype is np.float32 else (int, DataType.Int)
    with Tensor(np.array(ROW, dtype)) as tensor:
        PINS[backend](tensor)
        for destination in (
            CPUTensorData(5),
            ComputeTensorData(4),
            TextureTensorData(kind, SHAPE, 0),
            ListData(ROW[0]),
        ):
            with destination:
                destination.Upload(np.zeros(4, np.int32), 4)
                tensor.UploadToDevice(destination)
                assert destination.Download(4, word).tolist() == ROW[0]
        assert (tensor.backendType, tensor.DownloadToArray().tolist()) == (backend, ROW)


def test_conversions_copy():
    with Tensor([[1, 2, 3]]) as tensor:
        with tensor.dataOnBackend.ConvertToComputeTensorData(3) as gpu, gpu.ConvertToCPUTensorData(2) as cpu:
            assert (gpu.buffer.GetData(int).tolist(), cpu.array.ToArray(cpu.maxCapacity).tolist()) == (
                [1, 2, 3],
                [1, 2],
            )
        packed = TextureTensorData.Pin(tensor, 0)
        with packed.ConvertToCPUTensorData(3) as cpu, packed.ConvertToComputeTensorData(3) as gpu:
            assert cpu.Download(3, int).tolist() == gpu.Download(3, int).tolist() == [1, 2, 3]


def test_a_users_storage_feeds_a_worker_and_can_be_pinned(backend):
    own = ListData([1, 2, 3, 4, 5])
    with Tensor[float](SHAPE, own) as x, Worker(negation(), backend) as worker:
        worker.Schedule(x)
        own.numbers[0], x[1] = 7, 8
        assert worker.Execute().PeekOutput().DownloadToArray().tolist() == [[-7, -8, -3, -4]]
        assert (x.dataOnBackend, own.numbers) == (own, [7, 8, 3, 4, 5])
        assert PINS[backend](x) is x.dataOnBackend
        assert (x.DownloadToArray().tolist(), own.disposals) == ([[7, 8, 3, 4]], 1)
    assert own.disposals == 1


def test_a_users_storage_is_read_back_by_its_own_methods():
    class Remote(ListData):
        backendType, requests, has_arrived = BackendType.GPUCompute, 0, False

        def ReadbackRequest(self):
            self.requests += 1

        def IsReadbackRequestDone(self):
            return self.has_arrived

    async def result(awaitable):
        return await awaitable

    own, outcomes = Remote(ROW[0]), []
    with Tensor[int](SHAPE, own) as tensor:
        tensor.ReadbackRequest(outcomes.append)
        assert (tensor.IsReadbackRequestDone(), outcomes, own.requests) == (False, [], 1)
        own.has_arrived = True
        assert (tensor.IsReadbackRequestDone(), outcomes) == (True, [True])
        with pytest.raises(TensorStateError, match="GPUCompute"):
            tensor[0]
        before = tensor.ReadbackAndCloneAsync()
        tensor.Upload([0] * 4)
        assert asyncio.run(result(own.DownloadAsync(2))).tolist() == [0, 0]
        after = tensor.ReadbackAndCloneAsync()
    with asyncio.run(result(before)) as first, asyncio.run(result(after)) as second:
        assert (first[3], second[3], own.disposals) == (4, 0, 1)


def test_what_the_main_thread_made_is_disposed_there(backend):
    with Tensor(ROW) as tensor:
        for owned in (tensor, PINS[backend](tensor)):
            with pytest.raises(TensorStateError, match="main thread"):
                on_another_thread(owned.Dispose)
        assert tensor.DownloadToArray().tolist() == ROW


def test_a_thread_can_make_run_and_dispose_its_own():
    with Worker(negation(), BackendType.CPU) as worker, Tensor(ROW) as x:
        worker.Schedule(x)

        def run():
            with worker, Tensor(ROW) as own, worker.Execute(own).PeekOutput().ReadbackAndClone() as y:
                return y[3]

        assert on_another_thread(run) == -4


def test_every_use_after_dispose_says_so(backend):
    with Tensor(ROW) as tensor:
        PINS[backend](tensor)
    names = "DownloadToArray ReadbackRequest IsReadbackRequestDone ReadbackAndCloneAsync AsReadOnlySpan MakeReadable"
    for name in [*names.split(), "ReleaseTensorData", "DetachFromDevice", "CompleteAllPendingOperations"]:
        with pytest.raises(DisposedError, match="it was disposed"):
            getattr(tensor, name)()


def test_a_leak_of_storage_names_the_line_that_took_it():
    with pytest.warns(RuntimeWarning, match=r"CPUTensorData\(4\) made here") as caught, Tensor(ROW) as tensor:
        storage, line = tensor.ReleaseTensorData(), sys._getframe().f_lineno
        del storage
        gc.collect()
    assert (caught[0].filename, caught[0].lineno) == (__file__, line)
