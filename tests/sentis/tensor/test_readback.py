import asyncio
import gc
import subprocess
import sys

import numpy as np
import pytest
from oracle import noise
from storages import PINS, PLACES_AND_TYPES, negation

from engine import CommandBuffer, Graphics, RenderTexture, Texture2D
from engine.base.errors import DisposedError
from engine.cli import main
from engine.frame import run_state
from engine.graphics.device import device
from engine.graphics.gl import GL
from sentis import BackendType, ComputeTensorData, Tensor, TensorShape, TextureConverter, TextureTensorData, Worker
from sentis.errors import InputError, TensorStateError

ROW = [[1.0, 2.0, 3.0, 4.0]]
NEGATED = [[-1.0, -2.0, -3.0, -4.0]]


def on(backend, numbers=ROW):
    tensor = Tensor(numbers)
    PINS[backend](tensor)
    return tensor


def awaited(*awaitables):
    async def results():
        return [await awaitable for awaitable in awaitables]

    return asyncio.run(results())


class SlowGPU:
    """Records the calls that matter to a readback, and passes no fence until somebody waits or `is_busy` is cleared."""

    def __init__(self, monkeypatch):
        self.calls, self.fences, self.is_busy = [], 0, True
        monkeypatch.setattr(device(), "is_software", False)  # A software driver finishes its draws before any copy.
        for name in ("Finish", "Flush", "FenceSync", "DeleteSync", "GetBufferSubData", "GetTexImage", "ClientWaitSync"):
            monkeypatch.setattr(GL, f"gl{name}", self.spy(name, getattr(GL, f"gl{name}")))

    def spy(self, name, real):
        def call(*arguments):
            if name == "ClientWaitSync" and arguments[2] == 0:
                self.calls.append("poll")
                return GL.GL_TIMEOUT_EXPIRED if self.is_busy else real(arguments[0], 0, 10**10)
            is_queued = name == "GetTexImage" and GL.glGetIntegerv(GL.GL_PIXEL_PACK_BUFFER_BINDING)
            if not is_queued and name != "DeleteSync":
                self.calls.append(name)
            self.fences += {"FenceSync": 1, "DeleteSync": -1}.get(name, 0)
            return real(*arguments)

        return call


@pytest.fixture
def gpu(monkeypatch):
    gc.collect()
    device().collect()
    return SlowGPU(monkeypatch)


@pytest.mark.parametrize(
    "start",
    [
        Tensor.ReadbackRequest,
        Tensor.ReadbackRequestAsync,
        Tensor.ReadbackAndCloneAsync,
        Tensor.CompleteOperationsAndDownloadAsync,
        lambda tensor: tensor.dataOnBackend.ReadbackRequest(),
        lambda tensor: tensor.dataOnBackend.DownloadAsync(2),
    ],
)
def test_starting_and_polling_make_no_call_that_blocks(gpu_backend, gpu, start):
    with on(gpu_backend) as tensor:
        start(tensor)
        assert not tensor.IsReadbackRequestDone()
        assert gpu.calls[:2] == ["FenceSync", "Flush"] and set(gpu.calls[2:]) == {"poll"}
        gpu.is_busy = False
        assert tensor.IsReadbackRequestDone()


def test_downloads_use_the_transfer(gpu_backend, gpu):
    with on(gpu_backend) as tensor:
        tensor.ReadbackRequest()
        tensor.DownloadToArray()[...] = 0
        assert tensor.dataOnBackend.Download(2).tolist() == [1, 2]
        tensor.CompleteOperationsAndDownload()
        assert tensor[3] == 4 and tensor.IsReadbackRequestDone()
        assert gpu.calls == ["FenceSync", "Flush", "ClientWaitSync", "GetBufferSubData"]


def test_a_readback_every_frame_makes_no_new_objects(gpu_backend, gpu):
    with on(gpu_backend) as tensor:
        counts = []
        for frame in range(6):
            tensor.Upload([frame] * 4)
            tensor.ReadbackRequest()
            assert tensor.DownloadToArray()[0, 0] == frame
            counts.append(device().live_objects["Buffers"])
        assert len(set(counts[1:])) == 1 and gpu.fences <= 1


def test_a_fixed_clock_makes_polling_wait(gpu_backend, gpu):
    run_state.reset(fixed_clock=True)
    with on(gpu_backend) as tensor:
        tensor.ReadbackRequest()
        assert tensor.IsReadbackRequestDone() and "poll" not in gpu.calls


@pytest.mark.parametrize(("backend", "dtype"), PLACES_AND_TYPES)
@pytest.mark.parametrize("shape", [(2, 7, 3), (2, 0)], ids=str)
def test_every_async_form_gives_the_numbers(backend, dtype, shape):
    values = (abs(noise(2, 7, 3)) * 20).astype(dtype).ravel()[: np.prod(shape)].reshape(shape)
    with on(backend, values) as tensor:
        clone, flat, arrived = awaited(
            tensor.ReadbackAndCloneAsync(),
            tensor.dataOnBackend.DownloadAsync(values.size, float if dtype is np.float32 else int),
            tensor.ReadbackRequestAsync(),
        )
        with clone:
            assert (arrived, tensor.backendType, clone.backendType) == (True, backend, BackendType.CPU)
            np.testing.assert_array_equal(clone.DownloadToArray(), values, strict=True)
        np.testing.assert_array_equal(flat, values.ravel())
        assert awaited(tensor.MakeReadableAsync()) == [True]
        np.testing.assert_array_equal(tensor.AsReadOnlySpan(), values.ravel(), strict=True)


def test_a_scalar_keeps_its_rank():
    with Tensor(1.5) as tensor:
        for pin in (ComputeTensorData.Pin, lambda tensor: TextureTensorData.Pin(tensor, -1)):
            pin(tensor)
            direct = tensor.DownloadToArray()
            tensor.ReadbackRequest()
            assert direct.tolist() == tensor.DownloadToArray().tolist() == 1.5


def test_an_await_gives_the_numbers_as_they_were_asked_for(backend):
    with on(backend) as tensor:
        first = tensor.dataOnBackend.DownloadAsync(4)
        tensor.Upload(NEGATED)
        second = tensor.ReadbackAndCloneAsync()
        tensor.Upload(np.zeros(4))
    flat, clone = awaited(first, second)
    with clone:
        assert ([flat.tolist()], clone.DownloadToArray().tolist()) == (ROW, NEGATED)


@pytest.mark.parametrize("end", ["Schedule", "Dispose"])
def test_a_request_outlives_the_peeked_output(backend, end):
    with Worker(negation(), backend) as worker, Tensor(ROW) as x:
        output, outcomes = worker.Execute(x).PeekOutput(), []
        output.ReadbackRequest(outcomes.append)
        x.Upload(np.zeros(4))
        getattr(worker, end)()
        while not outcomes:
            output.IsReadbackRequestDone()
        assert outcomes == [True] and output.IsReadbackRequestDone()
        with output.ReadbackAndClone() as clone, awaited(output.ReadbackAndCloneAsync())[0] as later:
            assert [np.asarray(tensor).tolist() for tensor in (output, clone, later)] == [NEGATED] * 3
        with pytest.raises(DisposedError):
            output.Upload(ROW)


@pytest.mark.parametrize("ask", ["ReadbackRequest", "ReadbackRequestAsync", "CompleteOperationsAndDownloadAsync"])
def test_a_new_request_on_a_stale_output_does_not_repeat_the_old_one(backend, ask):
    with Worker(negation(), backend) as worker, Tensor(ROW) as x:
        output = worker.Execute(x).PeekOutput()
        storage = output.dataOnBackend
        output.ReadbackRequest()
        worker.Schedule()
        for request in (getattr(output, ask), storage.ReadbackRequest):
            with pytest.raises(DisposedError):
                request()


def test_dispose_keeps_only_a_request_that_was_not_yet_downloaded(backend):
    with on(backend) as waiting, on(backend) as collected, on(backend) as outdated:
        for tensor in (waiting, collected, outdated):
            tensor.ReadbackRequest()
        collected.DownloadToArray()
        outdated.Upload(NEGATED)
    assert waiting.DownloadToArray().tolist() == ROW
    for tensor in (collected, outdated):
        with pytest.raises(DisposedError):
            tensor.DownloadToArray()


def test_a_request_outlives_bare_storage():
    with ComputeTensorData(3) as storage:
        storage.Upload([1, 2, 3])
        storage.ReadbackRequest()
    assert storage.Download(2, int).tolist() == [1, 2] and storage.IsReadbackRequestDone()


def test_a_download_never_gives_the_numbers_from_before_a_run(backend):
    with Worker(negation(), backend) as worker, Tensor(ROW) as x, CommandBuffer() as commands:
        commands.ScheduleWorker(worker, x)
        for numbers, expected in ((ROW, NEGATED), (NEGATED, ROW)):
            x.Upload(numbers)
            Graphics.ExecuteCommandBuffer(commands)
            assert worker.PeekOutput().DownloadToArray().tolist() == expected
            worker.PeekOutput().ReadbackRequest()


def test_nor_from_before_a_copy(backend):
    with Worker(negation(), backend) as worker, Tensor(ROW) as x, worker.Execute(x).CopyOutput(0) as copy:
        copy.ReadbackRequest()
        worker.Execute(copy).CopyOutput(0, copy)
        assert copy.DownloadToArray().tolist() == ROW


def test_nor_from_before_a_conversion(backend):
    with on(backend, np.ones((1, 1, 2, 2))) as tensor, Texture2D(2, 2) as texture:
        for shade in (0, 255):
            tensor.ReadbackRequest()
            texture.SetPixelData(np.full((2, 2, 4), shade))
            TextureConverter.ToTensor(texture, tensor)
            while not tensor.IsReadbackRequestDone():
                pass
            assert (tensor.DownloadToArray() == shade / 255).all()


def test_nor_from_before_a_write_to_its_buffer_or_texture():
    with on(BackendType.GPUCompute) as tensor, RenderTexture(1, 1) as black:
        buffer = tensor.dataOnBackend.buffer
        tensor.ReadbackRequest()
        buffer.SetData(NEGATED)
        assert tensor.DownloadToArray().tolist() == NEGATED
        texture = TextureTensorData.Pin(tensor, 1).bufferAsTexture
        tensor.ReadbackRequest()
        Graphics.Blit(black, texture)
        assert not tensor.DownloadToArray().any()


def test_mistakes_are_named():
    with Tensor[float](TensorShape(2), None) as empty, on(BackendType.GPUCompute) as unrequested:
        assert not empty.IsReadbackRequestDone() and not unrequested.IsReadbackRequestDone()
        with pytest.raises(TensorStateError, match="no storage"):
            empty.ReadbackRequest()
        with pytest.raises(InputError, match="function of one bool"):
            unrequested.ReadbackRequest(True)


SCRIPT = """
from engine import Debug, MonoBehaviour, Time
from sentis import ComputeTensorData, Tensor, TextureTensorData

class Reader(MonoBehaviour):
    async def Start(self):
        with Tensor([1.0]) as a, Tensor([2.0]) as b, Tensor([3.0]) as c:
            TextureTensorData.Pin(a, 0), ComputeTensorData.Pin(c)
            a.ReadbackRequest(lambda ok: Debug.Log(f"a {Time.frameCount}"))
            b.ReadbackRequest(lambda ok: Debug.Log(f"b {Time.frameCount}"))
            Debug.Log(f"{a.IsReadbackRequestDone()} {Time.frameCount}")
            await c.ReadbackRequestAsync()
            Debug.Log(f"c {Time.frameCount}")
"""


def test_a_headless_scene_resumes_on_the_next_frame_in_the_order_asked(tmp_path, capsys):
    (tmp_path / "reader.py").write_text(SCRIPT)
    (tmp_path / "scene.yaml").write_text("objects: [{name: A, components: [Reader]}]")
    assert main([str(tmp_path / "scene.yaml"), "--headless", "--frames", "3"]) == 0
    assert capsys.readouterr().out.splitlines() == ["True 1", "a 2", "b 2", "c 2"]


def test_a_script_that_never_polls_gets_its_callbacks_by_the_time_that_its_worker_is_disposed(backend, monkeypatch):
    SlowGPU(monkeypatch)
    told = []
    with Worker(negation(), backend) as worker, Tensor(ROW) as x:
        for run in range(5):
            worker.Schedule(x)
            worker.PeekOutput().ReadbackRequest(lambda succeeded, run=run: told.append((run, succeeded)))
    assert told == [(run, True) for run in range(5)]


def test_results_do_not_pile_up_in_a_script_that_never_polls(backend):
    told = []
    with on(backend) as tensor:
        for count in range(5):
            tensor.ReadbackRequest(told.append)
            device().finish()
            assert len(told) == count


def test_callbacks_are_made_before_python_exits():
    script = """if True:
        from sentis import ComputeTensorData, Tensor
        with Tensor([1.0, 2.0]) as tensor:
            ComputeTensorData.Pin(tensor)
            tensor.ReadbackRequest(lambda _: print(tensor.DownloadToArray()))
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout.strip(), ended.stderr) == ("[1. 2.]", "")


def test_the_last_frames_callback_comes_before_the_scene_ends(tmp_path, capsys):
    (tmp_path / "asker.py").write_text(
        """from engine import Debug, MonoBehaviour, Time
from sentis import Tensor

class Asker(MonoBehaviour):
    def Update(self):
        with Tensor([1.0]) as tensor:
            tensor.ReadbackRequest(lambda _, frame=Time.frameCount: Debug.Log(f"frame {frame}"))

    def OnDisable(self):
        Debug.Log("end")
"""
    )
    (tmp_path / "scene.yaml").write_text("objects: [{name: A, components: [Asker]}]")
    assert main([str(tmp_path / "scene.yaml"), "--headless", "--frames", "2"]) == 0
    assert capsys.readouterr().out.splitlines() == ["frame 1", "frame 2", "end"]
